"""`${NAME}` from the environment."""

import os
import re

from signoff.errors import Place, UsageError, did_you_mean
from signoff.values import Json, map_text

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")


def expand(value: Json, place: Place | None, used: list[str], lenient: bool) -> Json:
    """The value with its variables filled in. What they held is added to `used`."""

    def fill(found: re.Match[str]) -> str:
        name = found[1]
        if name in os.environ:
            used.append(os.environ[name].strip())
            return used[-1]
        if lenient:
            return found[0]
        hint = did_you_mean(name, os.environ)
        raise UsageError(f"the environment variable {name} is not set{hint}", place)

    return map_text(value, lambda text: VARIABLE.sub(fill, text))
