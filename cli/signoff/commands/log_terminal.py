"""The log on a terminal, where rich does the colours and keeps the progress line at the bottom."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.segment import Segment, Segments
from rich.style import Style

from signoff.files import write_out

Part = tuple[str, str | Style | None]
"""A piece of text that is already escaped, and its style."""


class LogTerminal:
    """A rich console with one live line. It gets segments, which skip rich's costly layout."""

    def __init__(self) -> None:
        self._console = Console(force_terminal=True, force_interactive=True)
        self._live: Live | None = None

    def write(self, parts: Sequence[Part]) -> None:
        with _surviving_a_hangup():
            self._console.print(self._segments(parts), crop=False, end="")

    def set_progress(self, text: str) -> None:
        """Show the progress line, or remove it if the text is empty."""
        # Live crops the line to the terminal's width.
        line = self._segments([(text, "dim")])
        with _surviving_a_hangup():
            if text and self._live:
                self._live.update(line, refresh=True)
            elif text:
                self._start_progress(line)
            elif self._live:
                live, self._live = self._live, None
                live.stop()

    def _start_progress(self, line: Segments) -> None:
        self._live = Live(
            line,
            console=self._console,
            auto_refresh=False,
            transient=True,
            # Redirected, a report or a plugin's standard error would be wrapped onto our output.
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)
        self._console.show_cursor()  # or a run that is killed would leave the shell without one

    def _segments(self, parts: Sequence[Part]) -> Segments:
        style_of = self._console.get_style
        return Segments(Segment(text, style_of(style) if style else None) for text, style in parts)


@contextmanager
def _surviving_a_hangup() -> Iterator[None]:
    """The run and its reports still matter after the terminal has closed."""
    try:
        yield
    except OSError:
        write_out(sys.stdout, "\n")  # this fails too, and then discards all later output
