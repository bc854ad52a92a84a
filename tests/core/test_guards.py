"""Guards that only an unusual plugin, or unlucky timing, ever reaches."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, pauses, says
from tests.support.library import ASKS, DELETE, DONE, REJECT, against, payloads, results_in
from tests.support.terminal import Terminal

YES, NO = {"approved": True}, {"approved": False}
ASKS_AGAIN = calls("delete_file", {"path": "b.txt"}, "c2") + pauses(approval("c2"))

PAINT = '''
import asyncio
import time
from pathlib import Path

import signoff

@signoff.ui_action(confirm=False)
async def paint(until: float = 0) -> str:
    """Note the run, and take until the given time."""
    with Path(__file__).with_name("runs").open("a") as runs:
        runs.write("ran ")
    while time.time() <= until:
        await asyncio.sleep(0.02)
    return "Painted."

def signoff_actions():
    return [paint]
'''

APPROVE_THEN_CANCEL = """
import signoff

def signoff_deciders():
    statuses = iter(["approved", "cancelled"])
    return [lambda block: signoff.Decision(next(statuses))]
"""

CARD = """
import signoff

async def ask(block, prompt):
    await prompt.line(f"Delete {block.call.args['path']}? ")
    return signoff.Decision("rejected", always=True)

def signoff_renderers():
    return [signoff.Renderer(signoff.Approval, ask=ask)]
"""


@pytest.fixture
def paint(project):
    """A plugin with the UI action `paint`, which notes each of its runs in the file `runs`."""
    project.write("runs", "")
    return str(project.write("paint.py", PAINT))


def decider(project, body):
    """A plugin whose decider is this one line."""
    source = f"""
        from signoff import Decision

        def decide(block):
            {body}

        def signoff_deciders():
            return [decide]
    """
    return str(project.write("decider.py", source))


def expires_while_painting(gated):
    """A reply that pauses on the call `gated`, and expires just before `paint` ends."""

    def reply(request):
        expiry = datetime.now(UTC) + timedelta(seconds=3)
        painting = calls("paint", {"until": expiry.timestamp() + 0.05}, "painting")
        other = [] if gated == "painting" else DELETE
        return painting + other + pauses(approval(gated, expiresAt=expiry.isoformat()))

    return reply


def test_a_yes_is_not_sent_if_its_pause_expires_while_the_ui_action_runs(project, paint):
    async def talk(url):
        async with signoff.connect(url, plugins=[paint], policy=[{"do": "approve"}]) as chat:
            await chat.send("go")

    with (
        ScriptedAgent(expires_while_painting("painting"), says("OK")) as agent,
        pytest.raises(signoff.PolicyError, match=r"expired at .* not sent"),
    ):
        asyncio.run(talk(agent.url))
    assert (project.read("runs"), len(agent.requests)) == ("ran ", 1)


def test_a_ui_action_does_not_run_again_when_an_expired_pause_is_retried(project, paint):
    plugins = [paint, str(project.write("decider.py", APPROVE_THEN_CANCEL))]

    async def talk(url):
        async with signoff.connect(url, plugins=plugins) as chat:
            with pytest.raises(signoff.PolicyError, match="expired"):
                await chat.send("go")
            assert project.read("runs") == "ran "
            await chat.retry()

    with ScriptedAgent(expires_while_painting("call-1"), says("OK")) as agent:
        asyncio.run(talk(agent.url))
    assert project.read("runs") == "ran "
    [_, second] = agent.requests
    assert second["resume"] == [{"interruptId": "approve-call-1", "status": "cancelled"}]
    assert [m["content"] for m in second["messages"] if m["role"] == "tool"] == ["Painted."]


def test_an_interrupted_ui_action_is_not_started_again_by_a_retry(project, paint):
    async def talk(url):
        async with asyncio.timeout(30), signoff.connect(url, plugins=[paint], timeout=10) as chat:
            turn = asyncio.create_task(chat.send("go"))
            while not project.read("runs"):
                await asyncio.sleep(0.01)
            turn.cancel()
            await asyncio.wait([turn])
            await chat.retry()

    with ScriptedAgent(calls("paint", {"until": 1e12}), says("OK")) as agent:
        asyncio.run(talk(agent.url))
    assert project.read("runs") == "ran "
    assert "paint was interrupted" in results_in(agent.requests[1])["call-1"]


def test_a_decider_that_approves_the_block_itself_does_not_outrank_the_policy_file(project):
    plugin = decider(project, "block.approve(edited_args={'path': 'secret'})")
    binding = [{"args": {"path": "secret"}} | REJECT]
    result, requests = against(ASKS, DONE, plugins=[plugin], binding=binding)
    assert payloads(requests) in ([], [NO])
    told = " ".join([*(problem.message for problem in result.problems), *result.warnings])
    assert "policy.yaml" in told
    assert "refuses" in told


def graph_interrupt(value):
    raw = {"id": "i", "value": value}
    return [{"type": "CUSTOM", "name": "on_interrupt", "value": json.dumps(value), "rawEvent": raw}]


REVIEW = {"type": "tool_approval", "tool_call_id": "call-1", "name": "delete_file"}
TRUE_OR_FALSE = {"dialect": {"approve": True, "reject": False}}
# The paused run, what the scenario declares, and the server's plain no.
GATES = {
    "standard": (ASKS, {}, NO),
    "declared": (DELETE + pauses({"id": "i", "reason": "confirmation"}), TRUE_OR_FALSE, False),
    "langgraph": (DELETE + graph_interrupt({"message": "Delete?"}), TRUE_OR_FALSE, False),
    "langchain": (
        DELETE + graph_interrupt(REVIEW | {"args": {"path": "report.txt"}}),
        {},
        {"type": "reject"},
    ),
}
EXTRAS = {"answer": "answer={'approved': True}", "edit": "edited_args={'path': 'b.txt'}"}


@pytest.mark.parametrize("extra", EXTRAS)
@pytest.mark.parametrize("gate", GATES)
def test_a_rejection_that_carries_more_is_a_plain_no_or_is_not_sent(project, gate, extra):
    paused, keys, no = GATES[gate]
    plugin = decider(project, f"return Decision('rejected', {EXTRAS[extra]})")
    result, requests = against(paused, says("OK"), plugins=[plugin], **keys)
    if len(requests) == 1:
        assert extra in result.problems[0].message
    else:
        assert payloads(requests) == [no]


@pytest.mark.parametrize("extra", EXTRAS)
@pytest.mark.parametrize("gate", ["standard", "declared"])
def test_a_cancel_that_carries_more_has_no_payload_or_is_not_sent(project, gate, extra):
    paused, keys, _ = GATES[gate]
    plugin = decider(project, f"return Decision('cancelled', {EXTRAS[extra]})")
    result, requests = against(paused, says("OK"), plugins=[plugin], **keys)
    if len(requests) == 1:
        assert extra in result.problems[0].message
    else:
        [entry] = requests[1]["resume"]
        assert (entry["status"], "payload" in entry) == ("cancelled", False)


@pytest.mark.parametrize("extra", ["answer='blue'", "edited_args={'until': 1}"])
def test_a_no_that_carries_more_does_not_run_a_ui_action(project, extra):
    project.write("runs", "")
    paint = project.write("paint.py", PAINT.replace("confirm=False", "confirm=True"))
    plugins = [str(paint), decider(project, f"return Decision('rejected', {extra})")]
    _, requests = against(calls("paint", {}), says("OK"), plugins=plugins)
    assert project.read("runs") == ""
    assert results_in(requests[1]) == {"call-1": "The user rejected this call."}


ALWAYS_AT_FIRST = "return Decision('approved', always=True) if block.call.id == 'call-1' else None"


def test_always_from_a_decider_approves_no_later_call(project):
    result, requests = against(ASKS, DONE + ASKS_AGAIN, plugins=[decider(project, ALWAYS_AT_FIRST)])
    assert payloads(requests) == [YES]
    assert "nobody answered delete_file" in result.problems[0].message.lower()


def test_always_from_a_decider_does_not_spare_the_person_a_later_call(project):
    project.write("card.py", CARD)
    plugins = ("--plugin", "card.py", "--plugin", decider(project, ALWAYS_AT_FIRST))
    with (
        ScriptedAgent(ASKS, DONE + ASKS_AGAIN, says("OK")) as agent,
        Terminal(project.folder, "chat", agent.url, "-m", "go", *plugins) as terminal,
    ):
        terminal.wait_for("Delete b.txt?")
        assert payloads(agent.requests) == [YES]


def test_always_on_a_persons_no_approves_no_later_call(project):
    project.write("card.py", CARD)
    with (
        ScriptedAgent(ASKS, ASKS_AGAIN, says("OK")) as agent,
        Terminal(project.folder, "chat", agent.url, "-m", "go", "--plugin", "card.py") as terminal,
    ):
        terminal.wait_for("Delete report.txt?")
        terminal.type("never\r")
        terminal.wait_for("Delete b.txt?")
        assert payloads(agent.requests) == [NO]
