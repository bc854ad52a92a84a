"""Logic with three values: true, false, and `Unevaluable`."""

from collections.abc import Callable, Iterable


class Unevaluable(Exception):
    """The matcher says neither yes nor no. The message says why, and what to write instead."""


def all_hold(tests: Iterable[Callable[[], bool]]) -> bool:
    """Whether every test holds. A clear miss anywhere settles it; otherwise doubt is raised."""
    return not _any_gives(False, tests)


def any_holds(tests: Iterable[Callable[[], bool]]) -> bool:
    """Whether some test holds. A clear match anywhere settles it; otherwise doubt is raised."""
    return _any_gives(True, tests)


def _any_gives(outcome: bool, tests: Iterable[Callable[[], bool]]) -> bool:
    doubt = None
    for test in tests:
        try:
            if test() == outcome:
                return True
        except Unevaluable as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    return False
