"""The drawings of text, reasoning and one-line notices."""

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import Markdown, TableElement
from rich.text import Text

from signoff import Block, NoticeBlock, TextBlock

# Raw HTML and link definitions would be parsed and then not shown, which hides text.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["reference", "image"])


class _FoldingTable(TableElement):
    """A Markdown table that wraps a cell that is too wide, where rich would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in getattr(table, "columns", ()):
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    """rich's Markdown, with tables that lose no text."""

    elements = Markdown.elements | {"table_open": _FoldingTable}


def draw_text(block: TextBlock) -> RenderableType:
    markdown = _Markdown("", code_theme="ansi_dark", hyperlinks=False)
    speaker = "" if block.role == "assistant" else f"*{block.role}:* "
    markdown.parsed = _PARSER.parse(speaker + block.text)
    return markdown


def draw_reasoning(block: TextBlock) -> RenderableType:
    return Text(block.text.strip(), "dim italic")


def draw_aside(block: Block) -> RenderableType:
    if isinstance(block, NoticeBlock):
        return Text(f"· {block.summary()}", "red" if block.is_error else "dim")
    return Text(f"· {block.kind}: {block.summary()}", "dim")
