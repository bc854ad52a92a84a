"""A tool call: its name, every one of its arguments, then its result."""

import json

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from signoff import Call, CallBlock, Json

_RESULT_LINES, _RESULT_CHARACTERS = 12, 1500


def draw_call(block: CallBlock) -> RenderableType:
    heading = Text.assemble(("● ", "cyan"), (block.call.name, "bold"))
    return Group(heading, *_arguments(block.call), *_result(block))


def _arguments(call: Call) -> list[RenderableType]:
    if call.args is None:
        return [_indented(Text(call.arguments)), _indented(Text(str(call.unreadable), "red"))]
    return [_argument(name, value) for name, value in call.args.items()]


def _argument(name: str, value: Json) -> RenderableType:
    label = Text(f"{name}: ", "cyan")
    if isinstance(value, str) and "\n" not in value:
        return _indented(label + Text(f'"{value}"', "default"))
    compact = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):  # the bar keeps a line of the text from passing for an argument
        body = "\n".join(f"▏{line}" for line in value.split("\n"))
    elif len(compact) > 50:
        body = json.dumps(value, ensure_ascii=False, indent=2)
    else:
        return _indented(label + Text(compact, "default"))
    return Group(_indented(label), _indented(Text(body), 4))


def _result(block: CallBlock) -> list[RenderableType]:
    result = block.result_text
    if result is None:
        return []
    shown = "\n".join(result[:_RESULT_CHARACTERS].split("\n")[:_RESULT_LINES])
    more = f"… ({len(result):,} characters)" * (len(shown) < len(result))
    row = Table.grid(Column(no_wrap=True), Column(overflow="fold"))
    row.add_row("  → ", Text(shown + more), style="red" if block.failed else "dim")
    return [row]


def _indented(text: Text, columns: int = 2) -> RenderableType:
    return Padding(text, (0, 0, 0, columns), expand=False)
