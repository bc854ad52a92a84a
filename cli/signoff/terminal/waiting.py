"""The notice that a block is waiting for a decider, which may take minutes."""

import sys
import time
from dataclasses import dataclass, field

from rich.console import RenderableType
from rich.spinner import Spinner
from rich.text import Text

from signoff.blocks.interactive import InteractiveBlock
from signoff.terminal.cleaning import cleaned, printable
from signoff.terminal.painter import Painter, Sanitized
from signoff.values import shorten

A_PERSON = "a person"
"""A block's `waiting_for` while its card is on the screen."""

_QUIET_SECONDS = 0.5
"""Most deciders answer at once, and a line for each would only flicker."""


@dataclass
class _Wait:
    """Which decider a block is waiting for, and since when."""

    decider: str
    since: float = field(default_factory=time.monotonic)
    was_announced: bool = False


class DeciderWaits:
    """The blocks that deciders are being asked about."""

    def __init__(self, painter: Painter) -> None:
        self._redactor = painter.redactor
        self._waits: dict[InteractiveBlock, _Wait] = {}
        self._spinner = Spinner("dots", style="cyan")

    def note_change(self, block: InteractiveBlock) -> None:
        """Call this after each change to the block."""
        if block.waiting_for is None or block.waiting_for == A_PERSON:
            self._waits.pop(block, None)
        elif block not in self._waits:
            self._waits[block] = _Wait(block.waiting_for)

    def lines(self) -> list[RenderableType]:
        """A line for each wait, with a spinner and its time so far, for a terminal."""
        now = time.monotonic()
        lines: list[RenderableType] = []
        for block, wait in self._long_waits():
            minutes, seconds = divmod(int(now - wait.since), 60)
            message = f" {self._message(block, wait)} ({minutes}:{seconds:02})"
            spinner = self._spinner.render(now)
            assert isinstance(spinner, Text), "it is, for a spinner without text"
            lines.append(Sanitized(Text.assemble(spinner, (message, "dim"))))
        return lines

    def announce_once(self) -> None:
        """Print each wait once on standard error, for when standard output is a pipe."""
        for block, wait in self._long_waits():
            if not wait.was_announced:
                wait.was_announced = True
                Painter((), self._redactor, sys.stderr).show(Text(self._message(block, wait)))

    def _long_waits(self) -> list[tuple[InteractiveBlock, _Wait]]:
        limit = time.monotonic() - _QUIET_SECONDS
        return [(block, wait) for block, wait in list(self._waits.items()) if wait.since < limit]

    def _message(self, block: InteractiveBlock, wait: _Wait) -> str:
        # Masked before it is shortened, since half of a secret is not recognised.
        subject = printable(cleaned(block, self._redactor).label).replace("\n", " ")
        return f"Waiting for {wait.decider} to decide {shorten(subject, 120)}"
