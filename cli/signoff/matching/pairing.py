"""Matching a list in any order (bipartite matching)."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any


def pair_up(
    patterns: Sequence[Any], items: Sequence[Any], fits: Callable[..., bool]
) -> list[tuple[Any, Any]] | None:
    """Each pattern with an item of its own that it fits. None if that cannot be done."""
    free = dict.fromkeys(range(len(items)))
    taken_by: dict[int, Any] = {}

    def place(new: Any) -> bool:
        """Give it a free item, if need be by moving a chain of other patterns along."""
        # For each taken item that a pattern wants: the item which that pattern would give up.
        gives_up: dict[int, int | None] = {}
        queue: deque[int | None] = deque([None])
        while queue:
            held = queue.popleft()
            pattern = new if held is None else taken_by[held]
            target = next((n for n in free if fits(pattern, items[n])), None)
            if target is not None:
                del free[target]
                while held is not None:
                    taken_by[target] = taken_by[held]
                    target, held = held, gives_up[held]
                taken_by[target] = new
                return True
            wanted = [n for n in taken_by if n not in gives_up and fits(pattern, items[n])]
            gives_up |= dict.fromkeys(wanted, held)
            queue += wanted
        return False

    if not all(map(place, patterns)):
        return None
    return [(pattern, items[n]) for n, pattern in sorted(taken_by.items())]
