"""Reading an `effects` list: what really ran, and for which call."""

import re
from collections.abc import Iterator

from signoff.blocks.calls import Standing
from signoff.blocks.turn import Turn
from signoff.errors import PolicyError, TransportError
from signoff.values import Json, Obj, as_text, brief, same


def added(before: list[Json], after: list[Json]) -> list[Json]:
    if len(after) < len(before):
        raise TransportError(
            "the `effects` list shrank, so what ran cannot be told. It must only grow"
        )
    return after[len(before) :]


def belongs(entry: Json, args: Obj | None) -> bool:
    """An entry belongs to the call whose argument values it contains."""
    return all(_contains(entry, value) for value in _leaves(args or {}))


def refused_but_ran(turn: Turn, effects: list[Json]) -> Iterator[PolicyError]:
    """Entries that only a rejected or cancelled call can account for."""
    refused, possible = {}, []
    for block in turn.answered:
        if block.call and block.decision and block.decision.is_no:
            refused[block.call.id] = block
        elif block.decision and block.decision.edited_args is not None:
            possible.append(block.decision.edited_args)
    possible += [
        block.call.args or {} for block in turn.calls if block.standing is not Standing.REFUSED
    ]
    for entry in effects:
        if any(args and belongs(entry, args) for args in possible):
            continue
        for block in refused.values():
            if block.call and block.call.args and belongs(entry, block.call.args):
                yield PolicyError(f"{block.label} was {block.status}, but it ran: {brief(entry)}")


def _contains(entry: Json, value: Json) -> bool:
    return any(same(leaf, value) or _mentions(leaf, value) for leaf in _leaves(entry))


def _mentions(leaf: Json, value: Json) -> bool:
    """As a whole word: "deleted a.txt" mentions a.txt, and "data.txt" does not."""
    if not isinstance(leaf, str):
        return False
    word = re.escape(as_text(value))
    return re.search(rf"(?<![\w.-]){word}(?![\w-]|\.\w)", leaf) is not None


def _leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
