"""A list of items to tick: how it looks, and its keys."""

from collections.abc import Sequence

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

_BORDERS = len("│  │")
_MARGIN = len("> [x] ")


class Checklist:
    """The items, their ticks and the cursor, drawn as a panel."""

    def __init__(
        self, title: str, items: Sequence[str], ticked: Sequence[bool], console: Console
    ) -> None:
        self.ticks = list(ticked)
        self._title, self._items, self._console = title, items, console
        self._cursor = 0

    def bindings(self) -> KeyBindings:
        bindings = KeyBindings()
        if self._items:
            bindings.add("up")(lambda _: self._move(-1))
            bindings.add("down")(lambda _: self._move(1))
            # The spaces of a sentence that someone types here must not change the ticks.
            nothing_typed = Condition(lambda: not get_app().current_buffer.text)
            bindings.add(" ", filter=nothing_typed)(lambda _: self._toggle())
        return bindings

    def whole(self) -> Panel:
        """All of the items, without the cursor."""
        return self._panel([row for n in range(len(self._items)) for row in self._rows(n, "  ")])

    def around_cursor(self, height: int) -> Panel:
        """As much of the list as fits in so many rows."""
        items = [
            self._rows(n, "> " if n == self._cursor else "  ") for n in range(len(self._items))
        ]
        rows = [row for item in items for row in item]
        room = max(1, height - 2)
        cursor_row = sum(map(len, items[: self._cursor]))
        centred = cursor_row - room // 2
        first = max(0, min(centred, len(rows) - room))
        return self._panel(rows[first : first + room])

    def _move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self._items)

    def _toggle(self) -> None:
        self.ticks[self._cursor] = not self.ticks[self._cursor]

    def _rows(self, n: int, pointer: str) -> list[Text]:
        width = max(1, self._console.width - _BORDERS - _MARGIN)
        item = Text(self._items[n], "" if self.ticks[n] else "dim")
        first, *more = item.wrap(self._console, width, overflow="fold")
        box = ("[x] ", "green") if self.ticks[n] else "[ ] "
        indented = [Text.assemble(" " * _MARGIN, row) for row in more]
        return [Text.assemble((pointer, "cyan"), box, first), *indented]

    def _panel(self, rows: list[Text]) -> Panel:
        title = Text(f"{self._title} · {sum(self.ticks)} of {len(self._items)} selected", "bold")
        return Panel(Text("\n").join(rows), title=title, title_align="left", border_style="yellow")
