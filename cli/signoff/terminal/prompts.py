"""The `Prompt` that renderers get at a real terminal."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from prompt_toolkit.formatted_text import ANSI, merge_formatted_text
from rich.console import Group, RenderableType
from rich.text import Text

from signoff.blocks.calls import CallBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.core.call import Call
from signoff.driver.policy import Objection
from signoff.files import read_text
from signoff.sanitize import visible
from signoff.terminal import arguments, editing
from signoff.terminal.checklist import Checklist
from signoff.terminal.cleaning import cleaned, printable
from signoff.terminal.external import run_on_file
from signoff.terminal.keyboard import Keyboard, with_alt_enter
from signoff.terminal.painter import Painter
from signoff.values import Obj

_MIN_LIST_ROWS = 5
_MAX_EDIT_BYTES = 32 << 20


class TerminalPrompt:
    """The prompt for one block. It adds to the screen what the block's renderer leaves out."""

    def __init__(
        self, block: InteractiveBlock, objection: Objection, painter: Painter, keyboard: Keyboard
    ) -> None:
        self.original = block
        self.objection = objection
        self.edited_args: Obj | None = None
        self._painter, self._keyboard = painter, keyboard
        self._card = ""
        """What was printed before the first question."""
        self._rows_printed = 0
        self._has_asked = False

    def show(self, renderable: RenderableType) -> None:
        text = self._painter.show(renderable)
        self._rows_printed += text.count("\n")
        if not self._has_asked:
            self._card += text

    async def choose(self, choices: Mapping[str, str]) -> str:
        return await self._answer(choices)

    async def checklist(
        self, title: str, items: Sequence[str], ticked: Sequence[bool], choices: Mapping[str, str]
    ) -> tuple[str, list[bool]]:
        checklist = Checklist(title, [printable(item) for item in items], ticked, self._painter)
        return await self._answer(choices, checklist), checklist.ticks

    async def line(self, label: str, default: str = "") -> str:
        typed = await self._read(printable(label), default)
        self.show(Text(label + typed))
        return typed

    async def edit(self, json_text: str) -> str:
        text = editing.as_yaml(json_text)
        if text is None:
            # The escapes of `visible` are JSON's own, so the meaning stays.
            return await self._edit(visible(json_text), "arguments.json")
        while True:
            text = await self._edit(text, "arguments.yaml")
            try:
                return editing.as_json(text)
            except ValueError as error:
                self.show(Text(f"That edit is not YAML: {error}", "red"))
            if await self.choose({"e": "edit again", "d": "discard the edit"}) == "d":
                return json_text

    @property
    def _call(self) -> Call | None:
        """The call that a yes would run."""
        call = self.original.call
        if call and self.edited_args is not None:
            return Call.of(call.id, call.name, self.edited_args)
        return call

    async def _answer(self, choices: Mapping[str, str], checklist: Checklist | None = None) -> str:
        """Ask until the person picks a choice. `v` shows the call in a pager, and asks again."""
        call = self._call
        view_key = {"v": "view"} if call and "v" not in choices else {}
        offered = {**choices, **view_key}
        list_keys = {"↑↓": "move", "space": "toggle"} if checklist else {}
        legend = _legend(list_keys | offered, self._painter.width)
        whole_list = self._painter.as_text(checklist.whole()) if checklist else ""
        if checklist and whole_list.count("\n") > self._painter.height // 2:
            self.show(checklist.whole())  # it may scroll, so first let all of it be seen
        self._complete_the_card(whole_list)
        rows_below = self._painter.as_text(legend).count("\n") + 1

        def question() -> ANSI:
            if not checklist:
                return self._ansi(reminder, legend)
            room = self._painter.height - rows_below - self._painter.as_text(reminder).count("\n")
            return self._ansi(reminder, checklist.around_cursor(room), legend)

        while True:
            reminder = self._reminder(rows_below, whole_list)
            await self._keyboard.discard_early_keys()
            bindings = checklist.bindings() if checklist else None
            key = await self._keyboard.answer(offered, question, bindings)
            if not (call and key in view_key):
                break
            await self._view_in_pager(call)
        if checklist:
            self.show(checklist.whole())
        self.show(Text(f"> {choices[key]}", "dim"))
        return key

    async def _view_in_pager(self, call: Call) -> None:
        pager = os.environ.get("PAGER") or shutil.which("less") or "more"
        await self._open_in(pager, visible(call.arguments), "arguments.json")
        self._rows_printed += self._painter.height  # a pager may have scrolled the card away

    async def _read(self, label: str, default: str) -> str:
        if not self._has_asked:
            self._complete_the_card()
            await self._keyboard.discard_early_keys()
        reminder = self._reminder(rows_below=default.count("\n") + 2)
        message = merge_formatted_text([self._ansi(reminder), label])
        return await self._keyboard.line(message, default, with_alt_enter())

    def _complete_the_card(self, checklist: str = "") -> None:
        """Before the first question, show what the person must know whichever renderer asks."""
        if self._has_asked:
            return
        self._has_asked = True
        call = self._call
        if call and (missing := arguments.missing_long_arguments(call, self._card + checklist)):
            self.show(Text("Not shown in full above:", "yellow"))
            rest = CallBlock(Call.of(call.id, call.name, missing))
            self.show(self._painter.draw_plainly(cleaned(rest, self._painter.redactor)))
        if self.original.doubt:
            self.show(Text(f"A rule could not decide this. {self.original.doubt}", "yellow"))

    def _reminder(self, rows_below: int, checklist: str = "") -> RenderableType:
        """The call in short, unless the screen has it already."""
        call, painter = self._call, self._painter
        if call is None:
            return Group()
        has_scrolled = self._rows_printed + checklist.count("\n") + rows_below > painter.height
        is_on_the_card = arguments.shows_name_and_short_arguments(call, self._card + checklist)
        if is_on_the_card and not has_scrolled and self.edited_args is None:
            return Group()
        rows = list(arguments.short_form(call).wrap(painter, painter.width, overflow="fold"))
        room = max(2, painter.height - rows_below - (_MIN_LIST_ROWS if checklist else 0))
        if len(rows) > room:
            rows[room - 1 :] = [Text("… and more: v shows all", "yellow")]
        return Group(*rows)

    def _ansi(self, *parts: RenderableType) -> ANSI:
        return ANSI(self._painter.as_ansi(Group(*parts)))

    async def _edit(self, text: str, file_name: str) -> str:
        if editor := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
            return await self._open_in(editor, text, file_name)
        if file_name.endswith(".json"):
            one_line = " ".join(map(str.strip, text.split("\n")))
            return await self._read("Edit, then press Enter.\n", one_line)
        label = "Edit, then press Enter. Alt-Enter starts a new line.\n"
        return await self._read(label, text.removesuffix("\n")) + "\n"

    async def _open_in(self, program: str, text: str, file_name: str) -> str:
        """Give the terminal to an editor or a pager. Returns the text as it left it."""
        with TemporaryDirectory() as folder, self._keyboard.input.cooked_mode():
            path = Path(folder, file_name)
            path.write_text(
                text if text.endswith("\n") else f"{text}\n", encoding="utf-8", newline=""
            )
            status = await run_on_file(program, path)
            if status:
                self.show(Text(f"{program} ended with status {status}.", "red"))
                return text
            return read_text(path, _MAX_EDIT_BYTES)


def _legend(choices: Mapping[str, str], width: int) -> Text:
    """The answers, in rows that never part a key from its label."""
    rows: list[Text] = []
    for key, label in choices.items():
        choice = Text.assemble((key, "bold cyan"), f" {label}")
        if rows and rows[-1].cell_len + 2 + choice.cell_len <= width:
            rows[-1].append("  ").append(choice)
        else:
            rows.append(choice)
    return Text("\n").join(rows)
