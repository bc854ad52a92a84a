"""How a workflow's requests are shown. test_requests.py has what is sent back."""

from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, payloads


def test_the_real_calls_are_decided_and_request_info_is_not():
    first = {"args": {"path": "a.txt"}} | APPROVE
    result, _ = captured("agent_framework_workflow", first, REJECT)
    assert result.passed, result.explanation
    assert [decision.tool for decision in result.turns[0].approvals] == ["delete_file"] * 2


def test_a_rule_can_match_a_workflows_own_question():
    rule = {"message": "Which colour?", "answer": "green"}
    result, requests = captured("agent_framework_workflow_ask", rule)
    assert (result.passed, payloads(requests)) == (True, ["green"])
