"""What plugins contribute for the terminal and for reports."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from signoff.blocks.block import Block

if TYPE_CHECKING:
    from rich.console import RenderableType

    from signoff.pauses.decision import Decision
    from signoff.results.model import Report
    from signoff.terminal.prompts import Prompt

BlockT = TypeVar("BlockT", bound=Block)


@dataclass(frozen=True)
class Renderer(Generic[BlockT]):
    """How to draw a kind of block, how to ask a person about it, or both."""

    block_type: type[BlockT]
    draw: Callable[[BlockT], RenderableType] | None = None
    """Gets a copy of the block in which all text is already harmless."""
    ask: Callable[[BlockT, Prompt], Awaitable[Decision]] | None = None
    when: Callable[[BlockT], bool] | None = None

    def applies_to(self, block: Any) -> bool:
        return isinstance(block, self.block_type) and (self.when is None or self.when(block))


@dataclass(frozen=True)
class Reporter:
    """Turns the results into text, for `--report NAME=FILE`."""

    name: str
    render: Callable[[Report], str]
    automatic: bool = False
    """Run it after every suite, unasked, and print what it returns."""
