"""Which calls a gate covers, and which rules reach it."""

import pytest

from signoff.testing import approval, calls, fails, pauses, returns, says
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
    payloads,
    results_in,
)

OK = says("OK")
BOOLEANS = {"dialect": {"approve": True, "reject": False}}
WHERE = {"client_tools": [{"name": "where", "result": "Paris"}]}
REFUSED = "The user rejected this call."
DELETING = {"tool": "delete_file"}
SECRET = {"path": "secret"}
QUESTION = {"id": "q", "reason": "input_required", "message": "Account?"}
SURE = {"id": "sure", "reason": "confirm", "message": "Sure?"}


@pytest.mark.parametrize(
    "runs",
    [
        [OK + pauses(SURE), OK],
        [DELETE + DONE + pauses(SURE), OK],
        [DELETE + pauses(approval(), SURE), DONE],
        [ASKS, pauses(SURE), OK],
    ],
    ids=["no call", "finished", "has its own pause", "refused by its own pause"],
)
def test_a_tool_rule_passes_over_a_pause_that_can_be_about_no_call(runs):
    rules = [{"tool": "shell"} | REJECT, DELETING | {"args": SECRET} | APPROVE]
    rules += [{"message": "Sure?"} | APPROVE, REJECT]
    result, requests = against(*runs, policy=rules, **BOOLEANS)
    assert (causes(result), payloads(requests)[-1]) == ("", True)


def test_a_later_pause_may_be_about_a_call_that_was_allowed():
    turn = {"policy": [APPROVE]}
    result, _ = against(ASKS, pauses(SURE), turn=turn, policy=[DELETING | APPROVE], **BOOLEANS)
    assert fails_with(result, "policy", "may or may not be about this tool"), causes(result)


@pytest.mark.parametrize(
    "other",
    [calls("ls", {}, "c2"), calls("where", {"city": "Paris"}, "c2")],
    ids=["has no arguments", "is a UI action"],
)
def test_only_a_server_calls_arguments_turn_a_no_away_from_a_ui_action(other):
    tools = {"client_tools": [*WHERE["client_tools"], {"name": "when", "result": "Noon"}]}
    first = calls("when", {}, "ui") + other + bare_pause("Share Paris?")
    _, requests = against(first, OK, OK, policy=[REJECT], **tools, **BOOLEANS)
    assert results_in(requests[-1])["ui"] == REFUSED


def test_a_pause_that_quotes_one_call_may_hold_another_that_nothing_quotes():
    first = DELETE + calls("mail", {"to": "bob"}, "c2") + bare_pause("Delete report.txt?")
    result, _ = against(first, DONE, auto="approve", **BOOLEANS)
    assert fails_with(result, "unanswered", "mail (c2) was allowed"), causes(result)


def test_of_two_yeses_to_a_ui_action_the_one_with_an_edit_says_what_runs(project):
    plugin = project.write("echo.py", """
        import signoff
        @signoff.ui_action(confirm=True)
        def echo(text: str) -> str:
            return text
        def signoff_actions():
            return [echo]
    """)  # fmt: skip
    first = calls("echo", {"text": "a"}) + pauses(
        approval(message="1"), approval(id="2", message="2")
    )
    for edited in "12":
        rules = [{"message": edited, "edit": {"text": "b"}} | APPROVE, APPROVE]
        _, [_, second] = against(first, OK, plugins=[str(plugin)], policy=rules)
        assert results_in(second) == {"call-1": "b"}


def test_an_edit_keeps_the_arguments_that_it_does_not_name():
    _, requests = against(ASKS, DONE, policy=[APPROVE | {"edit": {"force": False}}])
    assert payloads(requests)[0]["editedArgs"] == {"path": "report.txt", "force": False}


def test_the_policy_file_sees_an_answer_as_a_change_to_a_pauses_value():
    binding = [{"value": SECRET | {"op": "rm"}} | REJECT]
    pause = bare_pause({"op": "rm", "path": "notes"})
    for answer, sent in [(SECRET, False), ({"path": "b"}, {"path": "b"})]:
        _, requests = against(pause, OK, binding=binding, policy=[{"answer": answer}], **BOOLEANS)
        assert payloads(requests) == [sent]


def test_the_policy_file_sees_an_answer_together_with_the_calls_other_arguments():
    first = calls("rm", {"force": True}) + pauses(SURE | {"toolCallId": "call-1"})
    binding = [{"args": SECRET | {"force": True}} | REJECT]
    rules = [APPROVE | {"answer": SECRET}]
    assert payloads(against(first, DONE, binding=binding, policy=rules, **BOOLEANS)[1]) == [False]


def test_the_policy_file_sees_an_edit_in_the_frameworks_value():
    review = {"type": "tool_approval", "tool_call_id": "call-1", "name": "delete_file"}
    first = DELETE + bare_pause(review | {"args": {"path": "report.txt"}}, "i")
    binding = [{"value": {"name": "delete_file", "args": SECRET}} | REJECT]
    _, requests = against(first, DONE, binding=binding, policy=[APPROVE | {"edit": SECRET}])
    assert payloads(requests) == [{"type": "reject"}]


def test_a_turns_refusal_still_demands_a_pause_once_it_is_used():
    other = calls("delete_file", SECRET, "c2") + returns("gone", "c2")
    result, _ = against(ASKS, DONE + other, turn={"policy": [DELETING | REJECT]})
    assert fails_with(result, "policy", "This rule could not stop it"), causes(result)


def test_a_turns_approval_with_uses_left_excuses_a_call_without_a_pause():
    other = calls("delete_file", SECRET, "c2") + returns("gone", "c2")
    turn = {"policy": [DELETING | APPROVE | {"times": "any"}]}
    assert causes(against(ASKS, DONE + other, turn=turn, policy=[DELETING | REJECT])[0]) == ""


def test_a_missing_gate_is_reported_once_against_the_rule_that_waited_for_it():
    result, _ = against(DELETE + DONE, turn={"policy": [DELETING | APPROVE]})
    [problem] = result.problems
    assert "its gate is gone. This rule was never used" in problem.message


def test_a_call_that_runs_after_its_question_was_declined_ran_without_a_gate():
    rules = [{"message": "Account?", "do": "cancel"}, DELETING | REJECT]
    assert causes(against(DELETE + pauses(QUESTION), OK, policy=rules)[0]) == ""
    result, _ = against(DELETE + pauses(QUESTION), DONE, policy=rules)
    assert fails_with(result, "policy", "its gate is gone"), causes(result)


def test_a_no_to_a_pause_that_names_no_call_needs_no_result():
    assert causes(against(DELETE + bare_pause("Go?"), OK, auto="reject", **BOOLEANS)[0]) == ""


def test_a_no_after_a_yes_refuses_the_call():
    rules = [{"message": "Really?"} | REJECT, APPROVE]
    assert causes(against(ASKS, pauses(approval(message="Really?")), OK, policy=rules)[0]) == ""


def test_another_value_under_the_same_id_is_another_question():
    runs = bare_pause({"step": 1}, "i"), bare_pause({"step": 2}, "i"), OK
    result, requests = against(*runs, auto="approve", **BOOLEANS)
    assert (causes(result), payloads(requests)) == ("", [True, True])


@pytest.mark.parametrize(
    ("events", "expect", "cause"),
    [
        (fails("boom"), {}, "boom"),
        (DELETE, {}, "left hanging"),
        (pauses(SURE), {"expect": {"error": "boom"}}, "nobody answered"),
    ],
)
def test_an_unused_rule_does_not_bury_why_the_turn_broke(events, expect, cause):
    result, _ = against(events, turn={"policy": [{"message": "Go?"} | APPROVE]} | expect)
    assert cause in causes(result)
    assert "never used" not in causes(result)


def test_an_expected_error_does_not_excuse_a_pause_that_never_came():
    turn = {"policy": [APPROVE], "expect": {"error": "boom"}}
    result, _ = against(fails("boom"), turn=turn)
    assert fails_with(result, "expectation", "the pause that it is for did not come")


def test_a_ui_action_that_the_server_asks_about_does_not_run_unasked():
    first = calls("where", {}) + pauses(QUESTION | {"toolCallId": "call-1"})
    result, requests = against(first, policy=[{"message": "Account?", "answer": "main"}], **WHERE)
    assert fails_with(result, "unanswered", "nobody answered where"), causes(result)
    assert len(requests) == 1


def test_only_the_ui_actions_that_the_run_waits_for_are_run():
    waits = [{"type": "RUN_FINISHED", "outcome": {"type": "success", "pendingToolCallIds": ["b"]}}]
    _, requests = against(calls("where", {}, "a") + calls("where", {}, "b") + waits, OK, **WHERE)
    assert results_in(requests[1]) == {"b": "Paris"}


@pytest.mark.parametrize(
    ("block", "gives", "kind", "cause"),
    [
        ("InputRequest", "Decision('approved')", "unanswered", "nobody answered delete_file"),
        ("Approval", "True", "plugin", "must return a Decision, or None"),
    ],
)
def test_a_decider_approves_only_its_kind_of_block_and_only_with_a_decision(
    project, block, gives, kind, cause
):
    plugin = project.write("decider.py", f"""
        from signoff import Decision, {block}
        def decide(block: {block}):
            return {gives}
        def signoff_deciders():
            return [decide]
    """)  # fmt: skip
    result, requests = against(ASKS, DONE, plugins=[str(plugin)])
    assert fails_with(result, kind, cause), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize(("auto", "is_gated"), [("reject", True), ("approve", False)])
def test_a_no_to_one_of_several_calls_gates_them_all_but_a_yes_does_not(auto, is_gated):
    first = DELETE + calls("ls", {}, "ls") + bare_pause("Go?")
    again = calls("ls", {}, "again") + returns("a.txt", "again")
    result, _ = against(first, DONE + returns("a.txt", "ls") + again, auto=auto, **BOOLEANS)
    assert fails_with(result, "policy", "ran again without a pause") == is_gated, causes(result)
    assert result.passed != is_gated
