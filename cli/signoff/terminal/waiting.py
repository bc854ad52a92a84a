"""Saying what waits for a decider, which may take minutes."""

import sys
import time
from dataclasses import dataclass, field

from rich.console import RenderableType
from rich.spinner import Spinner
from rich.text import Text

from signoff.blocks.interactive import InteractiveBlock
from signoff.terminal.cleaning import cleaned, printable
from signoff.terminal.painter import Filtered, Painter
from signoff.values import shorten

A_PERSON = "a person"
"""A block's `waiting_for` while its card is on the screen."""

_SECONDS_UNSAID = 0.5
"""Most deciders answer at once, and a line for each would only flicker."""


@dataclass
class _Wait:
    decider: str
    since: float = field(default_factory=time.monotonic)
    was_said: bool = False


class Waits:
    """The blocks that deciders are being asked about."""

    def __init__(self, painter: Painter) -> None:
        self._redactor = painter.redactor
        self._waits: dict[InteractiveBlock, _Wait] = {}
        self._spinner = Spinner("dots", style="cyan")

    def note(self, block: InteractiveBlock) -> None:
        """Call this after each change to the block."""
        if block.waiting_for is None or block.waiting_for == A_PERSON:
            self._waits.pop(block, None)
        elif block not in self._waits:
            self._waits[block] = _Wait(block.waiting_for)

    def lines(self) -> list[RenderableType]:
        """For a terminal: a line for each, with how long it has waited."""
        now, lines = time.monotonic(), list[RenderableType]()
        for block, wait in self._long_ones():
            minutes, seconds = divmod(int(now - wait.since), 60)
            words = f" {self._words(block, wait)} ({minutes}:{seconds:02})"
            spinner = self._spinner.render(now)
            assert isinstance(spinner, Text), "it is, for a spinner without text"
            lines.append(Filtered(Text.assemble(spinner, (words, "dim"))))
        return lines

    def say_once(self) -> None:
        """For a pipe, whose standard output is only for the conversation."""
        for block, wait in self._long_ones():
            if not wait.was_said:
                wait.was_said = True
                Painter((), self._redactor, sys.stderr).show(Text(self._words(block, wait)))

    def _long_ones(self) -> list[tuple[InteractiveBlock, _Wait]]:
        limit = time.monotonic() - _SECONDS_UNSAID
        return [(block, wait) for block, wait in list(self._waits.items()) if wait.since < limit]

    def _words(self, block: InteractiveBlock, wait: _Wait) -> str:
        # Masked before it is shortened, since half of a secret is not recognised.
        subject = printable(cleaned(block, self._redactor).label).replace("\n", " ")
        return f"Waiting for {wait.decider} to decide {shorten(subject, 120)}"
