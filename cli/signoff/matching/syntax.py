"""What a matcher may look like. Files are checked by this before anything is sent."""

import re
from collections.abc import Container
from dataclasses import dataclass

from signoff.errors import did_you_mean
from signoff.matching.operators import Operators, why_it_raised
from signoff.plugin_calls import is_a_fault
from signoff.values import Json, Obj, brief, dig

COMPARISONS = ("lt", "lte", "gt", "gte")
OPERATORS = ("equals", "contains", "regex", "glob", "in", "not", "exists", *COMPARISONS, "search")
"""Those of the language itself. Plugins add the others."""


def is_operators(pattern: Json, added: Container[str]) -> bool:
    """Whether a mapping has only operators for keys. `added` are the plugins' names."""
    if not (isinstance(pattern, dict) and pattern):
        return False
    return all(key in OPERATORS or key in added for key in pattern)


def tests_a_mapping(pattern: Obj, mapping: Obj, added: Operators) -> bool:
    """Whether operators test this mapping as a whole, rather than naming its keys."""
    for name in pattern:
        if name == "search":
            return False
        if name in added and (name in mapping or not added[name].takes_mappings):
            return False
    return True


def capture_in(pattern: Json, added: Container[str]) -> tuple[str, Obj] | None:
    """The name that a matcher such as `{capture: id, gt: 0}` captures, and its other operators."""
    name = dig(pattern, "capture")
    if not (isinstance(name, str) and name.isidentifier()):
        return None
    rest = {key: operand for key, operand in pattern.items() if key != "capture"}
    return (name, rest) if not rest or is_operators(rest, added) else None


def literally(value: Json) -> Json:
    """A matcher for this value alone. A plain mapping would also match one with more keys."""
    if isinstance(value, dict):
        return {"equals": value}
    return [literally(item) for item in value] if isinstance(value, list) else value


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def check_tool(pattern: Json) -> Json:
    """Raise ValueError for a tool's name that is written as a call, a list or a regex."""
    if not isinstance(pattern, str):
        return pattern
    outside_brackets = re.sub(r"\[.+?\]", "", pattern)
    if call := re.match(r"\s*([^(|,]+?)\s*\(", outside_brackets):
        raise ValueError(
            f"{brief(pattern)} is no tool's name, so it would never match. Write "
            f"`tool: {call[1]}`, and match its arguments by name under `args`"
        )
    if re.search(r"[()|,{}^$\\+]|^\s|\s$", outside_brackets):
        raise ValueError(
            f"{brief(pattern)} is no tool's name, so it would never match. `tool` takes one name "
            "or glob, such as `delete_*`; write one entry for each tool"
        )
    return pattern


@dataclass
class Checker:
    """Checks matchers as written. Raises ValueError for one that could never be evaluated."""

    added: Operators
    knows_all: bool = True
    """False until the scenario's plugins are loaded. Any unknown name may then be theirs."""
    met_unknown: bool = False
    """Whether it let such a name pass, so that the file must be checked again."""

    def check(self, pattern: Json) -> None:
        if capture := capture_in(pattern, self.added):
            self.check(capture[1])
        elif is_operators(pattern, self.added) and tests_a_mapping(pattern, {}, self.added):
            for name, operand in pattern.items():
                self.check_operand(name, operand)
        elif isinstance(pattern, dict | list):
            for item in pattern.values() if isinstance(pattern, dict) else pattern:
                self.check(item)

    def check_args(self, args: Obj) -> None:
        for pattern in args.values():
            self.check(pattern)

    def check_text(self, pattern: Json) -> None:
        """Check a matcher that will only ever meet text."""
        if not isinstance(pattern, str):
            self._check_operators(pattern, "text, or operators such as {contains: ...}")

    def check_amount(self, pattern: Json) -> None:
        self._check_operators(pattern, f"operators such as {{lt: 30}}, not {brief(pattern)}")

    def check_count(self, pattern: Json) -> None:
        if not (type(pattern) is int and pattern >= 0):
            expected = f"a whole number, or operators such as {{lte: 2}}, not {brief(pattern)}"
            self._check_operators(pattern, expected)

    def _check_operators(self, pattern: Json, expected: str) -> None:
        if not (isinstance(pattern, dict) and pattern):
            raise ValueError(f"expected {expected}")
        known = (*OPERATORS, *self.added, "capture")
        for name, operand in pattern.items():
            if name == "capture" and not str(operand).isidentifier():
                raise ValueError(f"`capture` takes a name such as ticket_id, not {brief(operand)}")
            if name not in known and self.knows_all:
                raise ValueError(f"unknown operator `{name}`{did_you_mean(name, known)}")
            self.met_unknown |= name not in known
            self.check_operand(name, operand)

    def check_operand(self, name: str, operand: Json) -> None:
        if name in ("not", "contains", "in"):
            self.check(operand)
        if name in ("regex", "search", "glob") and not isinstance(operand, str):
            raise ValueError(f"`{name}` takes text, not {brief(operand)}")
        if name in COMPARISONS and not is_number(operand):
            raise ValueError(f"`{name}` takes a number, not {brief(operand)}")
        if name == "in" and not isinstance(operand, list):
            raise ValueError(f"`in` takes a list, not {brief(operand)}")
        if name == "exists" and not isinstance(operand, bool):
            raise ValueError(f"`exists` takes true or false, not {brief(operand)}")
        if name in ("regex", "search"):
            try:
                re.compile(operand)
            except re.error as error:
                raise ValueError(f"{brief(operand)} is not a regular expression: {error}") from None
        if name in self.added and (own_check := self.added[name].check):
            try:
                own_check(operand)
            except BaseException as error:
                if not is_a_fault(error):
                    raise
                raise ValueError(why_it_raised(name, error)) from None
