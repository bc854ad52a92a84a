"""Matchers, for rules and expectations alike."""

import operator
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import partial

from signoff.errors import did_you_mean
from signoff.values import ABSENT, Json, Obj, brief, same

_COMPARISONS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
OPERATORS = ("equals", "contains", "regex", "glob", "in", "not", "exists", *_COMPARISONS)


class Unevaluable(Exception):
    """The matcher says neither yes nor no about this value."""


def matches(pattern: Json, value: Json) -> bool:
    """`value` is ABSENT for a key that is not there."""
    if is_operators(pattern):
        return all_hold(partial(_test, name, operand, value) for name, operand in pattern.items())
    if value is ABSENT or value is None or pattern is None:
        return value is pattern
    if _shape(pattern) != _shape(value):
        typos = "".join(did_you_mean(key, OPERATORS) for key in pattern) if _is_map(pattern) else ""
        raise Unevaluable(f"{brief(pattern)} cannot be compared with {brief(value)}{typos}")
    if _is_map(pattern):
        return matches_keys(pattern, value)
    if isinstance(pattern, list):
        pairs = zip(pattern, value, strict=False)
        return len(pattern) == len(value) and all_hold(partial(matches, *pair) for pair in pairs)
    return same(pattern, value)


def matches_keys(pattern: Obj, value: Obj) -> bool:
    """Match a mapping whose keys are names, even those that are spelled like operators."""
    return all_hold(partial(matches, item, value.get(key, ABSENT)) for key, item in pattern.items())


def holds(pattern: Json, value: Json, in_doubt: bool = False) -> bool:
    """For expectations, which a matcher that cannot be evaluated must never meet."""
    try:
        return matches(pattern, value)
    except Unevaluable:
        return in_doubt


def all_hold(tests: Iterable[Callable[[], bool]]) -> bool:
    """A plain miss settles it, wherever it stands. Otherwise any doubt is raised."""
    doubt = None
    for test in tests:
        try:
            if not test():
                return False
        except Unevaluable as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    return True


def is_operators(pattern: Json) -> bool:
    return _is_map(pattern) and bool(pattern) and all(key in OPERATORS for key in pattern)


def check(pattern: Json) -> Json:
    """Raise ValueError for a matcher that could never be evaluated."""
    if is_operators(pattern):
        for name, operand in pattern.items():
            _check_operand(name, operand)
    elif isinstance(pattern, dict | list):
        for item in pattern.values() if isinstance(pattern, dict) else pattern:
            check(item)
    return pattern


def check_text(pattern: Json) -> Json:
    """As `check`, for a matcher that will only ever meet text."""
    if _is_map(pattern) and pattern:
        for key in pattern:
            if key not in OPERATORS:
                raise ValueError(f"unknown operator `{key}`{did_you_mean(key, OPERATORS)}")
    elif not isinstance(pattern, str):
        raise ValueError("expected text, or operators such as {contains: ...}")
    return check(pattern)


def _check_operand(name: str, operand: Json) -> None:
    if name in ("not", "contains", "in"):
        check(operand)
    if name in ("regex", "glob") and not isinstance(operand, str):
        raise ValueError(f"`{name}` takes text, not {brief(operand)}")
    if name in _COMPARISONS and not _is_number(operand):
        raise ValueError(f"`{name}` takes a number, not {brief(operand)}")
    if name == "in" and not isinstance(operand, list):
        raise ValueError(f"`in` takes a list, not {brief(operand)}")
    if name == "exists" and not isinstance(operand, bool):
        raise ValueError(f"`exists` takes true or false, not {brief(operand)}")
    if name == "regex":
        try:
            re.compile(operand)
        except re.error as error:
            raise ValueError(f"{brief(operand)} is not a regular expression: {error}") from None


def _test(name: str, operand: Json, value: Json) -> bool:
    if name == "exists":
        return bool(operand == (value is not ABSENT))
    if value is ABSENT:
        asks_if_it_exists = name == "not" and is_operators(operand) and "exists" in operand
        return asks_if_it_exists and not matches(operand, value)
    match name, value:
        case "equals", _:
            return same(operand, value)
        case "not", _:
            return not matches(operand, value)
        case "in", _:
            return _any_matches((option, value) for option in operand)
        case "contains", list():
            return _any_matches((operand, item) for item in value)
        case "contains", str() if isinstance(operand, str):
            return operand in value
        case "regex", str():
            return re.fullmatch(operand, value, re.DOTALL) is not None
        case "glob", str():
            if ".." in re.split(r"[/\\]", value):
                raise Unevaluable(f"`glob` cannot tell where {brief(value)} leads: it has a `..`")
            return fnmatchcase(value, operand)
        case _ if name in _COMPARISONS and _is_number(value):
            return bool(_COMPARISONS[name](value, operand))
    raise Unevaluable(f"`{name}: {brief(operand)}` cannot be applied to {brief(value)}")


def _any_matches(pairs: Iterable[tuple[Json, Json]]) -> bool:
    def misses(pattern: Json, value: Json) -> bool:
        return not matches(pattern, value)

    return not all_hold(partial(misses, *pair) for pair in pairs)


def _shape(value: Json) -> type | None:
    return dict if _is_map(value) else list if isinstance(value, list) else None


def _is_map(value: Json) -> bool:
    return isinstance(value, dict)


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
