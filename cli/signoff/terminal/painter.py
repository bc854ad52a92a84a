"""Drawing blocks through their renderers. All that they return passes a last filter here."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import IO, Any

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.typed import ToolBlock
from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.files import write_out
from signoff.plugin_calls import name_of, wrap_plugin_errors
from signoff.plugins.parts import Renderer
from signoff.redaction import Redactor
from signoff.sanitize import disarm
from signoff.terminal.arguments import shows
from signoff.terminal.cleaning import cleaned, printable
from signoff.values import shorten

_UNCONCEALED = Style(conceal=False)
_MARKS = {
    "approved": ("✓", "green"),
    "answered": ("✓", "green"),
    "rejected": ("✗", "red"),
    "cancelled": ("⊘", "yellow"),
}


class Painter(Console):
    """A rich console that draws blocks, and prints nothing that a terminal would obey."""

    def __init__(
        self,
        renderers: Sequence[Renderer[Any]],
        redactor: Redactor,
        file: IO[str] | None = None,
        width: int | None = None,
    ) -> None:
        super().__init__(file=file, width=width, markup=False, emoji=False, highlight=False)
        self.renderers = renderers
        self.redactor = redactor

    def draw(self, block: Block) -> RenderableType:
        """What the first renderer for it makes of a cleaned block. rich calls this."""
        return _draw(block, self.renderers)

    def draw_plainly(self, block: Block) -> RenderableType:
        """What the last renderer for it, which is a built-in one, makes of a cleaned block."""
        own_type = [each for each in self.renderers if each.block_type is type(block)]
        return _draw(block, reversed(own_type))

    def picture(self, block: Block) -> RenderableType:
        """A block as the conversation shows it: where it came from, its verdict, its drawing."""
        clean = cleaned(block, self.redactor)
        origin = [Text(f"[{clean.subagent}]", "magenta")] if clean.subagent else []
        if isinstance(clean, InteractiveBlock) and clean.decision:
            return Group(*origin, *self._outcome(clean, clean.decision))
        return Group(*origin, clean)

    def _outcome(self, block: InteractiveBlock, decision: Decision) -> Iterator[RenderableType]:
        """A decided block. No renderer can make a refused or failed call look as if it had run."""
        if block.needs_decision or decision.is_no:
            yield _verdict(decision)
        if isinstance(block, CallBlock) and decision.edited_args is not None:
            block.call = Call.of(block.call.id, block.call.name, decision.edited_args)
            if isinstance(block, UIActionBlock):
                block.typed = None  # it has the arguments as they were proposed
        yield block
        called = getattr(block, "inner", block)
        if isinstance(called, CallBlock) and (decision.is_no or called.failed):
            result = shorten(called.result_text or "")
            is_drawn = shows(self.as_text(block), printable(result).removesuffix("…"))
            if not is_drawn:
                yield Text(f"  → {result}", "red" if called.failed else "dim")

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        """Render a part of a drawing with its long lines wrapped. rich calls this for each."""
        return super().render(_with_wrapping(renderable), options)

    def as_text(self, renderable: RenderableType) -> str:
        return "".join(segment.text for segment in self._segments(renderable))

    def as_ansi(self, renderable: RenderableType) -> str:
        with self.capture() as capture:
            self.print(Segments(self._segments(renderable)), crop=False, end="")
        return capture.get()

    def show(self, renderable: RenderableType) -> str:
        """Print it, and give the text that was printed."""
        segments = self._segments(renderable)
        text = "".join(segment.text for segment in segments)
        if self.is_terminal:
            with suppress(OSError):  # the terminal has hung up
                self.print(Segments(segments), crop=False, end="")
        else:
            unpadded = "\n".join(line.rstrip() for line in text.split("\n"))
            write_out(self.file, disarm(unpadded))
        return text

    def _segments(self, renderable: RenderableType) -> list[Segment]:
        with wrap_plugin_errors("a renderer"):
            return list(self.render(Sanitized(renderable)))

    def say(self, message: str, style: str = "") -> None:
        """Print a message of signoff's own, which may quote the agent."""
        self.show(Text(cleaned(message, self.redactor), style))


def _draw(block: Block, renderers: Iterable[Renderer[Any]]) -> RenderableType:
    """The drawing of the first renderer that applies, or else the block's summary."""
    subjects = [block.typed, block] if isinstance(block, UIActionBlock) and block.typed else [block]
    for renderer, subject in product(renderers, subjects):
        if renderer.draw is not None:
            with wrap_plugin_errors(f"the renderer {name_of(renderer.draw)}"):
                if renderer.applies_to(subject):
                    return _with_any_untyped_result(subject, renderer.draw(subject))
    return Text(block.summary())


def _verdict(decision: Decision) -> Text:
    mark, colour = _MARKS[decision.status]
    who = decision.by.replace("person", "you") if decision.is_by_a_person else decision.by
    message = f"{mark} {decision.status} by {who}"
    if decision.edited_args is not None:
        message += ", as edited"
    if decision.reason:
        message += f": {decision.reason}"
    return Text(message, colour)


def _with_wrapping(part: RenderableType) -> RenderableType:
    """A copy that wraps its long lines, if rich would cut them off."""
    if isinstance(part, Syntax):
        part = copy.copy(part)
        part.word_wrap, part.code_width = True, None
    elif isinstance(part, Text) and (part.no_wrap or part.overflow not in (None, "fold")):
        part = part.copy()
        part.no_wrap, part.overflow = False, "fold"
    elif isinstance(part, Table):
        part = copy.copy(part)
        part.columns = [replace(each, no_wrap=False, overflow="fold") for each in part.columns]
    return part


def _with_any_untyped_result(block: Block, picture: RenderableType) -> RenderableType:
    """Add a result that does not fit a typed block, such as an error, or it would go unseen."""
    if not isinstance(block, ToolBlock) or block.result is None or block.value is not None:
        return picture
    return Group(picture, Text(f"  → {shorten(block.result_text or '')}", "dim"))


@dataclass(frozen=True)
class Sanitized:
    """A renderable without control codes, links or concealed text, whichever renderer made it."""

    renderable: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for text, style, control in console.render(self.renderable, options):
            if style and (style.link or style.conceal):
                style = style.update_link(None) + _UNCONCEALED
            if not control:
                yield Segment(printable(text), style)
