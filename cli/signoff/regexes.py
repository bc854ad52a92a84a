"""Regular expressions with a time limit.

Python cannot interrupt a match, and some patterns backtrack for years. So a match that is not
surely quick runs in a helper process, which ends itself at the limit. The helper runs this file as
a script, so it must import nothing from signoff.
"""

import atexit
import marshal
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from math import prod
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

_P = ParamSpec("_P")
_T = TypeVar("_T")

Edit: TypeAlias = tuple[int, int, str]
"""The start and end of a part of some text, and what to put there instead."""

_LIMIT_SECONDS = 1.0
_LIMIT_SECONDS_AFTER_A_TIMEOUT = 0.25
"""A pattern may meet many values, and must not cost the whole limit for each."""
_QUICK_STEPS = 20_000_000

# These count punctuation even where it is escaped, which can only overestimate the work.
_REPEAT = re.compile(r"[*+{]")
_CHOICE = re.compile(r"\||(?<!\()\?|\\\(\?")
# A repeated group, a back-reference, or verbose mode, in which spaces can hide a repeated group.
_UNPREDICTABLE = re.compile(r"\)[*+{]|\\[1-9k]|\(\?P=|\(\?[a-zA-Z]*x")
_REST_OF_A_WORD = re.compile(r"[^\W_]*")

_functions: dict[str, Callable[..., Any]] = {}
_timed_out: set[str] = set()
_idle_helpers: defaultdict[int, list[Popen[bytes]]] = defaultdict(list)
"""By the id of the process that started them, so that a fork does not share one."""


class Unfinished(Exception):
    """A match gave no answer. The message says why."""


def _time_limited(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Make a function raise Unfinished rather than run on. Its first argument is the pattern."""
    _functions[function.__name__] = function

    @wraps(function)
    def limited(pattern: str, *args: Any) -> Any:
        if prod(map(_size, args)) <= _largest_quick_size(pattern):
            return _functions[function.__name__](pattern, *args)
        try:
            answer = _ask_a_helper(function.__name__, pattern, args)
        except OSError as error:
            raise Unfinished(f"no process could run the regular expression: {error}") from None
        if answer is None:
            raise Unfinished(
                "the regular expression takes too long on this text. Look for repeats that can "
                r"match the same characters, as in `(\w+ ?)*`, and write one, such as `[\w ]*`"
            )
        return answer[0]

    return cast(Callable[_P, _T], limited)


@_time_limited
def fullmatch(pattern: str, text: str) -> dict[str, str | None] | None:
    """The named groups, if the pattern matches all of the text."""
    found = re.fullmatch(pattern, text, re.DOTALL)
    return found.groupdict() if found else None


@_time_limited
def search(pattern: str, text: str) -> dict[str, str | None] | None:
    """The named groups of the first match, if there is one."""
    found = re.search(pattern, text, re.DOTALL)
    return found.groupdict() if found else None


@_time_limited
def first_span(pattern: str, text: str) -> tuple[int, int] | None:
    """Where the first match starts and ends, if there is one."""
    found = re.search(pattern, text, re.DOTALL)
    return found.span() if found else None


@_time_limited
def matches_a_part(pattern: str, text: str) -> bool:
    """Whether the pattern matches one or more characters somewhere."""
    return any(found[0] for found in re.finditer(pattern, text, re.DOTALL))


@_time_limited
def first_with_a_match(pattern: str, texts: tuple[str, ...]) -> str | None:
    """The first text in which the pattern is found."""
    return next(filter(re.compile(pattern, re.DOTALL).search, texts), None)


@_time_limited
def first_with_a_match_at_a_word(pattern: str, texts: tuple[str, ...]) -> str | None:
    """The first text of which it matches some, starting anywhere but in the middle of a word."""
    return next((text for text in texts if _matches_at_a_word(pattern, text)), None)


@_time_limited
def first_edit_that_matches(pattern: str, text: str, edits: tuple[Edit, ...]) -> Edit | None:
    """The first edit after which the pattern matches all of the text."""
    compiled = re.compile(pattern, re.DOTALL)
    return next((edit for edit in edits if compiled.fullmatch(edited(text, edit))), None)


@_time_limited
def is_found(pattern: str, text: str) -> bool:
    """Whether the pattern is in the text. Here alone, `.` does not match a line break."""
    return re.search(pattern, text) is not None


@_time_limited
def is_found_by_ecmascript(pattern: str, flags: str, text: str) -> bool:
    """Whether the pattern, read as JavaScript reads it, is in the text."""
    return _ecmascript(pattern, flags).find(text) is not None


@lru_cache(maxsize=256)
def _ecmascript(pattern: str, flags: str) -> Any:
    from regress import Regex

    return Regex(pattern, flags)


def edited(text: str, edit: Edit) -> str:
    start, end, replacement = edit
    return text[:start] + replacement + text[end:]


def _matches_at_a_word(pattern: str, text: str) -> bool:
    compiled, position = re.compile(pattern, re.DOTALL), 0
    while position < len(text) and (found := compiled.search(text, position)):
        start = found.start()
        is_mid_word = start > 0 and text[start - 1 : start + 1].isalnum()
        if found.end() > start and not is_mid_word:
            return True
        rest = _REST_OF_A_WORD.match(text, start)
        position = max(rest.end() if rest else 0, start + 1)
    return False


def _size(argument: str | tuple[str | Edit, ...]) -> int:
    """What an argument multiplies the work by: its characters, or its number of edits."""
    if isinstance(argument, str):
        return len(argument) + 1
    return sum(_size(item) if isinstance(item, str) else 1 for item in argument)


@lru_cache(maxsize=1024)
def _largest_quick_size(pattern: str) -> float:
    """The size of text up to which even the worst backtracking is over in a moment."""
    if _UNPREDICTABLE.search(pattern):
        return 0
    # Each choice doubles the work. Each repeat multiplies it by the length, as a search does.
    choices, repeats = len(_CHOICE.findall(pattern)), len(_REPEAT.findall(pattern))
    return float((_QUICK_STEPS >> choices) ** (1 / (repeats + 1)))


@lru_cache(maxsize=32)
def _ask_a_helper(function: str, pattern: str, args: tuple[Any, ...]) -> tuple[Any] | None:
    """The function's result, in a tuple. None if the time ran out."""
    seconds = _LIMIT_SECONDS_AFTER_A_TIMEOUT if pattern in _timed_out else _LIMIT_SECONDS
    helper = _take_a_helper()
    assert helper.stdin and helper.stdout
    try:
        helper.stdin.write(marshal.dumps((function, pattern, args, seconds)))
        helper.stdin.flush()
        result = marshal.load(helper.stdout)
    except EOFError:
        _stop(helper)
        _timed_out.add(pattern)
        return None
    except BaseException:
        _stop(helper)  # or its answer would be taken for that of the next question
        raise
    _idle_helpers[os.getpid()].append(helper)
    return (result,)


def _take_a_helper() -> Popen[bytes]:
    with suppress(IndexError):
        return _idle_helpers[os.getpid()].pop()
    return Popen([sys.executable, "-P", __file__], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)


def _stop(helper: Popen[bytes]) -> None:
    with suppress(OSError), helper:
        helper.kill()


@atexit.register
def _stop_idle_helpers() -> None:
    for helper in _idle_helpers.pop(os.getpid(), ()):
        _stop(helper)


def _serve() -> None:
    """The helper's loop. It ends with its input, so it does not outlive signoff."""
    import faulthandler
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for signoff, which may carry on
    with suppress(EOFError):
        while True:
            function, pattern, args, seconds = marshal.load(sys.stdin.buffer)
            # This watchdog needs neither signals nor the interpreter's lock.
            faulthandler.dump_traceback_later(seconds, exit=True)
            result = _functions[function](pattern, *args)
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.buffer.write(marshal.dumps(result))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
