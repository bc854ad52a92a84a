"""The narrow reading: what a wildcard in an approving rule must not stand for."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from signoff.regexes import Edit, edited, first_edit_that_matches
from signoff.values import brief

# Each of these lets a value do more than the pattern shows: run another command, or leave a folder.
_RISKY = re.compile(r"""[\n\r;&|<>`]|\$(?=\()|(?<=\$)\(|(?<![^/\\\s'"=])\.\.(?![^/\\\s'";&|])""")
_ONLY_A_WILDCARD = {
    "glob": re.compile(r"\*+"),
    "regex": re.compile(r"(\(\?[a-z]+\))?\^?(\.|\[\\s\\S\])[*+]\$?"),
}
# With the value's own letters, these fit any wildcard: `.`, `\s`, and classes such as [\w./].
_STAND_INS = ("\ue000", " ", "x")


def why_too_wide(operator: str, pattern: str, value: str) -> str | None:
    """What a wildcard stood for that it should not have, and what to write. None if nothing."""
    if _ONLY_A_WILDCARD[operator].fullmatch(pattern) or not _RISKY.search(value):
        return None
    # If something else fits in the place of a risky part, the pattern did not spell that out.
    edits = _replacements_of_risky_parts(value)
    if operator == "glob":
        fitting = next((e for e in edits if fnmatchcase(edited(value, e), pattern)), None)
    else:
        fitting = _first_that_fits_regex(pattern, value, edits)
    if fitting is None:
        return None
    start, end, _ = fitting
    return (
        f"a wildcard of {brief(pattern)} would stand for {brief(value[start:end])}. For prose, use "
        "`contains` or `search`, which allow any text around the match. For a shell "
        "command, write `{command: FIRST WORDS}`"
    )


def _replacements_of_risky_parts(value: str) -> Iterator[Edit]:
    stand_ins = dict.fromkeys([*_STAND_INS, *re.findall(r"[A-Za-z0-9/]", value)])
    for risky in _RISKY.finditer(value):
        for each in stand_ins:
            others = [each] if len(risky[0]) == 1 else [each * 2, f"{each}.", f".{each}"]
            yield from ((*risky.span(), other) for other in others)


def _first_that_fits_regex(pattern: str, value: str, edits: Iterator[Edit]) -> Edit | None:
    """Try a few edits, which mostly settles it, and then all the others under one time limit."""
    first_few = tuple(islice(edits, len(_STAND_INS)))
    fitting = first_edit_that_matches(pattern, value, first_few)
    return fitting or first_edit_that_matches(pattern, value, tuple(edits))
