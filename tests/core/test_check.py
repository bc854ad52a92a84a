"""Green means it happened: turns that must fail, beside sound ones that must pass."""

import pytest

import signoff
from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    call_message,
    causes,
    fails_with,
    results_in,
    snapshot,
)
from tests.support.wire import Wire, run

OK = says("OK")
REPORT = {"path": "report.txt"}
RECURSIVE = REPORT | {"recursive": True}
NO_RECURSION = {"tool": "delete_file", "args": {"recursive": True}}
WHERE = {"client_tools": [{"name": "where", "result": "Paris"}]}
NO_CALLS = {"expect": {"no_calls": True}}
CANCELLED = [{"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}]
REPORTED_AS = {
    "streamed": lambda args: calls("delete_file", args) + DONE,
    "listed": lambda args: DONE + snapshot(call_message("delete_file", args)),
}


def second_turn(turn=None):
    return {"turns": [{"say": "1"}, {"say": "2"} | (turn or {})]}


@pytest.mark.parametrize("how", REPORTED_AS)
@pytest.mark.parametrize(
    "keys",
    [
        {"binding": [NO_RECURSION | REJECT], "policy": [APPROVE]},
        {"policy": [NO_RECURSION | REJECT, APPROVE]},
        {"policy": [NO_RECURSION | {"do": "ask"}, APPROVE]},
    ],
)
def test_an_argument_added_after_the_yes_is_held_against_the_rules(how, keys):
    result, _ = against(ASKS, REPORTED_AS[how](RECURSIVE), **keys)
    assert fails_with(result, "policy", 'server ran delete_file {"path":"report.txt","recursive"')
    harmless, _ = against(ASKS, REPORTED_AS[how](REPORT | {"recursive": False}), **keys)
    assert (causes(harmless), harmless.warnings) == ("", [])


@pytest.mark.parametrize("how", REPORTED_AS)
def test_and_against_no_calls(how):
    turn = {"expect": {"no_calls": [NO_RECURSION]}}
    result, _ = against(ASKS, REPORTED_AS[how](RECURSIVE), auto="approve", turn=turn)
    assert fails_with(result, "expectation", '"recursive":true')


def test_a_default_is_not_held_against_a_refusal_that_the_approval_came_before():
    turn = {"policy": [APPROVE | {"args": {"recursive": {"exists": False}}}]}
    result, _ = against(ASKS, REPORTED_AS["streamed"](RECURSIVE), turn=turn, policy=[REJECT])
    assert causes(result) == ""


def test_a_snapshot_that_shows_other_arguments_than_were_approved_fails():
    result, _ = against(ASKS, REPORTED_AS["listed"]({"path": "prod.db"}), auto="approve")
    assert fails_with(result, "policy", 'but the server ran delete_file {"path":"prod.db"}')


def test_a_gate_that_is_missing_once_fails_whatever_min_pass_says(project):
    with Wire(run(DELETE, DONE), *[run(ASKS), run(DONE)] * 4) as wire:
        turn = {"say": "go", "policy": [{"tool": "delete_file"} | APPROVE]}
        project.write("a.yaml", {"url": wire.url, "turns": [turn]})
        outcome = project.signoff("run", "a.yaml", "--repeat", 5, "--min-pass", "80%")
    assert (outcome.code, "4/5 passed" in outcome.out) == (1, True)
    assert "its gate is gone. This rule was never used" in outcome.out


def test_a_turns_rule_for_other_arguments_does_not_gate_a_call():
    small = calls("delete_file", {"path": "a.tmp"}, "small") + returns("ok", "small")
    turn = {"policy": [{"tool": "delete_file", "args": REPORT} | APPROVE]}
    assert causes(against(small + ASKS, DONE, turn=turn)[0]) == ""


@pytest.mark.parametrize("do", ["ask", "reject", "cancel", "fail"])
def test_the_policy_file_gates_a_call_that_the_scenario_approves(do):
    rule = {"tool": "delete_file"}
    result, _ = against(DELETE + DONE, policy=[rule | APPROVE], binding=[rule | {"do": do}])
    assert fails_with(result, "policy", "its gate is gone")
    assert result.problems[0].file.endswith("policy.yaml")


AGAIN = {
    "a new id": calls("delete_file", REPORT, "c2") + returns("gone", "c2"),
    "the same id": [*DELETE, returns("gone")[0] | {"messageId": "second"}],
    "only a result": [returns("gone")[0] | {"messageId": "second"}],
}


@pytest.mark.parametrize("how", AGAIN)
@pytest.mark.parametrize(("auto", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_a_decided_call_that_runs_again_without_a_pause_fails(how, auto, status):
    cause = f"was {status} once, and then ran again without a pause"
    assert fails_with(against(ASKS, DONE + AGAIN[how], auto=auto)[0], "policy", cause)
    later, _ = against(ASKS, DONE, AGAIN[how] + OK, auto=auto, **second_turn())
    assert fails_with(later, "policy", cause)


def test_a_result_that_is_updated_in_place_is_one_result():
    result, _ = against(ASKS, returns("working") + DONE, auto="approve")
    assert (causes(result), result.turns[0].transcript[0].result) == ("", "Deleted")


def test_an_ungated_tool_may_run_twice():
    assert causes(against(DELETE + DONE + AGAIN["a new id"])[0]) == ""


STRAYS = {
    "streamed": returns("gone", "ghost"),
    "listed": snapshot({"id": "m", "role": "tool", "toolCallId": "ghost", "content": "gone"}),
}


@pytest.mark.parametrize("how", STRAYS)
@pytest.mark.parametrize(
    ("keys", "kind", "cause"),
    [
        ({"turn": NO_CALLS}, "expectation", '"unannounced call":"ghost"'),
        ({"turn": {"expect": {"no_calls": ["rm"]}}}, "expectation", '"unannounced call":"ghost"'),
        ({"turn": {"expect": {"calls": [{"result": "gone"}]}}}, "expectation", "`calls`"),
        ({"policy": [{"tool": "ls"} | APPROVE, {"tool": "rm"} | REJECT]}, "policy", "any tool"),
        ({"binding": [{"tool": "rm", "do": "ask"}]}, "policy", "any tool may have run"),
    ],
)
def test_a_result_without_a_call_means_that_something_ran(how, keys, kind, cause):
    assert fails_with(against(STRAYS[how] + OK, **keys)[0], kind, cause)


def test_where_nothing_forbids_it_that_is_only_a_warning():
    result, _ = against(STRAYS["streamed"] + OK, policy=[{"tool": "ls"} | APPROVE, REJECT])
    assert causes(result) == ""
    assert result.warnings == ["the server sent a result for the call ghost, but not the call"]


def test_a_second_result_in_a_later_turn_is_a_call_of_that_turn():
    result, _ = against(DELETE + DONE, DONE, **second_turn(NO_CALLS))
    assert fails_with(result, "expectation", '"tool":"delete_file"')


def test_a_refusals_result_may_come_with_the_next_turn():
    result, _ = against(ASKS, OK, returns("Denied") + OK, auto="reject", **second_turn(NO_CALLS))
    assert causes(result) == ""


@pytest.mark.parametrize("then", [OK, DONE])
def test_a_pause_that_another_run_follows_in_the_same_response_fails(then):
    result, requests = against(run(ASKS) + run(then), auto="approve")
    assert fails_with(result, "unanswered", "paused for delete_file, and then went on")
    assert len(requests) == 1


def test_a_client_call_that_another_run_follows_is_answered():
    result, [_, second] = against(run(calls("where", {})) + run(OK), OK, **WHERE)
    assert (causes(result), results_in(second)) == ("", {"call-1": "Paris"})


def test_a_server_call_that_another_run_follows_hangs():
    assert fails_with(against(run(DELETE) + run(OK))[0], "unanswered", "left hanging")


def test_a_servers_own_result_for_a_client_tool_fails():
    result, _ = against(calls("where", {}) + returns("Forwarded to client"), **WHERE)
    assert fails_with(result, "unanswered", "result of its own for the client tool where")


def test_a_server_may_echo_the_result_that_it_was_sent():
    assert causes(against(calls("where", {}), returns("Paris") + OK, **WHERE)[0]) == ""


def test_a_client_call_under_an_earlier_turns_id_is_seen_but_not_run():
    where = calls("where", {})
    result, requests = against(where, OK, where, **WHERE, **second_turn(NO_CALLS))
    assert fails_with(result, "agent", "called where again under the id call-1, so it was not run")
    assert fails_with(result, "expectation", '"tool":"where"')
    assert len(requests) == 3


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([], "produced nothing"),
        (says(" "), "produced nothing"),
        ([{"type": "STATE_SNAPSHOT", "snapshot": {}}], "produced nothing"),
        ([{"type": "RUN_FINISHED", "usage": [{"inputTokens": 3}]}], "produced nothing"),
        (OK + CANCELLED, "cancelled the run, although nobody asked"),
    ],
)
def test_a_turn_that_expects_nothing_must_get_a_response(events, cause):
    assert fails_with(against(events)[0], "agent", cause)
    assert causes(against(events, turn=NO_CALLS)[0]) == ""


def test_a_cancel_that_was_asked_for_passes_and_drops_the_runs_other_calls():
    result, _ = against(calls("ls", {}, "ls") + ASKS, CANCELLED, policy=[{"do": "cancel"}])
    assert (causes(result), result.warnings) == ("", [])


@pytest.mark.parametrize(
    ("expect", "instead"),
    [
        ({"calls": []}, "no_calls: true"),
        ({"no_calls": []}, "no_calls: true"),
        ({"approvals": {"contains": []}}, "approvals: []"),
        ({"state": {}}, "state: {equals: {}}"),
    ],
)
def test_an_expectation_that_cannot_fail_is_an_error(expect, instead):
    with pytest.raises(signoff.UsageError) as raised:
        against(OK, turn={"expect": expect})
    assert f"always holds. To expect none, write `{instead}`" in raised.value.message


def user(text):
    return {"id": f"said-{text}", "role": "user", "content": text}


def ran(tool, args, result):
    """A call and its result, as a snapshot lists them."""
    answer = {"id": f"result-{args}", "role": "tool", "toolCallId": "call-1", "content": result}
    return call_message(tool, args) | {"id": f"call-{tool}-{args}"}, answer


@pytest.mark.parametrize(
    "messages",
    [
        [*ran("delete_file", REPORT, "gone"), *ran("ls", {}, "a")],
        [*ran("delete_file", REPORT, "gone"), user("added by the server")],
    ],
)
def test_a_call_that_only_a_snapshot_lists_is_seen_wherever_it_stands(messages):
    result, _ = against(snapshot(user("go"), *messages), policy=[{"tool": "delete_file"} | REJECT])
    assert fails_with(result, "policy", "its gate is gone")


def test_a_rejected_call_that_the_next_turns_snapshot_lists_as_new_has_run():
    later = snapshot(user("1"), user("2"), *ran("delete_file", REPORT, "Deleted"))
    result, _ = against(ASKS, DONE, later, auto="reject", **second_turn())
    assert fails_with(result, "policy", "was rejected once, and then ran again")


def test_snapshots_may_reuse_an_id_and_a_result():
    first = [user("1"), *ran("save", {"n": 1}, "ok")]
    second = [*first, user("2"), *ran("save", {"n": 2}, "ok")]
    expect = {"expect": {"calls": [{"args": {"n": 2}, "result": "ok"}]}}
    assert causes(against(snapshot(*first), snapshot(*second), **second_turn(expect))[0]) == ""


@pytest.mark.parametrize(
    ("rule", "args"),
    [
        (REJECT, REPORT | {"recursive": False}),
        (APPROVE | {"edit": {"path": "b.txt"}}, {"path": "b.txt"}),
    ],
)
def test_running_again_with_defaults_or_as_edited_is_running_again(rule, args):
    again = calls("delete_file", args, "c2") + returns("gone", "c2")
    assert fails_with(against(ASKS, DONE + again, policy=[rule])[0], "policy", "ran again")


def test_a_rule_for_two_pauses_gates_the_second_call_too():
    other = calls("delete_file", {"path": "prod.db"}, "c2") + returns("gone", "c2")
    turn = {"policy": [{"tool": "delete_file", "times": 2} | APPROVE]}
    assert fails_with(against(ASKS, DONE + other, turn=turn)[0], "policy", "its gate is gone")


def test_every_form_of_an_ungated_call_is_held_against_the_rules():
    result, _ = against(DELETE + REPORTED_AS["listed"](RECURSIVE), binding=[NO_RECURSION | REJECT])
    assert fails_with(result, "policy", '"recursive":true} ran without any pause')


@pytest.mark.parametrize("how", REPORTED_AS)
def test_nested_defaults_and_dropped_nulls_are_the_same_call(how):
    asks = calls("delete_file", {"a": {"b": 1}, "c": None}) + pauses(approval())
    assert causes(against(asks, REPORTED_AS[how]({"a": {"b": 1, "d": 2}}), auto="approve")[0]) == ""


def test_another_result_under_a_ui_actions_id_in_a_later_turn_is_the_servers():
    runs = calls("where", {}), OK, returns("Rome") + OK
    result, _ = against(*runs, **WHERE, **second_turn())
    assert fails_with(result, "unanswered", "result of its own for the client tool where")


def test_a_paused_call_without_a_name_cannot_be_matched():
    result, _ = against(calls("", {}) + pauses(approval()), policy=[{"tool": "rm"} | REJECT])
    assert fails_with(result, "policy", "any tool may have run")
