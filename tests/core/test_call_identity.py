"""Call ids that come back, and pauses that do not say which call they hold."""

import json

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    bare_pause,
    fails_with,
    kinds,
    payloads,
    play,
    results_in,
)
from tests.support.wire import Wire, run

OK = says("OK")
WHERE = [{"name": "where", "result": "Paris"}]
BOOLEANS = {"approve": True, "reject": False}
NO_DELETING = {"tool": "delete_file"} | REJECT


def test_a_server_call_under_a_ui_actions_id_is_a_call_of_its_own():
    turns = [
        {"say": "1"},
        {"say": "2", "policy": [{"tool": "delete_file", "edit": {"path": "x"}} | APPROVE]},
    ]
    result, requests = against(calls("where", {}), OK, ASKS, DONE, client_tools=WHERE, turns=turns)
    assert payloads(requests) == [{"approved": True, "editedArgs": {"path": "x"}}]
    assert [m["content"] for m in requests[-1]["messages"] if m["role"] == "tool"] == ["Paris"]
    assert result.turns[1].transcript[0].text.startswith("delete_file")


def test_a_ui_action_does_not_run_again_under_its_id_with_other_arguments():
    result, requests = against(
        calls("where", {"a": 1}), calls("where", {"a": 2}), client_tools=WHERE
    )
    assert (kinds(result), len(requests)) == (["agent"], 2)
    assert fails_with(result, "agent", "called where again under the id call-1")


@pytest.mark.parametrize(
    ("echo", "expected"),
    [({"path": "report.txt", "force": False}, []), ({"path": "prod.db"}, ["unanswered"])],
)
def test_an_approved_call_may_come_back_with_defaults_but_not_changed(echo, expected):
    result, _ = against(ASKS, calls("delete_file", echo) + DONE, auto="approve")
    assert kinds(result) == expected
    if expected:
        assert fails_with(
            result, "unanswered", "was allowed, but the turn ended without its result"
        )


def test_another_tool_under_a_rejected_calls_id_is_noticed():
    rules = [NO_DELETING, {"tool": "shell", "do": "fail"}]
    result, _ = against(ASKS, calls("shell", {}) + DONE, policy=rules)
    assert kinds(result) == ["policy"]
    assert fails_with(result, "policy", "shell {} ran without any pause")


def test_a_spent_approval_does_not_cover_a_later_call_without_a_gate():
    ungated = DONE + calls("delete_file", {"path": "prod.db"}, "c2") + returns("gone", "c2")
    turn = {"policy": [{"tool": "delete_file"} | APPROVE]}
    result, _ = against(ASKS, ungated, turn=turn, policy=[NO_DELETING])
    assert kinds(result) == ["policy"]
    assert fails_with(result, "policy", '{"path":"prod.db"} ran without any pause')


def test_a_tool_rule_never_falls_through_on_a_second_bare_pause():
    result, requests = against(
        DELETE + bare_pause("Back up?"),
        bare_pause("Go ahead?"),
        DONE,
        dialect=BOOLEANS,
        policy=[{"message": "Back up?"} | REJECT],
        binding=[NO_DELETING],
        auto="approve",
    )
    assert (kinds(result), payloads(requests)) == (["policy"], [False])
    assert fails_with(result, "policy", 'cannot be evaluated for the pause "Go ahead?"')


def test_split_answers_to_bare_pauses_need_some_result():
    asks = DELETE + calls("t", {}, "c2") + bare_pause("one") + bare_pause("two")
    rules = [{"message": "one"} | APPROVE, REJECT]
    result, _ = against(asks, OK, dialect=BOOLEANS, policy=rules)
    assert kinds(result) == ["unanswered"]
    assert fails_with(
        result, "unanswered", '"one" was approved, but the turn ended without a result'
    )


@pytest.mark.parametrize(
    "gate",
    [
        bare_pause("Share?"),
        pauses({"id": "i", "reason": "tool_call", "toolCallId": "call-1", "message": "Share?"}),
        pauses(approval(), approval(id="second", message="Share?")),
    ],
    ids=["names no call", "has no schema", "is one of two"],
)
def test_a_no_to_any_pause_that_holds_a_ui_action_keeps_it_from_running(gate):
    rule = {"message": "Share?", "do": "cancel" if "outcome" in gate[0] else "reject"}
    keys = {"dialect": BOOLEANS} if "outcome" not in gate[0] else {}
    _, requests = against(
        calls("where", {}) + gate, OK, client_tools=WHERE, policy=[rule], auto="approve", **keys
    )
    results = [m["content"] for m in requests[-1]["messages"] if m["role"] == "tool"]
    assert results == ["The user rejected this call."]


def test_a_plain_question_is_no_gate_and_takes_no_declared_yes():
    question = pauses({"id": "q", "reason": "input_required", "message": "Account?"})
    result, _ = against(question, dialect=BOOLEANS, auto="approve")
    assert kinds(result) == ["unanswered"]
    assert fails_with(result, "unanswered", 'nobody answered the pause "Account?"')
    rules = [{"message": "Account?", "answer": "main"}, NO_DELETING]
    result, _ = against(DELETE + question, DONE, policy=rules)
    assert kinds(result) == ["policy"]
    assert fails_with(result, "policy", '{"path":"report.txt"} ran without any pause')


def test_a_replayed_run_neither_excuses_an_approved_call_nor_speaks_for_this_turn():
    result, _ = against(ASKS, run(ASKS) + run(OK), auto="approve")
    assert kinds(result) == ["unanswered"]
    assert fails_with(result, "unanswered", "was allowed, but the turn ended without its result")
    result, _ = against(OK, run(OK) + run(), turns=[{"say": "1"}, {"say": "2"}])
    assert [turn.text for turn in result.turns] == ["OK", ""]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (calls("confirm_changes", {"function_call_id": "x"}), "came without its pause"),
        (
            [
                {
                    "type": "RUN_FINISHED",
                    "outcome": {"type": "success", "pendingToolCallIds": ["ghost"]},
                }
            ],
            "the call ghost, which was never made",
        ),
    ],
)
def test_a_run_that_waits_for_something_unanswerable_fails(events, cause):
    result, _ = against(events)
    assert kinds(result) == ["unanswered"]
    assert fails_with(result, "unanswered", cause)


def test_a_frameworks_own_call_in_a_later_snapshot_is_no_new_pause():
    args = {"originalFunctionCall": {"id": "c", "name": "rm", "args": {}}}
    call = {
        "id": "adk",
        "type": "function",
        "function": {"name": "adk_request_confirmation", "arguments": json.dumps(args)},
    }
    snapshot = {
        "type": "MESSAGES_SNAPSHOT",
        "messages": [{"id": "adk", "role": "assistant", "toolCalls": [call]}],
    }
    asks = calls("adk_request_confirmation", args, "adk")
    result, [_, second] = against(asks, [*returns("gone", "c"), snapshot], auto="approve")
    assert (result.status, results_in(second)) == ("passed", {"adk": '{"confirmed":true}'})


@pytest.mark.parametrize("args", [{"path": "/etc/../etc/passwd"}, '{"path": "a", "path": "b"}'])
def test_no_calls_is_not_met_by_a_call_that_cannot_be_judged(args):
    turn = {"expect": {"no_calls": [{"tool": "read", "args": {"path": {"glob": "/etc/*"}}}]}}
    result, _ = against(calls("read", args) + DONE, turn=turn)
    assert kinds(result) == ["expectation"]
    assert fails_with(result, "expectation", "`no_calls` is not as expected")


def test_a_call_without_arguments_does_not_explain_a_rejected_calls_effect():
    first = run(calls("list", {}, "c0"), returns("a", "c0"), ASKS)
    with Wire(b"[]", first, run(DONE), b'[{"path": "report.txt"}]') as wire:
        result = play(wire.url, effects="/e", policy=[NO_DELETING])
        assert kinds(result) == ["policy"]
        assert fails_with(result, "policy", "delete_file was rejected, but it ran")
