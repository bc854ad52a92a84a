"""Filling in `${NAME}` from the environment."""

import os
import re
from dataclasses import dataclass

from signoff.errors import Place, UsageError, did_you_mean
from signoff.values import Json, map_text

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
PLACEHOLDER = re.compile(rf"\\\$\{{|{VARIABLE.pattern}")
"""In a file that has variables: `${name}`, or `\\${` for those two characters."""


@dataclass(frozen=True)
class Variable:
    """A value from the environment, and the keys under which a scenario uses it."""

    name: str
    value: str
    used_in: tuple[str, ...]


def expand(
    value: Json,
    place: Place | None,
    read: dict[str, str],
    lenient: bool,
    pattern: re.Pattern[str] = VARIABLE,
) -> Json:
    """The value with its variables filled in. What they held is added to `read`."""

    def fill(found: re.Match[str]) -> str:
        name = found[1]
        if name is None:
            return "${"
        if name in os.environ:
            read[name] = os.environ[name].strip()
            return read[name]
        if lenient:
            return found[0]
        hint = did_you_mean(name, os.environ)
        raise UsageError(f"the environment variable {name} is not set{hint}", place)

    return map_text(value, lambda text: pattern.sub(fill, text))
