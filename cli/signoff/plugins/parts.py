"""What plugins contribute for the terminal and for reports."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from signoff.blocks.block import Block
from signoff.blocks.interactive import InteractiveBlock
from signoff.core.decision import Decision
from signoff.results.model import Report
from signoff.values import Obj

if TYPE_CHECKING:
    from rich.console import RenderableType

BlockT = TypeVar("BlockT", bound=Block)


class Prompt(Protocol):
    """What a renderer's `ask` can do with the person."""

    original: InteractiveBlock
    """The block with its text unchanged: for building an answer, never for showing."""
    objection: Callable[[Decision], str | None]
    """Says why a decision could not be honoured, or gives None if it could."""
    edited_args: Obj | None
    """Set this after an edit, so that the prompt shows the arguments that a yes would run."""

    def show(self, renderable: RenderableType) -> None:
        """Print a block, or anything else that rich can."""

    async def choose(self, choices: Mapping[str, str]) -> str:
        """Offer keys, each with its label, and wait until one is typed and entered."""

    async def checklist(
        self, title: str, items: Sequence[str], ticked: Sequence[bool], choices: Mapping[str, str]
    ) -> tuple[str, list[bool]]:
        """Let the person tick items until they make a choice. Gives its key and the ticks."""

    async def line(self, label: str, default: str = "") -> str:
        """Read a line of text, with editing."""

    async def edit(self, json_text: str) -> str:
        """Let the person change some JSON, in $VISUAL or $EDITOR, or else inline.

        If it has text of several lines, they edit it as YAML. What comes back is JSON again.
        """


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
