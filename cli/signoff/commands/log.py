"""The output of `run` and `audit`: whole lines, above a progress line on a terminal."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from textwrap import fill
from typing import TYPE_CHECKING, Literal

from signoff.files import write_out
from signoff.sanitize import disarm, for_log, visible

if TYPE_CHECKING:
    from rich.console import RenderableType

    from signoff.commands.log_terminal import LogTerminal, Part

Colour = Literal["green", "red", "yellow", "dim", "bold"]

_WIDTH_IN_A_PIPE = 120


class Log:
    """Writes to standard output, and escapes whatever a terminal or a CI runner would obey.

    A terminal gets rich's colours. A pipe gets plain writes, which do not need to import rich.
    """

    def __init__(self) -> None:
        self._is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._progress = ""
        self._held: list[Part] | None = None

    @property
    def width(self) -> int:
        """The columns that `print` has for a table."""
        return shutil.get_terminal_size((_WIDTH_IN_A_PIPE, 24)).columns

    def line(self, *parts: str | tuple[str, Colour]) -> None:
        """Print one line, unwrapped. A part is a text, or a text and its colour."""
        pairs = [(part, "") if isinstance(part, str) else part for part in parts]
        self._write([*((for_log(text), colour) for text, colour in pairs), ("\n", "")])

    def indented(self, text: str) -> None:
        self.line("\n".join(f"  {line}" for line in text.split("\n")))

    def prose(self, text: str, indent: str = "") -> None:
        """Print a paragraph: wrapped between words on a terminal, and on one line in a pipe."""
        width = self.width if self._is_terminal else sys.maxsize
        self.line(fill(text, width, initial_indent=indent, subsequent_indent=indent))

    def print(self, renderable: RenderableType) -> None:
        """Print anything that rich can draw, such as a Table. Strings are never read as markup.

        Escapes are added after the layout, so pass a cell through `visible` to keep it aligned.
        """
        from rich.console import Console

        console = Console(width=self.width, markup=False, emoji=False, highlight=False)
        for row in console.render_lines(renderable, pad=False):
            parts = [(visible(part.text), part.style) for part in row if not part.control]
            if self._is_terminal:
                self._write([*parts, ("\n", None)])
            else:
                plain = "".join(text for text, _ in parts)
                self.write(disarm(plain.rstrip()) + "\n")

    def progress(self, text: str) -> None:
        """Set the progress line, which only a terminal has. An empty text removes it."""
        self._progress = text
        if self._held is None:
            self._show_progress(self._progress)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold back the output while something else, such as a card, is using the screen."""
        self._show_progress("")
        held: list[Part] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
            self._write(held)
            self._show_progress(self._progress)

    def write(self, text: str) -> None:
        """Print text as it is, with no escapes and no newline added."""
        self._write([(text, "")])

    def _write(self, parts: Sequence[Part]) -> None:
        if self._held is not None:
            self._held += parts
        elif self._is_terminal:
            self._terminal.write(parts)
        else:
            write_out(sys.stdout, "".join(text for text, _ in parts))

    def _show_progress(self, text: str) -> None:
        if self._is_terminal:
            self._terminal.set_progress(visible(text).replace("\n", " "))

    @cached_property
    def _terminal(self) -> LogTerminal:
        from signoff.commands.log_terminal import LogTerminal

        return LogTerminal()
