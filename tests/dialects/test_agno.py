"""Agno's questions and approvals look alike on the wire."""

import json

import pytest

from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, fails_with, results_in

GREEN = {"tool": "ask_colour", "answer": {"colour": "green"}}


def agno(name, *rules):
    """The result, and the answers that were sent."""
    result, requests = captured(name, *rules, dialect="agno")
    return result, [json.loads(each) for each in results_in(requests[-1]).values()]


@pytest.mark.parametrize("name", ["agno_chatty", "agno_ask_first", "agno_ask_last"])
def test_a_question_and_an_approval_each_get_their_own_kind_of_reply(name):
    result, sent = agno(name, GREEN, APPROVE)
    assert result.passed, result.explanation
    assert sent == [{"accepted": True}, {"values": {"colour": "green"}}]


def test_a_call_that_is_known_to_be_a_question_takes_no_verdict():
    result, sent = agno("agno_ask_last", REJECT)
    assert sent == []
    assert fails_with(result, "policy", "cannot reject ask_colour")


def test_a_call_that_is_known_to_be_an_approval_takes_no_answer():
    result, sent = agno("agno_ask_first", {"answer": {"colour": "green"}})
    assert sent == []
    assert fails_with(result, "policy", "cannot answer delete_file")


def test_an_answer_cannot_pass_for_a_yes():
    _, sent = agno("agno_chatty", GREEN, {"answer": {"accepted": True}})
    assert sent[0] == {"values": {"accepted": True}}


def test_a_yes_to_an_unmarked_question_is_explained():
    result, _ = agno("agno_yes_to_a_question", APPROVE)
    assert fails_with(result, "agent", "Give its rule `answer: {FIELD: VALUE}`")


def test_agnos_own_tool_for_choices_is_a_question_whatever_the_model_said():
    choice = {"selections": {"Which colour?": ["green"]}}
    result, sent = agno("agno_choice", {"answer": choice})
    assert (result.passed, sent) == (True, [choice])
    assert agno("agno_choice", APPROVE)[1] == []


def test_an_answer_to_an_unmarked_question_cannot_supply_what_the_policy_file_refuses():
    no_green = [{"tool": "ask_colour", "args": {"colour": "green"}} | REJECT]
    _, requests = captured("agno_chatty", GREEN, APPROVE, dialect="agno", binding=no_green)
    assert "green" not in json.dumps(requests)
