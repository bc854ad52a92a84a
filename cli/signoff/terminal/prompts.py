"""The `Prompt` that renderers get at a real terminal."""

import asyncio
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from prompt_toolkit import PromptSession
from rich.console import Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

from signoff.blocks.interactive import InteractiveBlock
from signoff.driver.policy import Objection
from signoff.files import read_text
from signoff.sanitize import visible
from signoff.terminal.cleaning import printable
from signoff.terminal.keyboard import Keyboard, interrupt, leave_unanswered
from signoff.terminal.painter import Filtered, Painter


class TerminalPrompt:
    def __init__(
        self, block: InteractiveBlock, objection: Objection, painter: Painter, keyboard: Keyboard
    ) -> None:
        self.original = block
        self.objection = objection
        self._painter, self._keyboard = painter, keyboard
        self._has_shown = False

    def show(self, renderable: RenderableType) -> None:
        self._painter.show(
            renderable, tuple if self._has_shown else self._keyboard.distrust_pending
        )
        self._has_shown = True

    async def choose(self, choices: Mapping[str, str]) -> str:
        with self._live(_legend(choices)):
            key = await self._keyboard.choose(choices)
        self.show(Text(f"> {choices[key]}", "dim"))
        return key

    async def checklist(
        self, title: str, items: Sequence[str], ticked: Sequence[bool], choices: Mapping[str, str]
    ) -> tuple[str, list[bool]]:
        ticks, cursor = list(ticked), 0
        legend = _legend({"↑↓": "move", "space": "toggle", **choices})
        room = max(3, self._painter.height - 6)
        if len(items) > room:  # the list scrolls, so first let all of it be seen
            self.show(_checklist(title, items, ticks, None, len(items)))
        with self._live("") as live:
            while True:
                live(Group(_checklist(title, items, ticks, cursor, room), legend))
                key = await self._keyboard.choose([*choices, "up", "down", "j", "k", " "])
                if key in choices:
                    break
                if key == " " and ticks:
                    ticks[cursor] = not ticks[cursor]
                cursor += {"up": -1, "k": -1, "down": 1, "j": 1}.get(key, 0)
                cursor %= max(1, len(items))
        self.show(_checklist(title, items, ticks, None, len(items)))
        self.show(Text(f"> {choices[key]}", "dim"))
        return key, ticks

    async def line(self, label: str, default: str = "") -> str:
        session: PromptSession[str] = PromptSession(
            input=self._keyboard.input, interrupt_exception=InterruptedError
        )
        self._keyboard.hand_over()
        label = printable(label)
        try:
            return await session.prompt_async(label, default=default, handle_sigint=False)
        except InterruptedError:
            await interrupt()
        except EOFError:
            leave_unanswered()

    async def edit(self, json_text: str) -> str:
        json_text = visible(json_text)  # its escapes are JSON's own, so the meaning stays
        if editor := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
            edited = await self._in_editor(editor, json_text)
        else:
            self.show(Text("Edit, then press Enter.", "dim"))
            edited = await self.line("", " ".join(map(str.strip, json_text.split("\n"))))
        await self._keyboard.settle()
        self._has_shown = False  # what follows is a new question
        return edited

    async def _in_editor(self, editor: str, text: str) -> str:
        with TemporaryDirectory() as folder, self._keyboard.input.cooked_mode():
            path = Path(folder, "arguments.json")
            path.write_text(f"{text}\n", encoding="utf-8")
            process = await asyncio.create_subprocess_shell(f"{editor} {shlex.quote(str(path))}")
            if status := await process.wait():
                self.show(Text(f"{editor} ended with status {status}.", "red"))
                return text
            return read_text(path, 32 << 20)

    @contextmanager
    def _live(self, first: RenderableType) -> Iterator[Any]:
        """Lines that can be redrawn, and vanish at the end."""
        with Live(
            Filtered(first), console=self._painter, auto_refresh=False, transient=True
        ) as live:
            yield lambda renderable: live.update(Filtered(renderable), refresh=True)


def _legend(choices: Mapping[str, str]) -> Text:
    parts = (Text.assemble((key, "bold cyan"), f" {label}") for key, label in choices.items())
    return Text("  ").join(parts)


def _checklist(
    title: str, items: Sequence[str], ticks: Sequence[bool], cursor: int | None, room: int
) -> RenderableType:
    first = max(0, min((cursor or 0) - room // 2, len(items) - room))
    rows = [
        Text.assemble(
            ("> " if n == cursor else "  ", "cyan"),
            ("[x] ", "green") if ticks[n] else "[ ] ",
            (items[n].replace("\n", "\n      "), "" if ticks[n] else "dim"),
        )
        for n in range(first, min(first + room, len(items)))
    ]
    heading = Text(f"{title} · {sum(ticks)} of {len(items)} selected", "bold")
    return Panel(Group(*rows), title=heading, title_align="left", border_style="yellow")
