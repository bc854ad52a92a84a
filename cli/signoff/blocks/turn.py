"""One user message and everything that follows from it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from signoff.attachments import Attachment
from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import NoticeBlock, TextBlock
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate
from signoff.core.turns import TurnRecord
from signoff.errors import SignoffError
from signoff.values import Obj

_MAX_WARNINGS = 100


@dataclass(eq=False)
class Turn:
    """A turn as plugins and programs see it: its blocks, its calls and what went wrong."""

    say: str
    record: TurnRecord = field(default_factory=lambda: TurnRecord([]), repr=False)
    """What happened, as the core has it. Checks, expectations and reports go by this."""
    shown: dict[Block, None] = field(default_factory=dict, repr=False)
    call_blocks: dict[CallRecord, CallBlock] = field(default_factory=dict, repr=False)
    gates: dict[Block, Gate] = field(default_factory=dict, repr=False)
    """The gate that each interactive block shows."""
    errors: list[SignoffError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic, repr=False)
    first_token: float | None = None
    """Seconds until the first text or call."""
    attachments: Sequence[Attachment] = ()
    seconds: float = 0
    """How long the agent's runs took."""
    tokens: list[int | None] = field(default_factory=list)
    """Each run's tokens. None for one that produced something, and gave no `usage`."""

    @property
    def blocks(self) -> list[Block]:
        """In wire order."""
        return list(self.shown)

    @property
    def calls(self) -> list[CallBlock]:
        """Every call proposed, also those inside approvals."""
        return list(self.call_blocks.values())

    @property
    def is_empty(self) -> bool:
        """Whether the agent produced nothing: no text, call, state, activity or event."""
        content = (block for block in self.shown if not isinstance(block, NoticeBlock))
        has_content = any(not isinstance(b, TextBlock) or b.text.strip() for b in content)
        return not (has_content or self.record.calls)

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

    def add_usage(self, ends: Sequence[Obj], has_produced: bool) -> None:
        """Count a response's tokens, from the last event of each of its runs [RUN-8]."""
        entries = [entry for end in ends for entry in end.get("usage") or ()]
        if has_produced and not entries:
            self.tokens.append(None)
        for entry in entries:
            parts = [entry.get("inputTokens"), entry.get("outputTokens")]
            added_up = None if None in parts else sum(parts)
            self.tokens.append(entry.get("totalTokens", added_up))

    def withdraw(self, block: Block) -> None:
        self.shown.pop(block, None)
        block.withdrawn = True
        block.changed()

    def warn(self, message: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS and message not in self.warnings:
            self.warnings.append(message)
