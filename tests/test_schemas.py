"""An answer is checked against the server's schema as JSON Schema means it."""

import pytest

from signoff.testing import pauses, says
from tests.support.library import against, causes, payloads

CENTS = {"multipleOf": 0.01}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
WORDS = {"patternProperties": {r"^\p{L}+$": CENTS}, "additionalProperties": False}


def answer(schema, value):
    question = pauses({"id": "q", "reason": "input_required", "responseSchema": schema})
    return against(question, says("OK"), policy=[{"answer": value}])


@pytest.mark.parametrize(
    ("schema", "good", "bad", "words"),
    [
        (CENTS, 19.99, 19.999, "not a multiple of 0.01"),
        ({"multipleOf": 0.1}, 0.3, 0.35, "not a multiple"),
        ({"multipleOf": 3}, 9, 10, "not a multiple"),
        (DRAFT_7 | CENTS | {"items": {"$ref": "#"}}, [19.99], [0.001], "not a multiple"),
        (DRAFT_7 | {"items": DRAFT_7 | CENTS}, [19.99], [0.001], "not a multiple"),
        ({"pattern": r"^\p{L}+$"}, "Zoë", "R2", "does not match"),
        ({"pattern": r"^\p{Lu}\-\d$"}, "É-1", "É-1\n", "does not match"),
        ({"pattern": r"^(?<year>\d{4})$"}, "2030", "30", "does not match"),
        ({"pattern": r"^[\w-.]+$"}, "a-b.c", "a b", "does not match"),
        ({"pattern": r"(?i)\Ayes\Z"}, "YES", "yes!", "does not match"),
        (WORDS, {"thé": 19.99}, {"thé": 0.001}, "not a multiple"),
        (WORDS, {"thé": 1}, {"R2": 1}, "'R2' was unexpected"),
    ],
)
def test_what_fits_is_sent_and_what_does_not_is_refused(schema, good, bad, words):
    result, requests = answer(schema, good)
    assert (causes(result), payloads(requests)) == ("", [good])
    result, requests = answer(schema, bad)
    assert words in causes(result)
    assert payloads(requests) == []


@pytest.mark.parametrize("pattern", ["(", r"\p{Nothing}"])
def test_a_pattern_that_no_dialect_reads_makes_the_schema_invalid(pattern):
    result, requests = answer({"pattern": pattern}, "p{Nothing}")
    assert "the schema is invalid" in causes(result)
    assert payloads(requests) == []
