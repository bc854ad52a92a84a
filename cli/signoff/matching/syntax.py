"""What a matcher may look like. Files are checked by this before anything is sent."""

import re

from signoff.errors import did_you_mean
from signoff.matching.command import prefixes_of
from signoff.values import Json, Obj, brief, dig

COMPARISONS = ("lt", "lte", "gt", "gte")
TEXT_ONLY = ("search", "command")
"""Against a mapping, these are ordinary keys."""
OPERATORS = ("equals", "contains", "regex", "glob", "in", "not", "exists", *COMPARISONS, *TEXT_ONLY)


def is_operators(pattern: Json, value: Json = None) -> bool:
    """Whether a mapping tests this value, rather than naming its keys."""
    if not (isinstance(pattern, dict) and pattern and all(key in OPERATORS for key in pattern)):
        return False
    return not (isinstance(value, dict) and any(key in TEXT_ONLY for key in pattern))


def capture_in(pattern: Json) -> tuple[str, Obj] | None:
    """The name that a matcher such as `{capture: id, gt: 0}` captures, and its other operators."""
    name = dig(pattern, "capture")
    if not (isinstance(name, str) and name.isidentifier()):
        return None
    rest = {key: operand for key, operand in pattern.items() if key != "capture"}
    return (name, rest) if not rest or is_operators(rest) else None


def literally(value: Json) -> Json:
    """A matcher for this value alone. A plain mapping would also match one with more keys."""
    if isinstance(value, dict):
        return {"equals": value}
    return [literally(item) for item in value] if isinstance(value, list) else value


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def check(pattern: Json) -> Json:
    """Raise ValueError for a matcher that could never be evaluated, whatever it meets."""
    if capture := capture_in(pattern):
        check(capture[1])
    elif is_operators(pattern, value={}):
        for name, operand in pattern.items():
            check_operand(name, operand)
    elif isinstance(pattern, dict | list):
        for item in pattern.values() if isinstance(pattern, dict) else pattern:
            check(item)
    return pattern


def check_text(pattern: Json) -> Json:
    """As `check`, for a matcher that will only ever meet text."""
    if isinstance(pattern, dict) and pattern:
        for name, operand in pattern.items():
            if name == "capture" and not str(operand).isidentifier():
                raise ValueError(f"`capture` takes a name such as ticket_id, not {brief(operand)}")
            if name not in (known := (*OPERATORS, "capture")):
                raise ValueError(f"unknown operator `{name}`{did_you_mean(name, known)}")
            check_operand(name, operand)
    elif not isinstance(pattern, str):
        raise ValueError("expected text, or operators such as {contains: ...}")
    return pattern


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


def check_operand(name: str, operand: Json) -> None:
    if name in ("not", "contains", "in"):
        check(operand)
    if name in ("regex", "search", "glob") and not isinstance(operand, str):
        raise ValueError(f"`{name}` takes text, not {brief(operand)}")
    if name in COMPARISONS and not is_number(operand):
        raise ValueError(f"`{name}` takes a number, not {brief(operand)}")
    if name == "in" and not isinstance(operand, list):
        raise ValueError(f"`in` takes a list, not {brief(operand)}")
    if name == "exists" and not isinstance(operand, bool):
        raise ValueError(f"`exists` takes true or false, not {brief(operand)}")
    if name == "command":
        prefixes_of(operand)
    if name in ("regex", "search"):
        try:
            re.compile(operand)
        except re.error as error:
            raise ValueError(f"{brief(operand)} is not a regular expression: {error}") from None
