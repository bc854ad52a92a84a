"""A call that the server reports again: the same one going on, or one that needs its own yes."""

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
    call_message,
    causes,
    fails_with,
    payloads,
    results_in,
    snapshot,
)
from tests.support.wire import run

OK = says("OK")
REPORT, PROD = {"path": "report.txt"}, {"path": "prod.db"}
WHERE = [{"name": "where", "result": "Paris"}]
NO_RESULT = "was allowed, but the turn ended without its result"
THEN_NO_CALLS = [{"say": "1"}, {"say": "2", "expect": {"no_calls": True}}]
CANCELLED = [{"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}]


def tool_message(content, call_id="call-1"):
    return {"id": f"listed-{call_id}", "role": "tool", "toolCallId": call_id, "content": content}


def review(args):
    """LangChain's pause, which describes its call and gives no id."""
    action = {"name": "delete_file", "args": args}
    return bare_pause({"action_requests": [action], "review_configs": []}, "review")


@pytest.mark.parametrize("other", [calls("shred", REPORT), calls("delete_file", '{"path": ')])
def test_another_tool_or_unreadable_arguments_are_not_the_approved_call(other):
    result, _ = against(ASKS, other + DONE, auto="approve")
    assert fails_with(result, "unanswered", f"delete_file (call-1) {NO_RESULT}"), causes(result)


def test_two_unreadable_calls_are_not_the_same_call():
    first, second = calls("rm", "{a") + pauses(approval()), calls("rm", "{b") + DONE
    result, _ = against(first, second, policy=[{"tool": "rm"} | REJECT])
    assert fails_with(result, "policy", "rm {b"), causes(result)


def test_a_finished_call_that_comes_back_with_more_arguments_is_another_call():
    again = calls("delete_file", REPORT | {"force": True}) + returns("Deleted again")
    result, _ = against(ASKS, DONE + again, auto="approve")
    assert fails_with(result, "policy", "and then ran again without a pause"), causes(result)


def test_an_answer_may_fill_in_the_arguments_of_its_call():
    first = says("I need user input.") + calls("delete_file", {"path": None})
    result, _ = against(first, DELETE + DONE, dialect="agno", policy=[{"answer": REPORT}])
    assert causes(result) == ""


def test_an_edited_call_may_be_streamed_again_as_proposed_with_its_defaults():
    echo = calls("delete_file", REPORT | {"force": False})
    assert causes(against(ASKS, echo + DONE, policy=[APPROVE | {"edit": PROD}])[0]) == ""


@pytest.mark.parametrize(
    "events",
    [
        DELETE + snapshot(call_message("delete_file", PROD)),
        snapshot(call_message("delete_file", REPORT)) + calls("delete_file", PROD),
    ],
    ids=["listed last", "streamed last"],
)
def test_a_ui_action_is_decided_on_the_servers_last_word(events):
    tools = [{"name": "delete_file", "result": "Deleted", "confirm": True}]
    rules = [{"args": PROD} | REJECT, APPROVE]
    result, [_, second] = against(events, OK, client_tools=tools, policy=rules)
    assert (causes(result), results_in(second)) == ("", {"call-1": "The user rejected this call."})


def test_a_pause_that_states_other_arguments_than_were_streamed_is_about_its_own():
    turn = {"expect": {"calls": [{"tool": "delete_file", "args": PROD}]}}
    result, _ = against(DELETE + review(PROD), DONE, auto="approve", turn=turn)
    assert causes(result) == ""


def test_a_second_pause_with_other_arguments_is_about_another_call():
    changed = pauses(approval(metadata={"strandsName": "gate", "tool_input": PROD}))
    result, _ = against(ASKS, changed, DONE, auto="approve")
    assert fails_with(result, "unanswered", NO_RESULT), causes(result)


def test_a_second_yes_to_the_same_call_needs_only_one_result():
    result, requests = against(ASKS, pauses(approval(message="Really?")), DONE, auto="approve")
    assert (causes(result), len(payloads(requests))) == ("", 2)


def test_a_yes_after_a_no_to_the_same_call_needs_its_result():
    rules = [{"message": "Really?"} | APPROVE, REJECT]
    result, _ = against(ASKS, pauses(approval(message="Really?")), OK, policy=rules)
    assert fails_with(result, "unanswered", NO_RESULT), causes(result)


def test_a_pause_about_a_ui_action_that_has_run_gets_its_result_and_a_warning():
    keys = {"client_tools": WHERE, "policy": [{"message": "Sure?"} | REJECT]}
    result, requests = against(calls("where", {}), pauses(approval(message="Sure?")), OK, **keys)
    assert (causes(result), results_in(requests[2])) == ("", {"call-1": "Paris"})
    assert result.warnings == ["where had run before the no, so the agent is sent its real result"]


def test_a_call_that_only_a_pause_described_is_allowed_only_as_described():
    ran = calls("delete_file", PROD) + DONE
    assert causes(against(review(PROD), ran, auto="approve")[0]) == ""
    assert fails_with(against(review(REPORT), ran, auto="approve")[0], "unanswered", NO_RESULT)
    refused, _ = against(review(PROD), ran, auto="reject")
    assert fails_with(refused, "policy", "was rejected once, and then ran again"), causes(refused)


def test_a_call_that_only_a_snapshot_lists_is_seen():
    listed = snapshot(call_message("delete_file", REPORT), tool_message("Deleted"))
    result, _ = against(listed + OK, policy=[{"tool": "delete_file"} | REJECT])
    assert fails_with(result, "policy", "its gate is gone"), causes(result)


def test_an_earlier_turns_call_in_a_snapshot_is_no_new_call():
    listed = snapshot(call_message("delete_file", REPORT), tool_message("Deleted"))
    assert causes(against(DELETE + DONE, listed + OK, turns=THEN_NO_CALLS)[0]) == ""


def test_an_earlier_calls_result_in_a_snapshot_does_not_finish_a_new_call_under_its_id():
    new = call_message("delete_file", PROD) | {"id": "new"}
    listed = snapshot(call_message("delete_file", REPORT), tool_message("Deleted"), new)
    second = calls("delete_file", PROD) + listed
    result, _ = against(DELETE + DONE, second, turns=[{"say": "1"}, {"say": "2"}])
    assert fails_with(result, "unanswered", "left hanging"), causes(result)


def test_our_own_answer_in_a_snapshot_is_not_the_tools_result():
    listed = snapshot(call_message("delete_file", REPORT), tool_message('{"accepted":true}'))
    result, _ = against(DELETE, listed + OK, dialect="agno", auto="approve")
    assert fails_with(result, "unanswered", "may not have understood the answer"), causes(result)


def test_a_snapshot_does_not_replace_a_streamed_result():
    listed = snapshot(call_message("delete_file", REPORT), tool_message("Shortened"))
    result, _ = against(DELETE + DONE + listed)
    assert result.turns[0].transcript[0].result == "Deleted"


def test_a_server_does_not_replace_a_ui_actions_result():
    result, _ = against(calls("where", {}), returns("Rome") + OK, client_tools=WHERE)
    assert result.turns[0].transcript[0].result == "Paris"


def test_a_dropped_call_that_runs_in_a_later_turn_is_a_call_of_that_turn():
    runs = calls("ls", {}, "ls") + ASKS, CANCELLED, returns("a.txt", "ls") + OK
    result, _ = against(*runs, policy=[{"do": "cancel"}], turns=THEN_NO_CALLS)
    assert fails_with(result, "expectation", '"tool":"ls"'), causes(result)


@pytest.mark.parametrize(
    ("replayed", "is_new"),
    [
        (DELETE + DONE, False),
        (calls("delete_file", PROD) + DONE, True),
        (DELETE + returns("Deleted again"), True),
    ],
)
def test_a_replayed_run_hides_only_the_calls_that_it_repeats(replayed, is_new):
    result, _ = against(DELETE + DONE, run(replayed) + run(OK), turns=THEN_NO_CALLS)
    assert fails_with(result, "expectation", '"tool":"delete_file"') == is_new, causes(result)


def test_another_ui_action_may_use_an_earlier_ones_id():
    tools = [*WHERE, {"name": "when", "result": "Noon"}]
    result, requests = against(calls("where", {}), calls("when", {}), OK, client_tools=tools)
    assert (causes(result), results_in(requests[2])) == ("", {"call-1": "Noon"})


def test_an_argument_added_after_the_yes_fails_if_a_rule_cannot_judge_it():
    echo = calls("delete_file", REPORT | {"backup": "/tmp/../etc/passwd"})
    rules = [{"args": {"backup": {"glob": "/etc/*"}}} | REJECT, APPROVE]
    result, requests = against(ASKS, echo + DONE, policy=rules)
    assert payloads(requests) == [{"approved": True}]
    assert fails_with(result, "policy", "this rule cannot be evaluated"), causes(result)


def test_a_later_turns_result_under_a_ui_actions_id_is_a_call_unless_it_is_our_own():
    runs, keys = (calls("where", {}), OK), {"client_tools": WHERE, "turns": THEN_NO_CALLS}
    assert causes(against(*runs, returns("Paris") + OK, **keys)[0]) == ""
    result, _ = against(*runs, returns("Rome") + OK, **keys)
    assert fails_with(result, "expectation", '"tool":"where"'), causes(result)
