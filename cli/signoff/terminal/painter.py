"""The one way onto the screen. Whatever a renderer returns passes a last filter here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from signoff.blocks.block import Block
from signoff.blocks.typed import ToolBlock
from signoff.files import write_out
from signoff.plugin_calls import name_of, wrap_plugin_errors
from signoff.plugins.parts import Renderer
from signoff.redaction import Redactor
from signoff.sanitize import disarm
from signoff.terminal.cleaning import cleaned, printable
from signoff.values import shorten

_UNCONCEALED = Style(conceal=False)


class Painter(Console):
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
        for renderer in self.renderers:
            if renderer.draw is not None:
                with wrap_plugin_errors(f"the renderer {name_of(renderer.draw)}"):
                    if renderer.applies_to(block):
                        return _with_any_untyped_result(block, renderer.draw(block))
        return Text(block.summary())

    def picture(self, block: Block) -> RenderableType:
        clean = cleaned(block, self.redactor)
        return Group(Text(f"[{clean.subagent}]", "magenta"), clean) if clean.subagent else clean

    def show(self, renderable: RenderableType, when_ready: Callable[[], object] = tuple) -> None:
        """`when_ready` is called between the rendering, which can be slow, and the printing."""
        with wrap_plugin_errors("a renderer"):
            segments = list(self.render(Filtered(renderable)))
        if self.is_terminal:
            with self:  # buffers until the block ends
                self.print(Segments(segments), crop=False, end="")
                when_ready()
        else:
            when_ready()
            lines = "".join(segment.text for segment in segments).split("\n")
            write_out(self.file, disarm("\n".join(line.rstrip() for line in lines)))

    def say(self, words: str, style: str = "") -> None:
        """Words of the host's, which may quote the agent."""
        self.show(Text(cleaned(words, self.redactor), style))


def _with_any_untyped_result(block: Block, picture: RenderableType) -> RenderableType:
    """A result that does not fit a typed block, such as an error, must not pass for none yet."""
    if not isinstance(block, ToolBlock) or block.result is None or block.value is not None:
        return picture
    return Group(picture, Text(f"  → {shorten(block.result_text or '')}", "dim"))


@dataclass(frozen=True)
class Filtered:
    """Leaves no control code, link or concealed text, whichever renderer made it."""

    renderable: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for text, style, control in console.render(self.renderable, options):
            if style and (style.link or style.conceal):
                style = style.update_link(None) + _UNCONCEALED
            if not control:
                yield Segment(printable(text), style)
