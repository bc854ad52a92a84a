"""The Python API: `signoff.connect`, blocks as they stream, statuses, retry."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, fails, pauses, returns, says
from tests.support.library import APPROVE, ASKS, DELETE, DONE, in_a_loop, payloads
from tests.support.wire import Wire, run


def statuses_of(chat):
    heard = []
    chat.subscribe(lambda news: isinstance(news, signoff.Status) and heard.append(news))
    return heard


PUBLIC = """
    ABSENT Ability Action ActivityBlock AgentError Answer Approval Ask Block Call CallBlock
    CallResult CommandLine Context Continuation Conversation Decider Decision DecisionResult Dialect
    EndedRun Entry ExpectationError Gateway Handler InputRequest InteractiveBlock Json Keys
    NoticeBlock Obj Operator PassRate Pause PauseBlock PluginError PolicyError ProbeResult Problem
    Prompt ProtocolError ReasoningBlock Renderer Reply Report Reporter Route RunError ScenarioResult
    SetupError SignoffError Spelling StateBlock Status TextBlock ToolBlock ToolError TransportError
    Turn TurnResult UIActionBlock UnansweredError UnclaimedBlock UsageError connect dig handles
    misfit parse_command_line pending resume run_scenario ui_action visible without_calls
"""


def test_the_public_names():
    assert sorted(signoff.__all__) == sorted(PUBLIC.split())
    assert all(hasattr(signoff, name) for name in signoff.__all__)


def test_help_and_the_pytest_plugin_import_nothing_heavy():
    code = "import sys, signoff.commands, signoff.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"ag_ui", "httptools", "httpx", "rich", "starlette", "yaml", "prompt_toolkit"} & set(
        loaded
    )


@in_a_loop
async def test_a_rejection_keeps_its_reason_and_the_statuses_go_round():
    with ScriptedAgent(ASKS, DONE) as agent:
        async with signoff.connect(agent.url) as chat:
            statuses = statuses_of(chat)
            async for block in chat.stream("go"):
                if isinstance(block, signoff.Approval):
                    assert block.status == "pending"
                    with pytest.raises(signoff.UsageError):
                        await chat.send("meanwhile")
                    block.reject("keep it")
    assert statuses == ["streaming", "awaiting input", "streaming", "idle"]
    assert payloads(agent.requests) == [{"approved": False, "reason": "keep it"}]
    assert len(chat.turns) == 1


@in_a_loop
async def test_the_first_answer_wins_and_notifies_once_across_threads():
    together, heard = threading.Barrier(16), []

    def answer(block, n):
        together.wait()
        return block.approve() if n % 2 else block.reject(str(n))

    with ScriptedAgent(ASKS, says("OK") + returns("ok")) as agent, ThreadPoolExecutor(16) as pool:
        async with signoff.connect(agent.url) as chat:
            async for block in chat.stream("go"):
                if isinstance(block, signoff.Approval):
                    stop = block.subscribe(lambda block=block: heard.append(block.status))
                    won = list(pool.map(answer, [block] * 16, range(16)))
                    stop()
    winner = won.index(True)
    assert (sum(won), len(heard)) == (1, 1)
    assert payloads(agent.requests) == [
        {"approved": True} if winner % 2 else {"approved": False, "reason": str(winner)}
    ]


@in_a_loop
async def test_it_waits_for_the_whole_batch_and_continues_once_in_wire_order():
    batch = DELETE + calls("t", {}, "c2") + pauses(approval(), approval("c2"))
    with ScriptedAgent(batch, DONE) as agent:
        async with signoff.connect(agent.url) as chat:
            async for block in chat.stream("go"):
                if isinstance(block, signoff.Approval) and block.position == (2, 2):
                    block.cancel()
                    await asyncio.sleep(0.2)
                    assert len(agent.requests) == 1
                    block.batch[0].approve()
    assert [entry["status"] for entry in agent.requests[1]["resume"]] == ["resolved", "cancelled"]


@in_a_loop
async def test_text_arrives_before_the_run_ends():
    body, first_piece_seen = run(says("one two")), threading.Event()
    middle = body.index(b"\n\n", body.index(b"one")) + 2

    def gated():
        yield body[:middle]
        assert first_piece_seen.wait(20)
        yield body[middle:]

    pieces = []
    with Wire(lambda request: request.reply(gated())) as wire:
        async with signoff.connect(wire.url) as chat:
            async for block in chat.stream("go"):
                async for piece in block:
                    pieces.append(piece)
                    first_piece_seen.set()
    assert pieces == ["one ", "two"]


@in_a_loop
async def test_two_conversations_share_nothing():
    async with (
        signoff.connect("demo", plugins=["dojo"]) as one,
        signoff.connect("demo", plugins=["dojo"]) as other,
    ):
        await asyncio.gather(one.send("make the background teal"), other.send("remember tea"))
    assert (one.context.data["background"], one.context.accent, one.state) == (
        "teal",
        "#008080",
        {},
    )
    assert ("background" in other.context.data, other.context.accent) == (False, None)


@in_a_loop
async def test_send_never_waits_for_an_answer_that_nobody_can_give():
    with ScriptedAgent(ASKS) as agent:
        async with signoff.connect(agent.url) as chat:
            with pytest.raises(signoff.UnansweredError):
                await chat.send("go")
    assert (chat.status, len(agent.requests)) == ("error", 1)


@in_a_loop
async def test_retry_replaces_partial_output_and_repeats_no_message():
    with ScriptedAgent(says("par", "m") + fails("busy"), says("whole", "m")) as agent:
        async with signoff.connect(agent.url) as chat:
            chat.subscribe(lambda news: 1 / 0)  # must not mask the error
            with pytest.raises(signoff.AgentError, match="busy"):
                await chat.send("go")
            assert (await chat.retry()).text == "whole"
            assert [message["content"] for message in chat.messages] == ["go", "whole"]
            assert chat.status == "idle"
            with pytest.raises(signoff.UsageError):
                await chat.retry()


@in_a_loop
async def test_cancelling_has_its_own_status_and_names_the_approval_in_flight():
    with Wire() as wire:
        wire.replies = [run(ASKS), wire.stall]
        async with signoff.connect(wire.url, policy=[APPROVE]) as chat:
            turn = asyncio.create_task(chat.send("go"))
            while len(wire.requests) < 2:
                await asyncio.sleep(0.01)
            turn.cancel()
            await asyncio.wait([turn])
    assert (chat.status, [block.label for block in chat.in_flight]) == (
        "cancelled",
        ["delete_file"],
    )


@pytest.mark.parametrize(("status", "may_have_run"), [(401, False), (429, False), (502, True)])
@in_a_loop
async def test_an_answer_that_is_turned_away_has_not_run(status, may_have_run):
    with Wire(run(ASKS), lambda request: request.reply(b"", status), run(DONE)) as wire:
        async with signoff.connect(wire.url, policy=[APPROVE]) as chat:
            words = "may have run" if may_have_run else "refused the request, so nothing in it ran"
            with pytest.raises(signoff.TransportError, match=words):
                await chat.send("go")
            assert bool(chat.in_flight) == may_have_run
            assert (await chat.retry()).text == "Done."
