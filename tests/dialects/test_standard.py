"""What is read from a responseSchema, and what is never guessed."""

import pytest

from signoff.testing import approval, pauses
from tests.support.library import DELETE, DONE, REJECT, against, payloads

BOOLEAN = {"type": "boolean"}
CONSTANTS = {"oneOf": [{"const": True}, {"const": False}]}
YES = {"properties": {"approved": {"const": True}}, "required": ["approved"]}
NO = {"properties": {"approved": {"const": False}, "reason": {}}, "required": ["approved"]}


def rejection(schema, **keys):
    interrupt = {k: v for k, v in approval(responseSchema=schema).items() if v is not None}
    return against(DELETE + pauses(interrupt), DONE, policy=[REJECT | {"reason": "no"}], **keys)


@pytest.mark.parametrize(
    ("schema", "payload"),
    [
        (BOOLEAN, False),
        (CONSTANTS, False),
        ({"properties": {"approved": CONSTANTS}}, {"approved": False}),
        ({"oneOf": [YES, NO]}, {"approved": False, "reason": "no"}),
        ({"properties": {"approved": BOOLEAN}}, {"approved": False}),
        ({"properties": {"accepted": BOOLEAN, "reason": {}}}, {"accepted": False, "reason": "no"}),
    ],
)
def test_the_schema_says_how(schema, payload):
    assert payloads(rejection(schema)[1]) == [payload]


@pytest.mark.parametrize(
    "schema",
    [
        None,
        {"type": "string"},
        {"oneOf": [{"const": 1}, {"const": 0}]},
        {"oneOf": [YES]},
        {"oneOf": [YES, NO | {"required": ["approved", "reason"]}]},
        {"properties": {"rejected": BOOLEAN}},
        {"properties": {"approved": {"type": "string"}}},
        {"properties": {"approved": BOOLEAN}, "required": ["approved", "code"]},
    ],
)
def test_otherwise_nothing_is_sent_until_the_scenario_says_how(schema):
    result, requests = rejection(schema)
    assert len(requests) == 1
    assert "dialect: {approve:" in result.problems[0].message
    assert payloads(rejection(schema, dialect={"approve": "go", "reject": "stop"})[1]) == ["stop"]


def test_declaring_the_standard_covers_an_interrupt_without_a_schema():
    assert payloads(rejection(None, dialect="standard")[1]) == [{"approved": False}]


def test_a_cancel_is_a_guess_on_a_kind_of_pause_that_no_dialect_knows():
    asks = pauses({"id": "i", "reason": "acme:review", "responseSchema": {"type": "string"}})
    for rule in ({"do": "cancel"}, REJECT):
        result, requests = against(asks, DONE, policy=[rule])
        assert (result.passed, len(requests)) == (False, 1)
        assert "do: cancel" not in result.problems[0].message
    _, requests = against(asks, DONE, policy=[{"do": "cancel"}], dialect="standard")
    assert requests[1]["resume"] == [{"interruptId": "i", "status": "cancelled"}]
