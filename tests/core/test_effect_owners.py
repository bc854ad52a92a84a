"""Which call an `effects` entry is held against, when more than one could have left it."""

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
)
from tests.support.wire import Wire, run

OK = says("OK")
REPORT, A, B = {"path": "report.txt"}, {"path": "a"}, {"path": "b"}
BOOLEANS = {"approve": True, "reject": False}
A_AND_B = calls("delete_file", A, "a") + calls("delete_file", B, "b")
ASKS_BOTH = A_AND_B + pauses(approval("a"), approval("b"))
BOTH_DONE = returns("ok", "a") + returns("ok", "b")


def leaving(entries, *runs, **keys):
    """Play these runs. The last one leaves the entries."""
    left = list(runs)

    def respond(request):
        if request.json is None:
            return request.reply(json.dumps([] if left else entries).encode())
        return request.reply(run(left.pop(0)))

    with Wire(respond) as wire:
        return play(wire.url, effects="/effects", **keys)


def test_an_approved_call_does_not_explain_the_entry_of_a_rejected_call_to_its_tool():
    rules = [{"args": A} | APPROVE, REJECT]
    result = leaving([{"tool": "delete_file"} | B], ASKS_BOTH, BOTH_DONE, policy=rules)
    assert fails_with(result, "policy", "delete_file was rejected, but it ran"), causes(result)


def test_a_vague_entry_in_a_later_turn_may_be_a_rejected_calls():
    result = leaving(["done"], ASKS, DONE, OK, auto="reject", turns=[{"say": "1"}, {"say": "2"}])
    assert fails_with(result, "policy", "was rejected, and it may have run"), causes(result)


def test_a_second_vague_entry_may_be_the_original_of_an_edited_call():
    result = leaving(["done", "done"], ASKS, DONE, policy=[APPROVE | {"edit": B}])
    assert fails_with(result, "policy", "was edited, and it may have run"), causes(result)


def test_a_ui_action_does_not_explain_a_second_entry():
    first, tools = calls("where", {}, "ui") + ASKS, [{"name": "where"}]
    result = leaving(["done", "done"], first, DONE, client_tools=tools, auto="approve")
    assert fails_with(result, "policy", "approved once, but it ran again"), causes(result)


def test_an_ungated_call_does():
    read = calls("read_file", REPORT, "read") + returns("text", "read")
    assert causes(leaving([REPORT, REPORT], read + ASKS, DONE, auto="approve")) == ""


@pytest.mark.parametrize("vague", ["done", "delete_file"])
def test_a_vague_entry_does_not_take_the_call_that_a_clear_one_needs(vague):
    assert causes(leaving([vague, A], ASKS_BOTH, BOTH_DONE, auto="approve")) == ""


def test_a_yes_that_was_never_sent_explains_no_entry():
    result = leaving([A], ASKS_BOTH, policy=[{"args": A} | APPROVE])
    assert fails_with(result, "policy", "was never answered, but it ran"), causes(result)


def test_a_yes_whose_run_failed_still_explains_its_entry():
    result = leaving([REPORT], ASKS, fails("boom"), auto="approve")
    assert [problem.kind for problem in result.problems] == ["agent"], causes(result)


def test_a_turn_that_failed_is_not_also_blamed_for_a_missing_entry():
    result = leaving([], ASKS, returns("ok") + fails("boom"), auto="approve")
    assert [problem.kind for problem in result.problems] == ["agent"], causes(result)


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (DELETE + pauses(approval(), approval(id="2", message="Sure?")), "rejected, but it ran"),
        (DELETE + bare_pause("Go?") + bare_pause("Sure?"), "which may be about delete_file"),
        (calls("ls", {}, "ls") + DELETE + bare_pause("Sure?"), "which may be about delete_file"),
    ],
)
def test_a_no_is_certain_only_if_its_pause_names_the_call_or_is_alone_with_it(first, cause):
    rules = [{"message": "Sure?"} | REJECT, APPROVE]
    result = leaving([REPORT], first, DONE, policy=rules, dialect=BOOLEANS)
    assert fails_with(result, "policy", cause), causes(result)


def test_a_missing_entry_is_reported_with_its_calls_arguments():
    result = leaving([A], ASKS_BOTH, BOTH_DONE, auto="approve")
    assert fails_with(result, "policy", '{"path":"b"} was approved, but `effects` has no entry')


@pytest.mark.parametrize(
    ("args", "entry"), [({"paths": ["a", "b"]}, "removed b"), ({"amount": 1.5}, "paid 1.5")]
)
def test_an_entry_is_traced_by_an_item_of_a_list_or_by_a_fraction(args, entry):
    result = leaving([entry], calls("t", args) + pauses(approval()), DONE, auto="reject")
    assert fails_with(result, "policy", "t was rejected, but it ran"), causes(result)


def test_a_yes_with_an_answer_to_a_question_is_an_answer_and_needs_no_entry():
    question = calls("ask", {}) + bare_pause("Colour?")
    assert causes(leaving([], question, DONE, policy=[APPROVE | {"answer": "red"}])) == ""
