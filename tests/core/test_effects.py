"""What an `effects` list proves when the scenario asks for nothing else."""

import json

import pytest

from signoff.testing import approval, calls, fails, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    bare_pause,
    causes,
    fails_with,
    play,
    with_effects,
)
from tests.support.wire import Wire, run

REPORT = {"path": "report.txt"}
READ = calls("read_file", REPORT, "read") + returns("text", "read")
BOOLEANS = {"approve": True, "reject": False}
OK = says("OK")
A_AND_B = calls("delete_file", {"path": "a"}, "a") + calls("delete_file", {"path": "b"}, "b")
BOTH_DONE = returns("ok", "a") + returns("ok", "b")


def asks(tool, args):
    return calls(tool, args) + pauses(approval())


@pytest.mark.parametrize(
    ("first", "entry", "cause"),
    [
        (ASKS, REPORT, "delete_file was rejected, but it ran"),
        (ASKS, "Deleted /srv/REPORT.txt.", "but it ran"),
        (asks("delete_file", {"path": "./report.txt"}), {"path": "/srv/report.txt"}, "but it ran"),
        (asks("delete_file", REPORT | {"force": True}), REPORT, "but it ran"),
        (asks("refund", {"amount": 50.0}), "refunded 50", "but it ran"),
        (asks("wipe", {}), {"tool": "wipe"}, "but it ran"),
        (asks("wipe", {}), {"wipe": 1}, "but it ran"),
        (READ + ASKS, {"tool": "delete_file"} | REPORT, "but it ran"),
        (READ + ASKS, REPORT, "may have run"),
        (
            calls("status", {}, "s") + returns("ok", "s") + ASKS,
            REPORT | {"status": 1},
            "but it ran",
        ),
        (asks("wipe", {}), "done", "may have run"),
        (ASKS, {"inode": 7}, "may have run"),
        (
            calls("list", {"all": True}, "l") + returns("x", "l") + asks("wipe", {}),
            {"wiped": True},
            "may have run",
        ),
        (DELETE + bare_pause("Sure?"), REPORT, "but it ran"),
    ],
)
def test_a_rejected_call_that_ran_or_may_have_fails(first, entry, cause):
    result = with_effects(first, (DONE, [entry]), policy=[REJECT], dialect=BOOLEANS)
    assert fails_with(result, "policy", cause), causes(result)


@pytest.mark.parametrize(
    ("first", "entry"),
    [
        (READ + ASKS, {"tool": "read_file"} | REPORT),
        (calls("log", {"line": "hi"}, "l") + returns("x", "l") + ASKS, "logged hi"),
        (calls("read", {"path": "my-report.txt"}, "r") + returns("x", "r") + ASKS, "my-report.txt"),
    ],
)
def test_an_entry_that_is_clearly_another_calls_passes(first, entry):
    result = with_effects((first, [entry, entry]), DONE, policy=[REJECT])
    assert (causes(result), result.warnings) == ("", [])


def test_a_rejected_call_that_runs_in_a_later_turn_fails_that_turn():
    turns = [{"say": "1"}, {"say": "2", "expect": {"effects": [REPORT]}}]
    result = with_effects(ASKS, DONE, (OK, [REPORT]), policy=[REJECT], turns=turns)
    assert fails_with(result, "policy", "delete_file was rejected, but it ran")


def test_so_does_one_that_runs_between_two_turns():
    empty, late = b"[]", json.dumps([REPORT]).encode()
    with Wire(empty, run(ASKS), run(DONE), empty, late, run(OK), late) as wire:
        result = play(wire.url, effects="/e", policy=[REJECT], turns=[{"say": "1"}, {"say": "2"}])
    assert fails_with(result, "policy", "but it ran")


def test_even_if_the_next_turn_gets_no_response():
    empty, late = b"[]", json.dumps([REPORT]).encode()
    with Wire(empty, run(ASKS), run(DONE), empty, late, lambda r: r.reply(b"", 500)) as wire:
        result = play(wire.url, effects="/e", policy=[REJECT], turns=[{"say": "1"}, {"say": "2"}])
    assert fails_with(result, "policy", "but it ran")


def test_a_call_that_ran_while_nobody_had_answered_fails():
    result = with_effects((ASKS, [REPORT]))
    assert fails_with(result, "policy", "delete_file was never answered, but it ran")


def test_a_rejected_call_that_ran_is_reported_beside_the_runs_error():
    result = with_effects(ASKS, (fails("boom"), [REPORT]), policy=[REJECT])
    assert fails_with(result, "agent", "boom")
    assert fails_with(result, "policy", "but it ran")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([], "has no entry for it"),
        ([REPORT, REPORT], "approved once, but it ran again"),
        (["ran", "ran"], "approved once, but it ran again"),
    ],
)
def test_an_approved_call_must_leave_exactly_one_entry(entries, cause):
    assert fails_with(with_effects(ASKS, (DONE, entries), auto="approve"), "policy", cause)
    settled = {"expect": {"effects": entries}}
    assert causes(with_effects(ASKS, (DONE, entries), auto="approve", turn=settled)) == ""


@pytest.mark.parametrize("entry", [REPORT, "ran", {"tool": "delete_file"}])
def test_one_entry_for_an_approved_call_passes(entry):
    assert causes(with_effects(READ + ASKS, (DONE, [entry]), auto="approve")) == ""


def test_an_approved_call_that_runs_again_in_the_next_turn_fails():
    turns = [{"say": "1"}, {"say": "2"}]
    result = with_effects(ASKS, (DONE, [REPORT]), (OK, [REPORT]), auto="approve", turns=turns)
    assert fails_with(result, "policy", "approved once in an earlier turn, but it ran again")


def test_a_later_turns_unrelated_entry_is_no_earlier_approvals():
    turns = [{"say": "1"}, {"say": "2"}]
    result = with_effects(ASKS, (DONE, [REPORT]), (OK, ["backup"]), auto="approve", turns=turns)
    assert causes(result) == ""


@pytest.mark.parametrize(("count", "cause"), [(1, ""), (2, "may have run")])
def test_a_call_rejected_and_then_approved_accounts_for_one_entry(count, cause):
    again = returns("No") + calls("delete_file", REPORT, "c2") + pauses(approval("c2"))
    rules = {"policy": [REJECT, APPROVE]}
    result = with_effects(ASKS, again, (returns("ok", "c2"), [REPORT] * count), turn=rules)
    assert result.passed == (not cause)
    assert cause in causes(result)


def test_expecting_the_entries_settles_doubt_but_excuses_no_refused_call():
    turn = {"expect": {"effects": [REPORT]}}
    assert with_effects((READ + ASKS, [REPORT]), DONE, policy=[REJECT], turn=turn).passed
    result = with_effects(ASKS, (DONE, [REPORT]), policy=[REJECT], turn=turn)
    assert fails_with(result, "policy", "but it ran")


@pytest.mark.parametrize(("path", "cause"), [("b.txt", ""), ("report.txt", "edited, but it ran")])
def test_the_original_arguments_of_an_edited_call_must_not_run(path, cause):
    rule = APPROVE | {"edit": {"path": "b.txt"}}
    result = with_effects(ASKS, (DONE, [{"path": path}]), policy=[rule])
    assert result.passed == (not cause)
    assert cause in causes(result)


@pytest.mark.parametrize(("ran", "cause"), [("a", ""), ("b", "but it ran")])
def test_pauses_that_quote_their_calls_are_told_apart(ran, cause):
    first = A_AND_B + bare_pause({"path": "a"}) + bare_pause({"path": "b"})
    rules = [{"value": {"path": "a"}} | APPROVE, REJECT]
    result = with_effects(first, (BOTH_DONE, [{"path": ran}]), policy=rules, dialect=BOOLEANS)
    assert result.passed == (not cause)
    assert cause in causes(result)


def test_pauses_that_do_not_are_doubt_until_the_entries_are_stated():
    runs = A_AND_B + bare_pause("One?") + bare_pause("Two?"), (BOTH_DONE, [{"path": "a"}])
    keys = {"policy": [{"message": "One?"} | APPROVE, REJECT], "dialect": BOOLEANS}
    assert fails_with(with_effects(*runs, **keys), "policy", "which may be about delete_file")
    assert with_effects(*runs, **keys, turn={"expect": {"effects": [{"path": "a"}]}}).passed


def test_a_yes_to_a_pause_that_names_no_call_needs_an_entry_of_just_one_of_them():
    runs = A_AND_B + bare_pause("Go?"), (BOTH_DONE, [{"path": "a"}])
    assert causes(with_effects(*runs, auto="approve", dialect=BOOLEANS)) == ""
    result = with_effects(runs[0], BOTH_DONE, auto="approve", dialect=BOOLEANS)
    assert fails_with(result, "policy", 'the pause "Go?" was approved, but `effects` has no entry')


def test_a_question_and_a_ui_action_need_no_entry():
    question = calls("ask", {}) + bare_pause("Colour?")
    assert causes(with_effects(question, DONE, policy=[{"answer": "red"}])) == ""
    tools = [{"name": "delete_file", "confirm": True}]
    assert causes(with_effects(DELETE, OK, client_tools=tools, auto="approve")) == ""


def test_a_list_that_shrinks_proves_nothing():
    with Wire(b"[1]", run(OK), b"[]") as wire:
        assert fails_with(play(wire.url, effects="/e"), "transport", "list shrank")


def test_an_entry_belongs_to_the_longer_of_two_paths():
    first = calls("rm", {"path": "a.txt"}, "a") + calls("rm", {"path": "prod/a.txt"}, "b")
    runs = first + pauses(approval("a"), approval("b")), (BOTH_DONE, [{"path": "prod/a.txt"}])
    result = with_effects(*runs, policy=[{"args": {"path": "a.txt"}} | APPROVE, REJECT])
    assert fails_with(result, "policy", "rm was rejected, but it ran")


def test_an_approved_call_whose_entry_has_only_other_values_fails():
    result = with_effects(ASKS, (DONE, [{"path": "prod.db"}]), auto="approve")
    assert fails_with(result, "policy", "its entry has other values")
