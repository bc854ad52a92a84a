"""Mastra, from what its real server sent."""

import pytest

from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, fails_with, payloads, results_in

CANCEL = {"do": "cancel"}
EDIT = APPROVE | {"edit": {"path": "edited.txt"}}


def test_a_call_that_was_not_streamed_is_taken_from_the_metadata():
    rule = {"tool": "delete_file", "args": {"path": "report.txt"}} | APPROVE
    expect = {"calls": [{"tool": "delete_file", "result": {"contains": "Deleted"}}]}
    result, requests = captured("mastra", rule, turn={"expect": expect})
    assert (result.passed, result.warnings) == (True, []), result.explanation
    assert payloads(requests) == [{"approved": True}]


def test_a_pause_that_describes_no_call_is_not_answered():
    result, requests = captured("mastra", APPROVE, change=lambda t: t.replace('"args"', '"other"'))
    assert fails_with(result, "protocol", "which was never made")
    assert len(requests) == 1


@pytest.mark.parametrize("name", ["mastra", "mastra_suspend"])
def test_an_edit_is_refused_before_sending(name):
    result, requests = captured(name, EDIT)
    assert fails_with(result, "policy", "runs the original arguments")
    assert len(requests) == 1


def test_a_reason_is_reported_as_dropped_although_the_schema_offers_one():
    result, requests = captured("mastra", REJECT | {"reason": "keep"})
    assert payloads(requests) == [{"approved": False}]
    assert "was not sent: Mastra's adapter drops it" in result.warnings[0]


def test_a_suspended_call_is_matched_by_its_payload():
    rule = {"tool": "delete_file", "value": {"message": "Delete report.txt?"}} | REJECT
    result, requests = captured("mastra_suspend", rule)
    assert result.passed, result.explanation
    assert payloads(requests) == [{"approved": False}]


def test_a_suspend_whose_schema_has_no_yes_takes_an_answer():
    result, requests = captured("mastra_ask", {"answer": {"colour": "green"}})
    assert (result.passed, payloads(requests)) == (True, [{"colour": "green"}])
    result, requests = captured("mastra_ask", APPROVE)
    assert fails_with(result, "policy", "Give a rule an `answer`")
    assert len(requests) == 1


def test_a_suspended_call_is_not_cancelled_while_another_waits_behind_it():
    _, [_, alone] = captured("mastra_suspend", CANCEL)
    assert alone["resume"][0]["status"] == "cancelled"
    result, requests = captured("mastra_suspend_two", CANCEL)
    assert fails_with(result, "policy", "Reject it instead")
    assert len(requests) == 1


def test_a_client_result_follows_the_approval_with_its_call_in_the_last_assistant_message():
    result, [_, approval, last] = captured("mastra_mixed", APPROVE)
    assert result.passed, result.explanation
    assert (results_in(approval), "resume" in last) == ({}, False)
    assert [m["role"] for m in last["messages"]] == ["user", "assistant", "tool", "tool"]
    holder = last["messages"][1]
    assert holder["id"] == approval["messages"][1]["id"]
    assert [call["id"] for call in holder["toolCalls"]] == list(results_in(last))
