"""`make screenshot`: the real command in a pseudo-terminal, saved as an SVG."""

import sys
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support.terminal import Terminal

COLUMNS = 76


def styled(cell):
    colour = {"default": None, "brown": "yellow"}.get(cell.fg, cell.fg)
    return cell.data, Style(color=colour, bold=cell.bold, italic=cell.italics)


def main(target):
    with TemporaryDirectory() as folder, Terminal(folder, "chat", "demo", columns=COLUMNS) as chat:
        chat.say("delete cache.tmp and thesis.pdf")
        chat.answer("y")
        chat.wait_for("2 of 2")
        chat.wait_for_question()
        rows = [chat.screen.buffer[row] for row in range(2, chat.text.count("\n") + 1)]
    console = Console(record=True, width=COLUMNS, file=StringIO())
    for row in rows:
        line = Text.assemble(*(styled(row[column]) for column in range(COLUMNS)))
        line.rstrip()
        console.print(line)
    svg = console.export_svg(title="signoff chat demo", theme=MONOKAI, unique_id="signoff")
    # Without the web font that rich links to, the picture needs nothing from elsewhere.
    start, end = svg.index("@font-face"), svg.index(".signoff-matrix")
    Path(target).write_text(svg[:start] + svg[end:].replace("Fira Code", "DejaVu Sans Mono, Menlo"))


if __name__ == "__main__":
    main(sys.argv[1])
