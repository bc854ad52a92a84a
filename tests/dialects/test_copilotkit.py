"""CopilotKit's BuiltInAgent, from what the real runtime sent."""

import json

import pytest

from tests.support.captures import CAPTURES, captured
from tests.support.library import causes, fails_with, payloads, play, results_in
from tests.support.wire import Wire, frames

APPROVE, REJECT = {"do": "approve"}, {"do": "reject"}
TWO_TURNS = [{"say": "delete"}, {"say": "hello"}]


def capture(name):
    return json.loads((CAPTURES / f"{name}.json").read_text())


def runtime(name, class_name="BuiltInAgent"):
    """A single-route runtime that gives its info, and then the capture's runs."""
    info = json.dumps(capture("copilotkit")["info"]).replace("BuiltInAgent", class_name)
    return Wire(info.encode(), *map(frames, capture(name)["runs"]))


def behind_the_runtime(name, rule, class_name="BuiltInAgent", **keys):
    with runtime(name, class_name) as wire:
        result = play(wire.url, agent="default", policy=[rule], **keys)
    return result, [envelope["body"] for envelope in wire.requests[1:]]


@pytest.mark.parametrize(
    ("rule", "payload", "result"),
    [
        (APPROVE, {"approved": True}, '{"approved":true}'),
        (
            REJECT | {"reason": "keep it"},
            {"approved": False, "reason": "keep it"},
            '{"approved":false,"reason":"keep it"}',
        ),
        ({"do": "cancel"}, None, '{"status":"cancelled"}'),
        ({"answer": {"colour": "green"}}, {"colour": "green"}, '{"colour":"green"}'),
        (APPROVE | {"answer": "later"}, "later", "later"),
    ],
)
def test_the_answer_to_an_interrupt_tool_is_its_result(rule, payload, result):
    outcome, requests = behind_the_runtime("copilotkit", rule)
    assert (causes(outcome), outcome.warnings) == ("", [])
    assert payloads(requests) == [payload]
    [entry] = requests[1]["resume"]
    assert entry["status"] == ("resolved" if payload else "cancelled")
    assert results_in(requests[1]) == {entry["interruptId"]: result}


def test_the_next_turn_has_that_result():
    rule = REJECT | {"reason": "keep it"}
    result, requests = behind_the_runtime("copilotkit", rule, turns=TWO_TURNS)
    assert causes(result) == ""
    assert list(results_in(requests[2]).values()) == ['{"approved":false,"reason":"keep it"}']
    assert "resume" not in requests[2]


def test_an_approved_interrupt_tool_owes_no_effect():
    with Wire(b"[]") as effects:
        result, _ = behind_the_runtime("copilotkit", APPROVE, effects=effects.url)
    assert causes(result) == ""


def test_a_declared_spelling_is_the_result():
    dialect = {"approve": "go", "reject": "stop"}
    _, requests = behind_the_runtime("copilotkit", REJECT, dialect=dialect)
    assert list(results_in(requests[1]).values()) == ["stop"]


def test_an_edit_is_refused():
    result, requests = behind_the_runtime("copilotkit", APPROVE | {"edit": {"path": "b"}})
    assert fails_with(result, "policy", "offers no edits")
    assert len(requests) == 1


@pytest.mark.parametrize("rule", [APPROVE, {"answer": "Deleted"}, APPROVE | {"answer": True}])
def test_a_needs_approval_tool_cannot_be_approved(rule):
    result, requests = behind_the_runtime("copilotkit_needs_approval", rule)
    assert fails_with(result, "policy", "never executes a `needsApproval` tool")
    assert len(requests) == 1


def test_a_needs_approval_tool_can_be_rejected():
    result, requests = behind_the_runtime("copilotkit_needs_approval", REJECT, turns=TWO_TURNS)
    assert (causes(result), payloads(requests)) == ("", [{"approved": False}])


def test_the_pause_that_a_tanstack_factory_loses():
    result, requests = behind_the_runtime("copilotkit_tanstack", APPROVE)
    assert fails_with(result, "unanswered", "the CopilotKit runtime has lost its pause")
    assert len(requests) == 1
    assert "CopilotKit" not in causes(captured("copilotkit_tanstack", APPROVE)[0])


def test_a_custom_factorys_no_is_not_guessed():
    """This one acts on any truthy payload, such as `{"approved": false}`."""
    result, requests = behind_the_runtime("copilotkit_custom", REJECT)
    assert fails_with(result, "policy", "cannot reject delete_file")
    assert len(requests) == 1

    dialect = {"approve": True, "reject": False}
    result, requests = behind_the_runtime("copilotkit_custom", REJECT, dialect=dialect)
    assert (causes(result), payloads(requests), results_in(requests[1])) == ("", [False], {})


def test_the_same_interrupt_from_another_kind_of_agent_is_not_guessed_at():
    for result, requests in (
        behind_the_runtime("copilotkit", REJECT, class_name="HttpAgent"),
        captured("copilotkit", REJECT),
    ):
        assert fails_with(result, "policy", "cannot reject delete_file")
        assert len(requests) == 1


def test_at_an_agents_own_url_it_is_declared():
    result, requests = captured("copilotkit", REJECT, dialect="copilotkit")
    assert causes(result) == ""
    assert list(results_in(requests[1]).values()) == ['{"approved":false}']


def test_a_replay_knows_the_agent_without_the_runtime(project):
    with runtime("copilotkit") as wire:
        scenario = {"url": wire.url, "agent": "default", "policy": [REJECT], "turns": TWO_TURNS}
        assert project.run(scenario, "--record", "recordings").code == 0
    replayed = project.run(scenario, "--replay", "recordings")
    assert replayed.code == 0, replayed.output
