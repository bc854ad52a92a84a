"""LangGraph's expiry and schema, its JavaScript twin, and a signal that only looks like its own."""

import json

import pytest

from signoff.testing import says
from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, against, fails_with, payloads

BOOLEANS = {"approve": True, "reject": False}
EDIT = APPROVE | {"edit": {"path": "edited.txt"}}


def reported_by(way, year="2999"):
    """Changes a capture that reports its pause both ways, and that expires in 2999."""

    def change(text):
        capture = json.loads(text.replace("2999-", f"{year}-"))
        paused = capture["runs"][0]
        if way == "event":
            del paused[-1]["outcome"]
        if way == "outcome":
            paused[:] = [event for event in paused if event["type"] != "CUSTOM"]
        if way == "both, in the outcome only":
            [signal] = [event for event in paused if event["type"] == "CUSTOM"]
            signal["value"] = signal["rawEvent"]["value"] = {"path": "report.txt"}
        return json.dumps(capture)

    return change


every_way = pytest.mark.parametrize(
    "way", ["event", "outcome", "both", "both, in the outcome only"]
)


@every_way
def test_an_expired_interrupt_is_not_approved(way):
    result, requests = captured("langgraph_terms", APPROVE, change=reported_by(way, "2020"))
    assert len(requests) == 1
    assert fails_with(result, "policy", "expired at 2020-01-01")


@pytest.mark.parametrize(
    ("name", "beside", "key"),
    [
        ("langchain", "review_configs", "expires_at"),
        ("langchain_per_call", "tool_call_id", "expires_at"),
        ("langchain_js", "reviewConfigs", "expiresAt"),
    ],
)
def test_nor_is_one_of_the_middleware(name, beside, key):
    def expire(text):
        return text.replace(f'"{beside}":', f'"{key}": "2020-01-01", "{beside}":')

    result, requests = captured(name, APPROVE, change=expire)
    assert len(requests) == 1
    assert fails_with(result, "policy", "expired at 2020-01-01")


@every_way
@pytest.mark.parametrize("keys", [{}, {"dialect": BOOLEANS}])
def test_the_schema_spells_no_unless_a_declaration_fits_it(way, keys):
    result, requests = captured("langgraph_terms", REJECT, change=reported_by(way), **keys)
    assert result.passed, result.explanation
    assert payloads(requests) == [{"approved": False}]


def test_a_declaration_that_fits_the_schema_is_sent():
    no = {"approved": False, "by": "ci"}
    dialect = {"approve": {"approved": True}, "reject": no}
    assert payloads(captured("langgraph_terms", REJECT, dialect=dialect)[1]) == [no]


@every_way
def test_an_answer_outside_the_schema_is_refused(way):
    result, requests = captured("langgraph_terms", {"answer": "no"}, change=reported_by(way))
    assert len(requests) == 1
    assert fails_with(result, "policy", "does not fit the server's responseSchema")


def test_an_edit_outside_the_middlewares_schema_is_refused():
    result, requests = captured("langchain_per_call", APPROVE | {"edit": {"path": 5}})
    assert len(requests) == 1
    assert fails_with(result, "policy", "does not fit the server's responseSchema")


def test_langchain_js_takes_its_edit_in_camel_case():
    result, requests = captured("langchain_js", {"tool": "delete_file"} | EDIT)
    assert result.passed, result.explanation
    action = {"name": "delete_file", "args": {"path": "edited.txt"}}
    assert payloads(requests) == [{"decisions": [{"type": "edit", "editedAction": action}]}]


def test_langchain_js_is_held_to_its_allowed_decisions():
    result, requests = captured("langchain_js", EDIT, change=lambda t: t.replace('"edit", ', ""))
    assert len(requests) == 1
    assert fails_with(result, "policy", "allows only approve, reject")


def test_langchain_js_per_call_is_held_to_its_schemas_branches():
    assert captured("langchain_js_per_call", EDIT)[0].passed
    result, requests = captured(
        "langchain_js_per_call", EDIT, change=lambda t: t.replace('"const": "edit"', '"const": "x"')
    )
    assert len(requests) == 1
    assert fails_with(result, "policy", "allows only approve, reject")


def test_langgraph_js_is_asked_once_and_gets_the_declared_no():
    rule = {"value": {"path": "report.txt"}} | REJECT
    result, requests = captured("langgraph_js", rule, dialect=BOOLEANS)
    assert result.passed, result.explanation
    assert payloads(requests) == [False]


@pytest.mark.parametrize("dialect", ["langgraph", "langchain"])
def test_crewais_signal_is_not_answered_as_langgraphs(dialect):
    value = {"id": "thread", "reason": "crewai:human_feedback", "message": "Delete these files?"}
    signal = {"type": "CUSTOM", "name": "on_interrupt", "value": value}
    result, requests = against([signal], says("OK"), policy=[{"answer": "no"}], dialect=dialect)
    assert len(requests) == 1
    assert fails_with(result, "unanswered", "looks like a pause")
