"""A tool call: its name, every one of its arguments, then its result."""

import json

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from signoff import Call, CallBlock, Json

_RESULT_LINES, _RESULT_CHARACTERS = 12, 1500
_LONGEST_LABEL_BESIDE_ITS_VALUE = 24


def draw_call(block: CallBlock) -> RenderableType:
    heading = Text.assemble(("● ", "cyan"), (block.call.name.replace("\n", "\\n"), "bold"))
    return Group(heading, *_arguments(block.call), *_result(block))


def _arguments(call: Call) -> list[RenderableType]:
    if call.args is None:
        return [_hanging(Text("  ▏"), Text(call.arguments)), Text(f"  {call.unreadable}", "red")]
    return [_argument(name, value) for name, value in call.args.items()]


def _argument(name: str, value: Json) -> RenderableType:
    """Whatever wraps or breaks stays indented, so no value can pass for a further argument."""
    label = Text(f"{name if name.isidentifier() else _json(name)}: ", "cyan")
    text = _json(value)
    if isinstance(value, str) and "\n" in value:
        text = "\n".join(f"▏{line}" for line in value.split("\n"))
    elif isinstance(value, dict | list) and len(text) > 50:
        text = _json(value, indent=2)
    elif len(label) <= _LONGEST_LABEL_BESIDE_ITS_VALUE:
        return _hanging(Text("  ") + label, Text(text))
    return Group(_hanging(Text("  "), label), _hanging(Text("    "), Text(text)))


def _json(value: Json, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _result(block: CallBlock) -> list[RenderableType]:
    result = block.result_text
    if result is None:
        return []
    shown = "\n".join(result[:_RESULT_CHARACTERS].split("\n")[:_RESULT_LINES])
    more = f"… ({len(result):,} characters)" if len(shown) < len(result) else ""
    style = "red" if block.failed else "dim"
    return [_hanging(Text("  → ", style), Text(shown + more, style))]


def _hanging(label: Text, text: Text) -> RenderableType:
    row = Table.grid(Column(width=label.cell_len, no_wrap=True), Column(overflow="fold"))
    row.add_row(label, text)
    return row
