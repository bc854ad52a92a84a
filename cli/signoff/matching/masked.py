"""What a matcher can still tell about a value that a recording has masked."""

import re
from fnmatch import fnmatchcase

import signoff.regexes as regexes
from signoff.matching.doubt import Unevaluable
from signoff.values import Json, same

UNKNOWN = "[redacted in the recording]"
"""What a replay puts for each mask. An agent's own "[redacted]", in a live run, is plain text."""


def cannot_tell() -> Unevaluable:
    """The error for a match that depends on what a mask hides."""
    return Unevaluable(
        "the recording has masked this value, so a replay cannot tell. Run it live, or match "
        "only what is not secret"
    )


def is_masked(value: Json) -> bool:
    """Whether any part of the value is unknown."""
    if isinstance(value, dict):
        return any(map(is_masked, [*value, *value.values()]))
    if isinstance(value, list):
        return any(map(is_masked, value))
    return isinstance(value, str) and UNKNOWN in value


def may_equal(literal: Json, value: Json) -> bool:
    """Whether the two are equal for some content of the masks."""
    return same(literal, value, or_else=_may_differ_only_by_masks)


def _may_differ_only_by_masks(literal: Json, value: Json) -> bool:
    if value == UNKNOWN:
        return not isinstance(literal, dict | list)
    if isinstance(value, str) and isinstance(literal, str):
        return fits_around(value.split(UNKNOWN), literal)
    if isinstance(value, dict) and isinstance(literal, dict):
        known = [key for key in value if not is_masked(key)]
        return len(value) == len(literal) and all(
            key in literal and may_equal(literal[key], value[key]) for key in known
        )
    return False


def fits_around(pieces: list[str], text: str) -> bool:
    """Whether the text is these pieces, with anything between them."""
    escaped = (re.sub(r"[*?[]", r"[\g<0>]", piece) for piece in pieces)
    return fnmatchcase(text, "*".join(escaped))


def surely_matches(operator: str, pattern: str, text: str) -> bool:
    """Whether masked text matches whatever the masks stand for."""
    pieces = text.split(UNKNOWN)
    if operator == "contains":
        return any(pattern in piece for piece in pieces)
    if operator == "glob":  # with no `?` or `[`, only a `*` can stand for the NUL
        return not re.search(r"[?[]", pattern) and fnmatchcase("\0".join(pieces), pattern)
    looks_around = re.search(r"\(\?<?[=!]", pattern)
    if operator == "search" and not looks_around:
        joined = "\0".join(pieces)
        if span := regexes.first_span(pattern, joined):
            match_with_neighbours = joined[max(span[0] - 1, 0) : span[1] + 1]
            return "\0" not in match_with_neighbours
    return False
