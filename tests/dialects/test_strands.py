"""A Strands tool's own interrupts: Python wraps the answer, and TypeScript does not."""

import pytest

from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, causes, fails_with, payloads

BOOLEANS = {"approve": True, "reject": False}
AS_RECEIVED = {"approve": {"response": True}, "reject": {"response": False}}
SAFE = "`dialect: {approve: {response: true}, reject: {response: false}}`"


@pytest.mark.parametrize(
    ("dialect", "received"),
    [
        (BOOLEANS, "false"),
        ({"approve": 1, "reject": 0}, "0"),
        ({"approve": "yes", "reject": ""}, '""'),
        ({"approve": True, "reject": {}}, "{}"),
        ({"approve": True, "reject": {"response": False}}, '{"response": false}'),
    ],
)
def test_a_no_that_would_arrive_truthy_is_refused(dialect, received):
    result, requests = captured("strands_tool", REJECT, dialect=dialect)
    assert len(requests) == 1
    assert fails_with(result, "policy", f'hand the tool {{"response": {received}}}')
    assert SAFE in causes(result)


@pytest.mark.parametrize("rules", [[APPROVE], [REJECT], []])
@pytest.mark.parametrize("kind", ["tool_call", "before_tool_call", "middleware_execute_tool"])
def test_only_the_safe_declaration_is_suggested(rules, kind):
    result, requests = captured(
        "strands_tool", *rules, change=lambda text: text.replace("v1:tool_call:", f"v1:{kind}:")
    )
    assert len(requests) == 1
    assert SAFE in causes(result)
    assert "reject: false" not in causes(result)


@pytest.mark.parametrize(
    ("name", "rule", "dialect", "sent"),
    [
        ("strands_tool", REJECT, AS_RECEIVED, False),
        ("strands_tool", APPROVE, AS_RECEIVED, True),
        ("strands_tool", REJECT, {"approve": "go", "reject": "stop"}, "stop"),
        ("strands_tool", {"answer": {"response": False}}, "strands", False),
        ("strands_intervention", REJECT, AS_RECEIVED, False),
        ("strands_ts", REJECT | {"message": "Delete report.txt?"}, BOOLEANS, False),
        ("strands_ts", REJECT, AS_RECEIVED, {"response": False}),
        ("strands_ts", {"answer": False}, "strands", False),
    ],
)
def test_the_tool_receives_what_was_declared(name, rule, dialect, sent):
    result, requests = captured(name, {"tool": "delete_file"} | rule, dialect=dialect)
    assert result.passed, result.explanation
    assert payloads(requests) == [sent]


def test_an_answer_of_false_is_refused_where_it_would_be_wrapped():
    result, requests = captured("strands_tool", {"answer": False})
    assert len(requests) == 1
    assert fails_with(result, "policy", "`answer: {response: false}`")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"id": "tool:', '"id": "v2:tool:'),
        ('"strandsName"', '"reason": "Delete report.txt?", "strandsName"'),
        ('"reason": "Delete report.txt?"', '"reason": "approve_delete"'),
    ],
)
def test_false_is_refused_unless_the_adapter_is_plainly_typescripts(old, new):
    result, requests = captured(
        "strands_ts", REJECT, dialect=BOOLEANS, change=lambda text: text.replace(old, new)
    )
    assert len(requests) == 1
    assert fails_with(result, "policy", "which is truthy")


@pytest.mark.parametrize("name", ["strands_tool", "strands_ts"])
def test_a_cancel_is_refused(name):
    result, requests = captured(name, {"do": "cancel"})
    assert len(requests) == 1
    assert fails_with(result, "policy", "truthy value")
