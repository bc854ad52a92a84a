"""Deciders that take their time: side by side, with a limit, and in someone's name."""

import asyncio

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.library import ASKS, DONE, fails_with, in_a_loop, payloads, play

TWO = (
    calls("rm", {"path": "a"}, "c1")
    + calls("rm", {"path": "b"}, "c2")
    + pauses(approval("c1"), approval("c2"))
)
BOTH_DONE = returns("gone", "c1") + returns("kept", "c2") + says("Done.")


def plugin(project, body):
    source = f"import asyncio, signoff\n{body}\ndef signoff_deciders():\n    return [decide]\n"
    return [str(project.write("p.py", source))]


def test_the_pauses_of_a_batch_are_asked_at_once_and_keep_who_answered(project):
    body = """
async def decide(block, context):
    await context.data.setdefault("both", asyncio.Barrier(2)).wait()
    return signoff.Decision("approved" if block.args["path"] == "a" else "rejected", by="oncall")
"""
    with ScriptedAgent(TWO, BOTH_DONE) as agent:
        result = play(agent.url, plugins=plugin(project, body), decision_timeout=5)
    assert [(each.status, each.by) for each in result.turns[0].approvals] == [
        ("approved", "p:decide (oncall)"),
        ("rejected", "p:decide (oncall)"),
    ]


def test_a_decider_cannot_pass_for_a_person(project):
    body = 'decide = lambda block: signoff.Decision("approved", by="person")'
    with ScriptedAgent(ASKS) as agent:
        result = play(agent.url, plugins=plugin(project, body), binding=[{"do": "ask"}])
        assert (result.passed, payloads(agent.requests)) == (False, [])


def test_a_second_parameter_with_a_default_keeps_it(project):
    body = 'decide = lambda block, status="rejected": signoff.Decision(status)'
    with ScriptedAgent(ASKS, DONE) as agent:
        result = play(agent.url, plugins=plugin(project, body))
    assert result.turns[0].approvals[0].status == "rejected"


def test_a_decider_has_its_own_time_limit_and_silence_approves_nothing(project):
    body = """
async def decide(block):
    await asyncio.sleep(1.5)
    return signoff.Decision("approved")
"""
    keys = {"plugins": plugin(project, body), "auto": "approve"}
    with ScriptedAgent(ASKS, DONE, ASKS) as agent:
        assert play(agent.url, timeout=1, decision_timeout=30, **keys).passed
        late = play(agent.url, decision_timeout=0.1, **keys)
    assert fails_with(late, "plugin", "within 0.1 s. To wait longer, set `decision_timeout`")
    assert len(agent.requests) == 3


def test_one_that_raises_stops_the_wait_for_the_others(project):
    body = """
async def decide(block):
    await asyncio.sleep(600 if block.args["path"] == "a" else 0)
    raise LookupError("no channel")
"""
    with ScriptedAgent(TWO) as agent:
        result = play(agent.url, plugins=plugin(project, body), auto="approve", timeout=20)
    assert fails_with(result, "plugin", "raised LookupError: no channel")
    assert (len(agent.requests), result.seconds < 15) == (1, True)


@in_a_loop
async def test_the_callers_answer_ends_the_wait(project):
    plugins = plugin(project, "async def decide(block):\n    await asyncio.sleep(600)")
    with ScriptedAgent(ASKS, DONE) as agent:
        async with signoff.connect(agent.url, plugins=plugins) as chat:
            async for block in chat.stream("go"):
                if isinstance(block, signoff.Approval):
                    await block.until(lambda block=block: block.waiting_for == "p:decide")
                    await asyncio.to_thread(block.reject)
    assert payloads(agent.requests) == [{"approved": False}]


@pytest.mark.parametrize("decide", ["partial(approve, 1)", "Approver()"])
def test_the_annotation_counts_on_any_callable(project, decide):
    body = f"""
from functools import partial
def approve(resource, block: signoff.Approval):
    return signoff.Decision("approved")
class Approver:
    def __call__(self, block: "signoff.Approval"):
        return signoff.Decision("approved")
decide = {decide}
"""
    tools = [{"name": "wipe", "confirm": True}]
    with ScriptedAgent(calls("wipe", {}), says("OK")) as agent:
        result = play(agent.url, plugins=plugin(project, body), client_tools=tools, auto="reject")
    assert result.turns[0].approvals[0].status == "rejected"


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_decider_cannot_approve_what_a_rule_leaves_to_a_person(project, kind):
    body = f"{kind} decide(block):\n    for each in block.batch:\n        each.approve()"
    with ScriptedAgent(TWO) as agent:
        policy = [{"args": {"path": "a"}, "do": "ask"}]
        result = play(agent.url, plugins=plugin(project, body), policy=policy)
    assert fails_with(result, "plugin", "only the block that it is asked about")
    assert len(agent.requests) == 1


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_pytest_fail_in_a_decider_fails_its_scenario(project, kind):
    body = f"import pytest\n{kind} decide(block):\n    pytest.fail('not today')"
    with ScriptedAgent(ASKS) as agent:
        result = play(agent.url, plugins=plugin(project, body), timeout=20)
    assert fails_with(result, "plugin", "Failed: not today")


def test_a_decider_that_answers_on_its_block_does_so_in_its_own_name(project):
    with ScriptedAgent(ASKS, DONE) as agent:
        result = play(agent.url, plugins=plugin(project, "def decide(block):\n    block.reject()"))
    assert [(each.status, each.by) for each in result.turns[0].approvals] == [
        ("rejected", "p:decide")
    ]
