"""The drawing of a tool call: its name, every one of its arguments, then its result."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Column, Table
from rich.text import Text

from signoff import Call, CallBlock, Json, Obj

_MAX_RESULT_LINES = 12
_MAX_RESULT_CHARACTERS = 1500
_MAX_INLINE_JSON = 50


def draw_call(block: CallBlock) -> RenderableType:
    heading = Text.assemble(("● ", "cyan"), (block.call.name.replace("\n", "\\n"), "bold"))
    return Group(heading, *_arguments(block.call), *_result(block))


def _arguments(call: Call) -> list[RenderableType]:
    if call.args is None:
        return [
            _hanging_indent(Text("  ▏"), Text(call.arguments)),
            Text(f"  {call.unreadable}", "red"),
        ]
    return [draw_arguments(call.args)]


def draw_arguments(args: Obj) -> RenderableType:
    parts: list[_Argument] = []
    for name, value in args.items():
        parts += _flatten(_name(name), value)
    return Group(*parts)


def _flatten(path: str, value: Json) -> Iterator["_Argument"]:
    """A value, or its parts if it holds text of several lines, so that this is shown as text."""
    if isinstance(value, dict) and _has_lines(value):
        for key, item in value.items():
            yield from _flatten(f"{path}.{_name(key)}", item)
    elif isinstance(value, list) and _has_lines(value):
        for n, item in enumerate(value):
            yield from _flatten(f"{path}[{n}]", item)
    else:
        yield _Argument(path, value)


def _has_lines(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_lines, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\n" in value


def _name(name: str) -> str:
    return name if name.isidentifier() else _json(name)


@dataclass(frozen=True)
class _Argument:
    """One argument. Whatever wraps stays indented, so no value can pass for a further argument."""

    name: str
    value: Json

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        label, value = Text(f"{self.name}: ", "cyan"), self.value
        text = _json(value)
        if _has_lines(value):
            rows = Text(value).wrap(console, max(2, options.max_width - 5), overflow="fold")
            text = "\n".join(f"▏{row.plain}" for row in rows)
        elif isinstance(value, dict | list) and len(text) > _MAX_INLINE_JSON:
            text = _json(value, indent=2)
        elif label.cell_len <= options.max_width // 2:
            yield _hanging_indent(Text("  ") + label, Text(text))
            return
        yield _hanging_indent(Text("  "), label)
        yield _hanging_indent(Text("    "), Text(text))


def _json(value: Json, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _result(block: CallBlock) -> list[RenderableType]:
    result = block.result_text
    if result is None:
        return []
    shown = "\n".join(result[:_MAX_RESULT_CHARACTERS].split("\n")[:_MAX_RESULT_LINES])
    more = f"… ({len(result):,} characters)" if len(shown) < len(result) else ""
    style = "red" if block.failed else "dim"
    return [_hanging_indent(Text("  → ", style), Text(shown + more, style))]


def _hanging_indent(label: Text, text: Text) -> RenderableType:
    row = Table.grid(Column(width=label.cell_len), Column(ratio=1, overflow="fold"), expand=True)
    row.add_row(label, text)
    return row
