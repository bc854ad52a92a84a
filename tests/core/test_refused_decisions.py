"""Decisions that a gate does not take, beside like ones that it does."""

from datetime import UTC, datetime, timedelta

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    bare_pause,
    causes,
    fails_with,
    in_a_loop,
    payloads,
    results_in,
)

OK = says("OK")
BOOLEANS = {"approve": True, "reject": False}
WHERE = [{"name": "where", "result": "Paris", "confirm": True}]
EXPIRED = DELETE + pauses(approval(expiresAt="2001-01-01T00:00:00Z"))
QUESTIONS = {
    "by its reason": pauses({"id": "q", "reason": "input_required"}),
    "by its schema": pauses({"id": "q", "reason": "pick", "responseSchema": {"type": "string"}}),
}
PLUGIN = '''
from ag_ui.core import CustomEvent

import signoff

class Ask(signoff.InteractiveBlock):
    def __init__(self, name):
        self.message, self.is_question = name, name == "question"

    async def contribute(self, decision, continuation):
        continuation.add_message(decision.status)

def ask(event: CustomEvent) -> Ask:
    return Ask(event.name)

@signoff.ui_action(confirm=True)
def pick(answer: signoff.Answer[str] = "blue") -> str:
    """Pick a colour."""
    return answer

def signoff_handlers():
    return [ask]

def signoff_actions():
    return [pick]
'''


@pytest.mark.parametrize("rule", [APPROVE, REJECT])
def test_an_expired_pause_gets_no_verdict(rule):
    result, requests = against(EXPIRED, DONE, policy=[rule])
    assert fails_with(result, "policy", "the pause expired at 2001-01-01"), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize(("hours", "zone"), [(-1, ""), (1, "+05:00"), (1, ""), (-1, "-05:00")])
def test_an_expiry_is_read_in_its_own_zone_or_else_in_utc(hours, zone):
    clock = (datetime.now(UTC) + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%S")
    result, _ = against(DELETE + pauses(approval(expiresAt=clock + zone)), DONE, auto="approve")
    has_expired = (hours, zone) in [(-1, ""), (1, "+05:00")]
    assert fails_with(result, "policy", "the pause expired") == has_expired, causes(result)
    assert result.passed != has_expired


def test_an_expired_pause_can_be_cancelled():
    result, [_, second] = against(EXPIRED, OK, policy=[{"do": "cancel"}])
    assert causes(result) == ""
    assert second["resume"] == [{"interruptId": "approve-call-1", "status": "cancelled"}]


def test_an_answer_alone_does_not_approve_a_ui_action(project):
    plugins = [str(project.write("plugin.py", PLUGIN))]
    result, requests = against(calls("pick", {}), OK, plugins=plugins, policy=[{"answer": "red"}])
    assert fails_with(result, "policy", "`answer` goes with `do: approve`"), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("event", "rule", "cause"),
    [
        ("confirm", APPROVE, ""),
        ("confirm", APPROVE | {"edit": {"a": 1}}, "it has no arguments to edit"),
        ("confirm", {"answer": "no"}, "it needs `do: approve` or `do: reject`"),
        ("question", {"answer": "no"}, ""),
    ],
)
def test_a_plugins_own_gate_takes_only_its_kind_of_yes(project, event, rule, cause):
    asks = [{"type": "CUSTOM", "name": event, "value": None}]
    plugins = [str(project.write("plugin.py", PLUGIN))]
    result, requests = against(asks, OK, plugins=plugins, policy=[rule])
    assert cause in causes(result)
    assert (result.passed, len(requests)) == ((False, 1) if cause else (True, 2))


def test_an_answer_does_not_ride_on_a_plain_yes():
    result, requests = against(ASKS, DONE, policy=[APPROVE | {"answer": "red"}])
    assert fails_with(result, "policy", "takes a yes or a no, not an `answer`"), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize("rule", [APPROVE, REJECT])
@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_takes_no_plain_verdict(question, rule):
    result, requests = against(QUESTIONS[question], OK, dialect=BOOLEANS, policy=[rule])
    assert fails_with(result, "policy", "it asks for input"), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_can_be_cancelled(question):
    result, [_, second] = against(
        QUESTIONS[question], OK, policy=[{"do": "cancel"}], dialect="standard"
    )
    assert (causes(result), second["resume"]) == ("", [{"interruptId": "q", "status": "cancelled"}])


@in_a_loop
async def test_a_question_needs_an_answer_which_may_come_with_a_yes():
    with ScriptedAgent(QUESTIONS["by its reason"], OK) as agent:
        async with signoff.connect(agent.url) as chat:
            async for block in chat.stream("go"):
                if isinstance(block, signoff.InputRequest):
                    with pytest.raises(signoff.PolicyError, match="there is no answer to send"):
                        block.decide(signoff.Decision("answered"))
                    block.approve(answer="red")
    assert payloads(agent.requests) == ["red"]


def test_a_misspelt_verdict_is_no_yes():
    with pytest.raises(ValueError, match="'reject' is not approved, rejected"):
        signoff.Decision("reject")


@pytest.mark.parametrize("other", [APPROVE, REJECT])
def test_an_edit_must_fit_the_servers_schema_whatever_the_rest_of_the_batch_got(other):
    fields = {"approved": {"type": "boolean"}, "editedArgs": {"maxProperties": 1}}
    strict = approval(responseSchema={"type": "object", "properties": fields})
    first = calls("ls", {}, "ls") + DELETE + pauses(approval("ls"), strict)
    rules = [{"tool": "ls"} | other, APPROVE | {"edit": {"force": True}}]
    result, requests = against(first, DONE, policy=rules)
    cause = "cannot edit delete_file: it does not fit the server's responseSchema"
    assert fails_with(result, "policy", cause), causes(result)
    assert len(requests) == 1


def test_a_no_to_a_ui_action_does_not_split_the_servers_batch():
    gate = approval(metadata={"agent_framework": {}})
    first = calls("where", {}, "ui") + DELETE + pauses(gate)
    rules = [{"tool": "where"} | REJECT, APPROVE]
    result, [_, second] = against(first, DONE, client_tools=WHERE, policy=rules)
    assert (causes(result), payloads([second])) == ("", [{"approved": True}])
    assert results_in(second) == {"ui": "The user rejected this call."}


def test_a_second_question_about_an_allowed_call_is_asked_and_its_no_is_sent():
    again = pauses(approval(message="Really?"))
    rules = [{"message": "Really?"} | REJECT, APPROVE]
    result, requests = against(ASKS, again, returns("Denied") + OK, policy=rules)
    assert (causes(result), payloads(requests)) == ("", [{"approved": True}, {"approved": False}])


@in_a_loop
async def test_a_pause_that_is_left_is_rejected_where_a_cancel_could_run_the_tool():
    with ScriptedAgent(DELETE + bare_pause("Go?"), returns("Denied"), OK) as agent:
        async with signoff.connect(agent.url, dialect=BOOLEANS) as chat:
            async for block in chat.stream("go"):
                if isinstance(block, signoff.InteractiveBlock):
                    break
            await chat.send("never mind")
    assert payloads(agent.requests) == [False]
