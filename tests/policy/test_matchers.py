"""Matchers, through a rule that is followed by one that approves everything else."""

import pytest

from signoff.testing import approval, calls, pauses
from tests.support.library import APPROVE, DONE, REJECT, against, kinds, payloads

HIT, MISS, DOUBT = "hit", "miss", "cannot be evaluated"

CASES = [
    ("a", "a", HIT),
    ("a", "b", MISS),
    ({"regex": "a."}, "ba", MISS),
    ("a", "A", DOUBT),
    (1, 1.0, HIT),
    (True, 1, DOUBT),
    (0, False, DOUBT),
    (5, "5", DOUBT),
    (None, None, HIT),
    (None, ..., MISS),
    ("a", ..., MISS),
    ([1, {"gt": 1}], [1, 2], HIT),
    ([1], [1, 2], MISS),
    ({"a": 1}, {"a": 1, "b": 2}, HIT),
    ({"a": 1}, {}, MISS),
    ({"a": 1}, "text", DOUBT),
    ("a", ["a"], DOUBT),
    ({"equals": {"a": 1}}, {"a": 1, "b": 2}, MISS),
    ({"equals": {"gt": 1}}, {"gt": 1}, HIT),
    ({"gt": 1, "other": 2}, {"gt": 1, "other": 2}, HIT),
    ({"contains": "b"}, "abc", HIT),
    ({"contains": {"id": 2}}, [{"id": 1}, {"id": 2}], HIT),
    ({"contains": "1"}, 1, DOUBT),
    ({"regex": "a."}, "ab", HIT),
    ({"regex": "a."}, "abc", DOUBT),
    ({"regex": "a"}, "a\n", DOUBT),
    ({"regex": ".*rm.*"}, "ls\nrm x", HIT),
    ({"glob": "*.tmp"}, "a.tmp", HIT),
    ({"glob": "*.tmp"}, "a.tmp.exe", MISS),
    ({"glob": "*.tmp"}, "a..b.tmp", HIT),
    ({"glob": "tmp/*"}, "tmp/../etc", DOUBT),
    ({"glob": "tmp*"}, "tmp\\..\\etc", DOUBT),
    ({"glob": "*"}, 5, DOUBT),
    ({"in": [1, 2]}, 2, HIT),
    ({"in": [1]}, True, DOUBT),
    ({"not": "a"}, "b", HIT),
    ({"not": "a"}, ..., MISS),
    ({"not": {"gt": 1}}, "a", DOUBT),
    ({"exists": True}, None, HIT),
    ({"exists": False}, ..., HIT),
    ({"exists": True}, ..., MISS),
    ({"gte": 1, "lt": 2}, 1, HIT),
    ({"gt": 1}, 1, MISS),
    ({"lte": 1}, 1, HIT),
    ({"gt": 1}, "5", DOUBT),
    ({"lt": 5}, True, DOUBT),
]


def verdict(args_pattern, args):
    rules = [{"args": args_pattern} | REJECT, APPROVE]
    result, requests = against(calls("t", args) + pauses(approval()), DONE, policy=rules)
    if kinds(result) == ["policy"] and len(requests) == 1:
        assert DOUBT in result.problems[0].message
        return DOUBT
    return MISS if payloads(requests)[0]["approved"] else HIT


@pytest.mark.parametrize(("pattern", "value", "expected"), CASES)
def test_matcher(pattern, value, expected):
    assert verdict({"x": pattern}, {} if value is ... else {"x": value}) == expected


def test_keys_directly_under_args_are_argument_names():
    assert verdict({"glob": "*.py", "in": "src"}, {"glob": "*.py", "in": "src"}) == HIT


@pytest.mark.parametrize("arguments", ["{not json", '{"x": 1, "x": 2}', "[1]"])
def test_unreadable_arguments_never_fall_through(arguments):
    assert verdict({"x": 1}, arguments) == DOUBT
