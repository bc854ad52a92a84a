"""Finding the captures in a scenario file, before it is validated."""

import re
from collections.abc import Container, Iterator

from signoff.matching.syntax import capture_in
from signoff.values import Json, Obj, dig


class AnyOperator:
    """The operators of plugins that are not loaded yet, which could be called anything."""

    def __contains__(self, name: object) -> bool:
        return True


def find_captures(root: Obj, operators: Container[str]) -> dict[str, int]:
    """Each capture's name, with the first turn that can use it."""
    turns = root.get("turns")
    first: dict[str, int] = {}
    for n, turn in enumerate(turns if isinstance(turns, list) else ()):
        for key, from_turn in (("if", n), ("expect", n + 1)):
            for name in _names_captured_by(dig(turn, key), operators):
                first.setdefault(name, from_turn)
    return first


def _names_captured_by(pattern: Json, operators: Container[str]) -> Iterator[str]:
    if capture := capture_in(pattern, operators):
        yield capture[0]
    if isinstance(pattern, list):
        for item in pattern:
            yield from _names_captured_by(item, operators)
    if not isinstance(pattern, dict):
        return
    for key, item in pattern.items():
        if key in ("regex", "search") and isinstance(item, str):
            yield from re.findall(r"(?<!\\)\(\?P<([A-Za-z_]\w*)>", item)
        elif key == "args" and isinstance(item, dict):  # its keys are names, never operators
            yield from _names_captured_by(list(item.values()), operators)
        elif key != "equals":
            yield from _names_captured_by(item, operators)
