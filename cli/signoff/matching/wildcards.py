"""The narrow reading: what a wildcard in an approving rule must not stand for."""

import re
from collections.abc import Callable

from signoff.values import brief

# Each of these lets a value do more than the pattern shows: run another command, or leave a folder.
_RISKY = re.compile(r"""[\n\r;&|<>`]|\$(?=\()|(?<=\$)\(|(?<![^/\\\s'"=])\.\.(?![^/\\\s'";&|])""")
_ONLY_A_WILDCARD = {
    "glob": re.compile(r"\*+"),
    "regex": re.compile(r"(\(\?[a-z]+\))?\^?(\.|\[\\s\\S\])[*+]\$?"),
}
# With the value's own letters, these fit any wildcard: `.`, `\s`, and classes such as [\w./].
_STAND_INS = ("\ue000", " ", "x")


def why_too_wide(
    operator: str, pattern: str, value: str, fits: Callable[[str], bool]
) -> str | None:
    """What a wildcard stood for that it should not have, and what to write. None if nothing."""
    if _ONLY_A_WILDCARD[operator].fullmatch(pattern):
        return None
    stand_ins = dict.fromkeys([*_STAND_INS, *re.findall(r"[A-Za-z0-9/]", value)])
    for risky in _RISKY.finditer(value):
        # If something else fits in the place of any of it, the pattern did not spell it out.
        before, after = value[: risky.start()], value[risky.end() :]
        others = (
            other
            for each in stand_ins
            for other in ([each] if len(risky[0]) == 1 else [each * 2, f"{each}.", f".{each}"])
        )
        if any(fits(before + other + after) for other in others):
            return (
                f"a wildcard of {brief(pattern)} would stand for {brief(risky[0])}. For prose, use "
                "`contains` or `search`, which allow any text around the match. For a shell "
                "command, write `{command: FIRST WORDS}`"
            )
    return None
