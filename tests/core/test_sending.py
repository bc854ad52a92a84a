"""What goes into the next request, and what must stay out of it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, converse, fails, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    bare_pause,
    call_message,
    causes,
    fails_with,
    in_a_loop,
    payloads,
    results_in,
    snapshot,
)
from tests.support.wire import Wire, run

OK = says("OK")
WHERE = [{"name": "where", "result": "Paris"}]
BOOLEANS = {"approve": True, "reject": False}
REFUSED = "The user rejected this call."
NO_SECRETS = [{"tool": "delete_file", "args": {"path": "secret"}} | REJECT]
THREE_TURNS = [{"say": "1"}, {"say": "2"}, {"say": "3"}]


def tool_history(request):
    """Each call's arguments and each result, in order."""
    history = []
    for message in request["messages"]:
        history += [json.loads(c["function"]["arguments"]) for c in message.get("toolCalls", ())]
        history += [message["content"]] if message["role"] == "tool" else []
    return history


@pytest.mark.parametrize(
    ("prompt", "result"),
    [
        ("Share your location?", REFUSED),
        ("Delete report.txt, and say where?", REFUSED),
        ("Delete report.txt?", "Paris"),
    ],
)
def test_a_no_stops_a_ui_action_unless_the_pause_is_plainly_about_another_call(prompt, result):
    first = calls("where", {}, "ui") + DELETE + bare_pause(prompt)
    keys = {"client_tools": WHERE, "dialect": BOOLEANS, "policy": [REJECT]}
    outcome, requests = against(first, returns("Denied"), OK, **keys)
    assert results_in(requests[-1])["ui"] == result
    assert any("where did not run" in each for each in outcome.warnings) == (result == REFUSED)


def test_an_answer_to_agno_cannot_supply_what_the_policy_file_refuses():
    first = says("I have tools to execute, but I need user input.") + calls("delete_file", {})
    keys = {"dialect": "agno", "binding": NO_SECRETS}
    result, requests = against(first, DONE, policy=[{"answer": {"path": "secret"}}], **keys)
    assert (result.passed, len(requests)) == (False, 1)
    assert "policy.yaml:1 refuses it" in result.warnings[0]
    assert against(first, DONE, policy=[{"answer": {"path": "notes"}}], **keys)[0].passed


@pytest.mark.parametrize(
    "answer",
    [
        {"approved": True, "editedArgs": {"path": "secret"}},
        {"decisions": [{"edited_action": {"args": {"path": "secret"}}}]},
    ],
)
def test_nor_can_an_edit_inside_an_answer(answer):
    first = DELETE + pauses({"id": "i", "reason": "tool_call", "toolCallId": "call-1"})
    keys = {"dialect": BOOLEANS, "binding": NO_SECRETS, "policy": [APPROVE | {"answer": answer}]}
    assert payloads(against(first, DONE, **keys)[1]) == [False]


@pytest.mark.parametrize(
    "failing",
    [DELETE, *(events + fails("boom") for events in (DELETE, DELETE[:2], calls("where", {})))],
    ids=["hangs", "cut short", "never ends", "client call"],
)
@in_a_loop
async def test_an_undecided_call_of_a_failed_turn_is_never_sent_back(failing):
    said = {"id": "said", "role": "user", "content": "2"}
    remembered = snapshot(call_message("delete_file", {"path": "report.txt"}), said)
    with ScriptedAgent(says("Hm.") + failing, remembered + OK, OK) as agent:
        async with signoff.connect(agent.url, client_tools=WHERE) as chat:
            with pytest.raises(signoff.SignoffError, match=r"left hanging|boom"):
                await chat.send("1")
            await chat.send("2")
            await chat.send("3")
    assert [tool_history(request) for request in agent.requests] == [[], [], []]
    assert [message["content"] for message in agent.requests[1]["messages"]] == ["1", "Hm.", "2"]


@pytest.mark.parametrize("args", [{"n": 1}, {"n": 2}])
def test_two_turns_calls_under_one_id_keep_their_own_arguments_and_results(args):
    first, second = calls("t", {"n": 1}) + returns("one"), calls("t", args) + returns("two")
    _, requests = against(first, second, OK, turns=THREE_TURNS)
    assert tool_history(requests[2]) == [{"n": 1}, "one", args, "two"]


def test_so_do_two_calls_of_one_run():
    both = calls("t", {"n": 1}) + returns("one") + calls("t", {"n": 2}) + returns("two")
    result, requests = against(both, OK, turns=THREE_TURNS[:2])
    assert tool_history(requests[1]) == [{"n": 1}, "one", {"n": 2}, "two"]
    assert [entry.result for entry in result.turns[0].transcript] == ["one", "two"]


def test_a_result_that_a_snapshot_drops_is_still_sent_with_its_call():
    forgetful = calls("t", {"n": 1}) + returns("one") + snapshot(call_message("t", {"n": 1}))
    _, requests = against(forgetful, OK, turns=THREE_TURNS[:2])
    assert tool_history(requests[1]) == [{"n": 1}, "one"]


@pytest.mark.parametrize("keys", [{}, {"dialect": "standard"}])
def test_no_wording_or_client_tool_makes_a_server_dotnet(keys):
    worded = DELETE + pauses(approval(message="Approval required for tool call: delete_file"))
    _, [_, second] = against(worded, DONE, auto="approve", **keys)
    assert (payloads([second]), len(tool_history(second))) == ([{"approved": True}], 1)

    request = calls("request_approval", {"request": {"function_name": "drop"}})
    tools = [{"name": "request_approval", "result": "mine"}]
    _, [_, second] = against(request, OK, client_tools=tools, **keys)
    assert results_in(second) == {"call-1": "mine"}


def test_the_dialect_that_recognised_the_server_keeps_the_thread():
    strands = DELETE + pauses(approval(metadata={"strandsName": "gate"}))
    like_dotnet = calls("rm", {}, "c2") + pauses(approval("c2", id="ficc_c2"))
    runs = strands, DONE, like_dotnet, returns("ok", "c2")
    result, requests = against(*runs, auto="approve", turns=THREE_TURNS[:2])
    assert (causes(result), payloads(requests)) == ("", [{"approved": True}] * 2)


def test_what_it_cannot_do_also_holds_for_the_plain_interrupts_that_it_leaves():
    plain = calls("rm", {}, "c2") + pauses(approval("c2"))
    rules = [{"message": "Go?"} | APPROVE, {"do": "cancel"}]
    result, requests = against(bare_pause("Go?"), plain, dialect=BOOLEANS, policy=rules)
    assert fails_with(result, "policy", "cannot cancel rm")
    assert len(requests) == 2


def test_a_wrong_dialect_does_not_hide_a_pause():
    result, _ = against(OK + bare_pause("Go?"), dialect="standard")
    assert fails_with(result, "unanswered", "looks like a pause, but `dialect: standard`")


@pytest.mark.parametrize("decide", [False, True])
@in_a_loop
async def test_leaving_a_stream_at_a_pause_cancels_it(decide):
    with ScriptedAgent(ASKS, [], OK) as agent:
        async with signoff.connect(agent.url) as chat:
            async for block in chat.stream("go"):
                if isinstance(block, signoff.Approval):
                    assert not decide or block.approve()
                    break
            assert (await chat.send("never mind")).text == "OK"
    assert agent.requests[1]["resume"] == [{"interruptId": "approve-call-1", "status": "cancelled"}]


@in_a_loop
async def test_leaving_a_stream_during_a_reply_cancels_it():
    body = run(says("one two"))

    def stalls(request):
        def chunks():
            yield body[: body.index(b"\n\n", body.index(b"one")) + 2]
            wire.closing.wait(20)

        request.reply(chunks())

    with Wire(stalls, run(OK)) as wire:
        async with signoff.connect(wire.url) as chat:
            async for _ in chat.stream("go"):
                break
            assert (await chat.send("again")).text == "OK"


@in_a_loop
async def test_a_ui_action_that_ran_before_its_batch_expired_is_not_asked_about_again(project):
    plugin = project.write("slow.py", """
        import time, signoff
        @signoff.ui_action(confirm=True)
        def slow() -> str:
            time.sleep(2)
            return "ran"
        def signoff_actions():
            return [slow]
    """)  # fmt: skip

    def asks(_):
        soon = (datetime.now(UTC) + timedelta(seconds=1.5)).isoformat()
        return calls("slow", {}, "ui") + DELETE + pauses(approval(expiresAt=soon))

    with ScriptedAgent(asks, OK) as agent:
        async with signoff.connect(agent.url, plugins=[str(plugin)]) as chat:
            with pytest.raises(signoff.PolicyError, match="expired"):
                async for block in chat.stream("go"):
                    if isinstance(block, signoff.InteractiveBlock):
                        block.approve()
            action, pause = chat.waiting
            with pytest.raises(signoff.UnansweredError, match=r"nobody answered delete_file$"):
                await chat.retry()
            assert (action.reject(), pause.cancel()) == (False, True)
            await chat.retry()
    assert (action.status, results_in(agent.requests[1])) == ("approved", {"ui": "ran"})


@pytest.mark.parametrize("between", [[], says("Hi")])
def test_a_patch_leaves_earlier_state_blocks_as_they_were(between):
    def add(path, value):
        return [{"type": "STATE_DELTA", "delta": [{"op": "add", "path": path, "value": value}]}]

    first = [{"type": "STATE_SNAPSHOT", "snapshot": {"a": []}}]
    events = first + between + add("/a/-", {"b": 1}) + OK + add("/a/0/c", 2)
    with ScriptedAgent(events) as agent:
        blocks = converse(agent.url, "go").blocks
    summaries = [block.summary() for block in blocks if block.kind == "state"]
    assert summaries == ["/a = []", '/a/- = {"b":1}', "/a/0/c = 2"]


def test_a_number_in_the_prompt_does_not_tie_it_to_another_call():
    first = calls("where", {}, "ui") + calls("search", {"page": 1}) + bare_pause("Share 1 place?")
    keys = {"client_tools": WHERE, "dialect": BOOLEANS, "policy": [REJECT]}
    assert results_in(against(first, DONE, OK, **keys)[1][-1])["ui"] == REFUSED


def test_a_rejected_call_without_a_result_is_not_sent_back_either():
    _, requests = against(ASKS, OK, OK, auto="reject", turns=THREE_TURNS[:2])
    assert tool_history(requests[2]) == []


def test_a_plugins_block_can_answer_a_call(project):
    plugin = project.write("own.py", """
        import signoff
        class Own(signoff.CallBlock, signoff.InteractiveBlock):
            async def contribute(self, decision, continuation):
                continuation.add_result(self.call.id, decision.status)
        def own(call: signoff.Call):
            return Own(call)
        def signoff_handlers():
            return [own]
    """)  # fmt: skip
    result, [_, second] = against(DELETE, OK, plugins=[str(plugin)], auto="approve")
    assert (causes(result), results_in(second)) == ("", {"call-1": "approved"})
