"""The rules of AG-UI 1.0 that bind a client, by their ids."""

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import APPROVE, ASKS, DONE, against, fails_with, kinds
from tests.support.wire import frames, run

STARTED = {"type": "RUN_STARTED", "threadId": "t", "runId": "r"}
FINISHED = STARTED | {"type": "RUN_FINISHED"}


def event(kind, **fields):
    return {"type": kind, **fields}


def chunk(**fields):
    return event("TEXT_MESSAGE_CHUNK", **fields)


def subagent(tag):
    return event("SUBAGENT_STARTED", subagentRunId=tag, name=tag)


def patch(*operations):
    return event("STATE_DELTA", delta=list(operations))


def activity(**fields):
    return event("ACTIVITY_SNAPSHOT", messageId="a", activityType="search", **fields)


def after(*events, **keys):
    """The result, and the messages that follow the user's."""
    result, _ = against(run(*events), **keys)
    return result, [message for message in result.messages if message["role"] != "user"]


VIOLATIONS = [
    ("HTTP-4", b"data: [DONE]\n\n"),
    ("HTTP-4", b'data: {"type": ""}\n\n'),
    ("HTTP-4", b'data: {"type": "CUSTOM", "name": "n", "value": NaN}\n\n'),
    ("HTTP-4", b"data: " + b"[" * 5000 + b"]" * 5000 + b"\n\n"),
    ("PRO-5", run(event("TEXT_MESSAGE_START", messageId="m", name=None))),
    ("PRO-5", run(event("TEXT_MESSAGE_START", message_id="m"))),
    ("PRO-5", run(event("CUSTOM", name="n", value=1, timestamp="5"))),
    ("PRO-5", run(activity(content={}, replace=0))),
    ("PRO-5", run(patch({"op": "add", "path": "no-slash", "value": 1}))),
    ("PRO-5", run(event("RUN_FINISHED", outcome={"type": "interrupt", "interrupts": []}))),
    ("PRO-5", run(event("RUN_FINISHED", outcome={"type": 5}))),
    ("PRO-5", run(event("REASONING_MESSAGE_START", messageId="m"))),
    ("RUN-1", frames(says("early"))),
    ("RUN-1", frames([STARTED, STARTED])),
    ("RUN-2", run() + frames(says("late"))),
    ("RUN-2", frames([event("RUN_ERROR", message="a"), event("RUN_ERROR", message="b")])),
    ("RUN-3", run(event("STEP_STARTED", stepName="s"))),
    ("RUN-3", run(calls("t", {})[:-1], pauses(approval()))),
    ("SEQ-1", run(says("a", "m")[0], says("b", "m"))),
    ("SEQ-1", run(event("REASONING_END", messageId="m"))),
    ("SEQ-1", run(chunk(messageId="m", delta="a"), says("b", "m")[1:])),
    (
        "SEQ-1",
        run(
            event("STEP_STARTED", stepName="s"),
            event("STEP_FINISHED", stepName="s", subagentRunId="x"),
        ),
    ),
    (
        "CHK-2",
        run(
            chunk(messageId="a", subagentRunId="x"),
            chunk(messageId="b", subagentRunId="y"),
            chunk(delta="?"),
        ),
    ),
    (
        "CHK-2",
        run(chunk(messageId="a", subagentRunId="x"), chunk(messageId="a", subagentRunId="y")),
    ),
    ("CHK-4", run(chunk(messageId="m"), chunk(name="late"))),
    ("SUB-1", run(subagent("x"), event("SUBAGENT_FINISHED", subagentRunId="x"), subagent("x"))),
    ("SUB-1", run(subagent("x") | {"parentSubagentRunId": "nobody"})),
    (
        "SUB-3",
        run(says("a", "m"), calls("t", {})[0] | {"parentMessageId": "m", "subagentRunId": "x"}),
    ),
    (
        "SUB-3",
        run(
            activity(content={}),
            event("ACTIVITY_DELTA", messageId="a", activityType="t", patch=[], subagentRunId="x"),
        ),
    ),
    ("INT-1", run(calls("t", {}), pauses(approval(), approval()))),
    ("INT-1", run(pauses(approval("never-made")))),
    (
        "limit",
        run(
            event("STATE_SNAPSHOT", snapshot=[1]),
            [patch({"op": "copy", "from": "", "path": "/-"})] * 60,
        ),
    ),
    (
        "limit",
        run(
            event("STATE_SNAPSHOT", snapshot=[1]),
            patch(*[{"op": "copy", "from": "", "path": "/-"}] * 60),
        ),
    ),
    ("limit", run([patch({"op": "add", "path": "/a" * n, "value": {}}) for n in range(1, 300)])),
]


@pytest.mark.parametrize(("rule", "body"), VIOLATIONS, ids=[rule for rule, _ in VIOLATIONS])
def test_a_violation_cites_its_rule_and_sends_nothing_more(rule, body):
    result, requests = against(body, auto="approve")
    assert kinds(result) == ["protocol"]
    assert f"[{rule}]" in result.problems[0].message
    assert len(requests) == 1


def test_a_violation_names_the_event_and_keeps_the_transcript():
    result, _ = after(says("So far"), event("TOOL_CALL_END", toolCallId="c9"))
    assert "event 6 (TOOL_CALL_END c9): tool call c9 is not open" in result.problems[0].message
    assert result.turns[0].text == "So far"


def test_rule_run_4_a_late_error_fails_a_finished_run():
    result, _ = against(run(ASKS) + frames([event("RUN_ERROR", message="late")]), auto="approve")
    assert kinds(result) == ["agent"]
    assert fails_with(result, "agent", "the agent failed: late")


def test_rule_run_4_a_replayed_pause_is_not_answered_again():
    replay = run(ASKS) + run(DONE) + run(says("Now."))
    turns = [{"say": "1"}, {"say": "2", "expect": {"no_calls": True}}]
    result, requests = against(ASKS, DONE, replay, auto="approve", turns=turns)
    assert (result.status, len(requests)) == ("passed", 3)


def test_rule_pro_4_an_unknown_member_takes_its_container_with_it():
    parts = [{"type": "text", "text": "kept", "x": 1}, {"type": "image", "source": {"type": "new"}}]
    result, messages = after(calls("t", {}), returns("")[0] | {"content": parts, "timestamp": 5.0})
    assert messages[1]["content"] == [{"type": "text", "text": "kept"}]
    assert "/content/0/x" in result.warnings[0]
    assert "/content/1/source" in result.warnings[1]


def test_rule_old_1_retired_nulls_read_as_absent():
    start, *rest = calls("t", {})
    nulls = {"parentMessageId": None, "rawEvent": None}
    result, _ = after(start | nulls, rest, returns("ok"), FINISHED | {"outcome": None})
    assert (result.status, len(result.warnings)) == ("passed", 3)


def test_rule_chk_2_each_subagent_has_its_own_lane():
    _, messages = after(
        chunk(messageId="a", delta="1", subagentRunId="x"),
        chunk(messageId="b", delta="2"),
        chunk(delta="3", subagentRunId="x"),
        chunk(delta="4"),
        chunk(messageId="a", metadata={"k": None}),
    )
    assert [(m["content"], m.get("metadata")) for m in messages] == [
        ("13", {"k": None}),
        ("24", None),
    ]


def test_rule_msg_4_a_reopened_call_appends_and_is_judged_whole():
    opened_twice = calls("t", '{"a":') + calls("t", "1}") + pauses(approval())
    result, _ = against(opened_twice, DONE, policy=[{"args": {"a": 1}} | APPROVE])
    assert result.turns[0].approvals[0].args == {"a": 1}


def test_rule_msg_6_a_result_goes_behind_its_call():
    _, messages = after(calls("t", {}), says("later", "m"), returns("ok"))
    assert [message["id"] for message in messages] == ["call-1", "result-call-1", "m"]


def test_rule_msg_7_a_snapshot_replaces_in_place_and_spares_reasoning():
    snapshot = [{"id": id_, "role": "assistant", "content": id_.upper()} for id_ in "cba"]
    result, messages = after(
        says("1", "a"),
        says("hm", "r", reasoning=True),
        says("2", "b"),
        says("3", "gone"),
        event("MESSAGES_SNAPSHOT", messages=snapshot),
    )
    assert [message["content"] for message in messages] == ["A", "hm", "B", "C"]
    assert result.turns[0].text.startswith("A\nB\n")


def test_rule_in_2_history_goes_back_whole_but_for_activities():
    secret = event("REASONING_ENCRYPTED_VALUE", subtype="message", entityId="r", encryptedValue="e")
    first = [
        *says("hm", "r", reasoning=True),
        secret,
        activity(content={}),
        patch({"op": "add", "path": "/n", "value": None}),
    ]
    _, [_, second] = against(first, says("ok"), turns=[{"say": "1"}, {"say": "2"}])
    assert [message["role"] for message in second["messages"]] == ["user", "reasoning", "user"]
    assert second["messages"][1]["encryptedValue"] == "e"
    assert second["state"] == {"n": None}


def test_rule_in_1_the_thread_stays_and_runs_are_new():
    _, requests = against(ASKS, DONE, auto="approve", forwarded_props={"a": None})
    assert len({r["threadId"] for r in requests}) == 1
    assert len({r["runId"] for r in requests}) == 2
    assert requests[1]["forwardedProps"] == {"a": None}


def test_rule_sta_2_a_failing_patch_changes_nothing():
    add, test = {"op": "add", "path": "/b", "value": 2}, {"op": "test", "path": "/a", "value": True}
    result, _ = after(
        patch(add, test), patch({"op": "copy", "from": "/a", "path": "/c"}), state={"a": 1}
    )
    assert result.state == {"a": 1, "c": 1}
    assert "[STA-2]" in result.warnings[0]


def test_rule_act_1_replace_false_keeps_the_content_and_merges_metadata():
    _, [message] = after(
        activity(content={"n": 1}), activity(content={}, replace=False, metadata={"k": 1})
    )
    assert (message["content"], message["metadata"]) == ({"n": 1}, {"k": 1})


def test_rule_int_2_an_expired_interrupt_can_only_be_cancelled():
    expired = calls("t", {}) + pauses(approval(expiresAt="2020-01-01T00:00:00Z"))
    result, requests = against(expired, DONE, auto="approve")
    assert (kinds(result), len(requests)) == (["policy"], 1)
    assert fails_with(result, "policy", "the pause expired at 2020-01-01")
    _, requests = against(expired, DONE, policy=[{"do": "cancel"}])
    assert requests[1]["resume"] == [{"interruptId": "approve-call-1", "status": "cancelled"}]


def test_a_character_split_across_deltas_is_joined():
    halves = [chunk(messageId="m", delta="a\ud83d"), chunk(delta="\ude00b")]
    result, [message] = after(halves)
    assert message["content"] == result.turns[0].text == "a😀b"


def test_rule_run_8_usage_is_summed_over_models():
    usage = [{"inputTokens": 10, "outputTokens": 1}, {"inputTokens": 5}]
    result, _ = after(FINISHED | {"usage": usage})
    assert result.turns[0].transcript[0].text == "tokens: 15 in, 1 out"
