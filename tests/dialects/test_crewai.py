"""What CrewAI puts under review, and options in the author's own words."""

import pytest

from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, fails_with, payloads

BOTH = [{"path": "a.txt"}, {"path": "b.txt"}]


def with_options(*options):
    listed = ", ".join(f'"{option}"' for option in options)
    return lambda text: text.replace('"approved", "rejected"', listed)


def test_a_rule_matches_what_is_under_review():
    result, requests = captured("crewai", {"value": BOTH} | APPROVE)
    assert (result.passed, payloads(requests)) == (True, ["approved"])


def test_a_rule_for_part_of_a_batch_does_not_approve_all_of_it():
    result, requests = captured("crewai", {"value": BOTH[:1]} | APPROVE)
    assert (result.passed, payloads(requests)) == (False, [])


@pytest.mark.parametrize(("rule", "sent"), [(APPROVE, "Yes"), (REJECT, "No")])
def test_yes_and_no_are_known_by_their_words_and_not_their_place(rule, sent):
    _, requests = captured("crewai", rule, change=with_options("No", "Revise", "Yes"))
    assert payloads(requests) == [sent]


@pytest.mark.parametrize(
    "options", [("ship", "hold"), ("approved", "hold"), ("yes", "accept", "no")]
)
def test_options_that_leave_doubt_are_not_guessed_at(options):
    result, requests = captured("crewai", REJECT, change=with_options(*options))
    assert payloads(requests) == []
    assert fails_with(result, "policy", "Give the rule an `answer`")
    assert "cancel" not in result.problems[0].message


@pytest.mark.parametrize(("rule", "sent"), [(REJECT, "hold"), ({"answer": "revise"}, "revise")])
def test_the_authors_words_can_be_declared_or_given_as_the_answer(rule, sent):
    change, words = with_options("ship", "hold", "revise"), {"approve": "ship", "reject": "hold"}
    assert payloads(captured("crewai", rule, change=change, dialect=words)[1]) == [sent]


def test_empty_feedback_is_not_sent_since_it_picks_the_first_option():
    result, requests = captured("crewai", {"answer": ""})
    assert payloads(requests) == []
    assert fails_with(result, "policy", "CrewAI would choose an option itself")
