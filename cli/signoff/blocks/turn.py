"""One user message and everything that follows from it."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from signoff.blocks.block import Block
from signoff.blocks.content import TextBlock
from signoff.errors import SignoffError

if TYPE_CHECKING:
    from signoff.blocks.calls import CallBlock
    from signoff.blocks.interactive import InteractiveBlock

_MAX_WARNINGS = 100


@dataclass(eq=False)
class Turn:
    say: str
    shown: dict[Block, None] = field(default_factory=dict, repr=False)
    calls: list[CallBlock] = field(default_factory=list)
    """Every call proposed, also those inside approvals."""
    answered: list[InteractiveBlock] = field(default_factory=list)
    """The blocks whose decisions were sent."""
    errors: list[SignoffError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    finished: bool = False
    """Whether it ran to its end, rather than being stopped by an error or the user."""
    started: float = field(default_factory=time.monotonic, repr=False)
    first_token: float | None = None
    """Seconds until the first text or call."""

    @property
    def blocks(self) -> list[Block]:
        """In wire order."""
        return list(self.shown)

    @property
    def last_block(self) -> Block | None:
        return next(reversed(self.shown), None)

    @property
    def text(self) -> str:
        """The assistant's messages, joined by newlines."""
        messages: dict[TextBlock, list[str]] = {}
        for block in self.shown:
            if isinstance(block, TextBlock) and block.role == "assistant":
                messages.setdefault(block.continues or block, []).extend(block.pieces)
        return "\n".join(filter(None, map("".join, messages.values())))

    def withdraw(self, block: Block) -> None:
        self.shown.pop(block, None)
        block.withdrawn = True
        block.changed()

    def forget(self, call: CallBlock) -> None:
        self.withdraw(call)
        self.calls = [other for other in self.calls if other is not call]

    def warn(self, message: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS and message not in self.warnings:
            self.warnings.append(message)
