"""Lines for a log or a terminal, each whole, under a progress line where one can be redrawn."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import fill
from typing import Literal

from signoff.files import write_out
from signoff.sanitize import for_log

Colour = Literal["green", "red", "yellow", "dim", "bold"]
_CODES: dict[Colour, int] = {"green": 32, "red": 31, "yellow": 33, "dim": 2, "bold": 1}


class Log:
    """Plain writes rather than rich, whose import would add a seventh to the start-up."""

    def __init__(self) -> None:
        self._is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._coloured = self._is_terminal and not os.environ.get("NO_COLOR")
        self._progress = ""
        self._held: list[str] | None = None

    def line(self, *parts: str | tuple[str, Colour]) -> None:
        self.write("".join(map(self._paint, parts)) + "\n")

    def indented(self, text: str) -> None:
        self.line("\n".join(f"  {line}" for line in text.split("\n")))

    def prose(self, text: str, indent: str = "") -> None:
        """Wrapped between words on a terminal, and left on one line in a log."""
        width = shutil.get_terminal_size().columns if self._is_terminal else sys.maxsize
        self.line(fill(text, width, initial_indent=indent, subsequent_indent=indent))

    def progress(self, text: str) -> None:
        if self._is_terminal:
            self._progress = self._paint((text[: shutil.get_terminal_size().columns - 1], "dim"))
            self.write("")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep off the screen while something else is using it."""
        self._emit("")
        held: list[str] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
            self.write("".join(held))

    def write(self, text: str) -> None:
        if self._held is None:
            self._emit(text + self._progress)
        else:
            self._held.append(text)

    def _emit(self, text: str) -> None:
        write_out(sys.stdout, ("\r\x1b[K" if self._is_terminal else "") + text)

    def _paint(self, part: str | tuple[str, Colour]) -> str:
        if isinstance(part, str):
            return for_log(part)
        text = for_log(part[0])
        return f"\x1b[{_CODES[part[1]]}m{text}\x1b[0m" if self._coloured else text
