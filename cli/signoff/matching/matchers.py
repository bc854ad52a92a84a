"""Matching a value against a pattern, read as its author would mean it."""

import operator
import re
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import partial
from typing import TypeAlias

import signoff.regexes as regexes
from signoff.errors import did_you_mean
from signoff.matching import masked, near
from signoff.matching.doubt import Unevaluable, all_hold, any_holds
from signoff.matching.operators import Operators, apply
from signoff.matching.syntax import (
    OPERATORS,
    Checker,
    capture_in,
    is_number,
    is_operators,
    tests_a_mapping,
)
from signoff.matching.wildcards import why_too_wide
from signoff.values import ABSENT, Json, Obj, brief, same

_COMPARE = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_Groups: TypeAlias = dict[str, str | None]
# Each gives the named groups of a match, or None for a miss.
_TEXT_TESTS: dict[str, Callable[[str, str], _Groups | None]] = {
    "contains": lambda part, text: {} if part in text else None,
    "glob": lambda glob, text: {} if fnmatchcase(text, glob) else None,
    "regex": regexes.fullmatch,
    "search": regexes.search,
}


class Reading(Enum):
    """What a match leads to, and so which way a pattern must not err."""

    NARROW = auto()
    """It approves. A match that goes beyond what the pattern shows cannot be evaluated."""
    BROAD = auto()
    """It refuses or asks. A near miss cannot be evaluated."""
    EXACT = auto()
    """It refuses just what it spells out. Under `not`, that is what it lets through."""
    EXPECTED = auto()
    """It meets an expectation."""
    UNWANTED = auto()
    """It fails an expectation. A `regex` that matches only a part cannot be evaluated."""


_NEGATED = {
    Reading.NARROW: Reading.BROAD,
    Reading.BROAD: Reading.NARROW,
    Reading.EXACT: Reading.NARROW,
    Reading.EXPECTED: Reading.UNWANTED,
    Reading.UNWANTED: Reading.EXPECTED,
}


@dataclass(frozen=True)
class Matcher:
    """Says whether a value matches, or raises Unevaluable where the readings disagree."""

    reading: Reading
    operators: Operators
    """Those that plugins add."""
    known_keys: Container[str] = ()
    """The keys that some rule names. A call's key that is among them is nobody's misspelling."""
    is_prose: bool = False
    """Whether values are only read by people, so that a wildcard may stand for anything."""
    captures: list[tuple[str, Json]] | None = None
    """Gains what each match captures. Without it, as in rules, `capture` is an ordinary key."""

    def matches(self, pattern: Json, value: Json) -> bool:
        """Whether the value matches. It is ABSENT for a key that is not there."""
        if self.captures is None:
            return self._matches(pattern, value)
        before, is_match = len(self.captures), False
        try:
            is_match = self._match_and_capture(self.captures, pattern, value)
            return is_match
        finally:
            if not is_match:
                del self.captures[before:]

    def _match_and_capture(
        self, captures: list[tuple[str, Json]], pattern: Json, value: Json
    ) -> bool:
        capture = capture_in(pattern, self.operators)
        if capture is None or (isinstance(value, dict) and "capture" in value):
            return self._matches(pattern, value)
        if masked.is_masked(value):
            raise masked.cannot_tell()
        name, rest = capture
        captures.append((name, value))
        if value is None or value is ABSENT:
            return False
        return not rest or self._matches(rest, value)

    def _matches(self, pattern: Json, value: Json) -> bool:
        if is_operators(pattern, self.operators):
            if value is None and not tests_a_mapping(pattern, {}, self.operators):
                return False  # it may be meant for a mapping, which null is not
            if not isinstance(value, dict) or tests_a_mapping(pattern, value, self.operators):
                return all_hold(
                    partial(self._apply_operator, name, pattern[name], value) for name in pattern
                )
        if value is ABSENT:
            return False
        are_both_scalars = _container_type(pattern) is None and _container_type(value) is None
        if are_both_scalars or value is None or pattern is None:
            return self._equals(pattern, value)
        if _container_type(pattern) is not _container_type(value):
            keys = pattern if isinstance(pattern, dict) else ()
            typos = "".join(did_you_mean(key, [*OPERATORS, *self.operators]) for key in keys)
            raise Unevaluable(f"{brief(pattern)} cannot be compared with it{typos}")
        if isinstance(pattern, dict):
            return self.matches_keys(pattern, value)
        pairs = zip(pattern, value, strict=False)
        return len(pattern) == len(value) and all_hold(partial(self.matches, *p) for p in pairs)

    def matches_keys(self, pattern: Obj, value: Obj) -> bool:
        """Match a mapping whose keys are names, even those that are spelled like operators."""
        return all_hold(partial(self._matches_key, *item, value) for item in pattern.items())

    def _matches_key(self, key: str, pattern: Json, mapping: Obj) -> bool:
        if key not in mapping:
            if any(masked.is_masked(real) and masked.may_equal(key, real) for real in mapping):
                raise masked.cannot_tell()
            return self._matches_missing_key(key, pattern, mapping)
        try:
            return self.matches(pattern, mapping[key])
        except Unevaluable as doubt:
            names_an_inner_key = str(doubt).startswith("it has {")
            if names_an_inner_key:
                raise
            raise Unevaluable(f"it has {brief({key: mapping[key]})}: {doubt}") from None

    def _matches_missing_key(self, key: str, pattern: Json, mapping: Obj) -> bool:
        """Match a key that is not there, with doubt if it may be a misspelling of one that is."""
        is_match = self.matches(pattern, ABSENT)
        lets_the_call_through = self.reading is (Reading.NARROW if is_match else Reading.BROAD)
        if not lets_the_call_through:
            return is_match
        for name, added in self.operators.items():
            if added.takes_mappings and near.is_slip(key, name):
                raise Unevaluable(f"it has no `{key}` (did you mean the operator `{name}`, alone?)")
        for real, value in mapping.items():
            if real not in self.known_keys and near.is_slip(key, real):
                try:
                    is_same_outcome = self.matches(pattern, value) == is_match
                except Unevaluable:
                    is_same_outcome = False
                if not is_same_outcome:
                    raise Unevaluable(
                        f"it has `{real}`, and the rule names `{key}`. Correct the name, or if "
                        f"both exist, name `{real}` in some rule too"
                    )
        return is_match

    def _apply_operator(self, name: str, operand: Json, value: Json) -> bool:
        if name == "exists":
            return bool(operand == (value is not ABSENT))
        if value is ABSENT:
            is_negated = name == "not" and is_operators(operand, self.operators)
            return is_negated and "exists" in operand and not self.matches(operand, value)
        if name == "search":  # a file's check cannot know that it will not meet a mapping
            self._check_operand(name, operand)
        if (name in _COMPARE or name in self.operators) and masked.is_masked(value):
            raise masked.cannot_tell()
        if name in self.operators:
            return self._ask_plugin(name, operand, value)
        match name, value:
            case "equals", _:
                return self._equals(operand, value)
            case "not", _:
                return not replace(self, reading=_NEGATED[self.reading]).matches(operand, value)
            case "in", _:
                return any_holds(partial(self.matches, option, value) for option in operand)
            case "contains", list():
                return any_holds(partial(self.matches, operand, item) for item in value)
            case _, str() if name in _TEXT_TESTS and isinstance(operand, str):
                return self._matches_text(name, operand, value)
            case _ if name in _COMPARE and is_number(value):
                return bool(_COMPARE[name](value, operand))
        raise Unevaluable(f"`{name}: {brief(operand)}` cannot be applied to it")

    def _equals(self, pattern: Json, value: Json) -> bool:
        if same(pattern, value):
            return True
        is_broad = self.reading is Reading.BROAD
        if masked.is_masked(value) and (is_broad or masked.may_equal(pattern, value)):
            raise masked.cannot_tell()
        if is_broad:
            _doubt_if(near.why_nearly_equal(pattern, value))
        return False

    def _matches_text(self, name: str, pattern: str, text: str) -> bool:
        if name == "glob" and ".." in re.split(r"[/\\]", text):
            raise Unevaluable("`glob` cannot tell where that leads: it has a `..`")
        try:
            if masked.is_masked(text):
                return self._matches_masked_text(name, pattern, text)
            return self._matches_known_text(name, pattern, text)
        except regexes.Unfinished as why:
            raise Unevaluable(str(why)) from None

    def _matches_masked_text(self, name: str, pattern: str, text: str) -> bool:
        # A mask can hide what the narrow reading lets no wildcard stand for.
        is_narrow_glob = name == "glob" and self.reading is Reading.NARROW and pattern != "*"
        is_capturing = self.captures is not None and "(?P<" in pattern
        if is_narrow_glob or is_capturing or not masked.surely_matches(name, pattern, text):
            raise masked.cannot_tell()
        return True

    def _matches_known_text(self, name: str, pattern: str, text: str) -> bool:
        groups = _TEXT_TESTS[name](pattern, text)
        if groups is None:
            if self.reading is Reading.BROAD:
                _doubt_if(near.why_nearly_matched(name, pattern, text))
            is_unwanted_regex = self.reading is Reading.UNWANTED and name == "regex"
            if is_unwanted_regex and regexes.matches_a_part(pattern, text):
                raise Unevaluable(near.only_in_part(pattern))
            return False
        if self.captures is not None:
            self.captures.extend(item for item in groups.items() if item[1] is not None)
        has_wildcards = name in ("glob", "regex")
        if has_wildcards and self.reading is Reading.NARROW and not self.is_prose:
            _doubt_if(why_too_wide(name, pattern, text))
        return True

    def _ask_plugin(self, name: str, operand: Json, value: Json) -> bool:
        added = self.operators[name]
        by_reading = {Reading.NARROW: added.to_approve, Reading.BROAD: added.to_refuse}
        return apply(name, added, by_reading.get(self.reading) or added.matches, operand, value)

    def _check_operand(self, name: str, operand: Json) -> None:
        try:
            Checker(self.operators).check_operand(name, operand)
        except ValueError as error:
            raise Unevaluable(str(error)) from None


def _doubt_if(why: str | None) -> None:
    if why:
        raise Unevaluable(why)


def _container_type(value: Json) -> type | None:
    return dict if isinstance(value, dict) else list if isinstance(value, list) else None
