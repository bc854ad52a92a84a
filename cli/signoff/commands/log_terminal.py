"""The log on a terminal: coloured lines, with the progress line kept below them."""

import os
import shutil
import sys
from collections.abc import Sequence

from rich.cells import set_cell_size
from rich.color import ColorSystem
from rich.control import Control
from rich.segment import ControlType
from rich.style import Style

from signoff.files import write_out

Part = tuple[str, str | Style | None]
"""A piece of text that is already escaped, and its style."""

_ERASE_LINE = str(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 0)))


class LogTerminal:
    """Writes with rich's styles and control codes.

    It does not use rich's Console and Live, whose layout of each line made a suite of 1,000 quick
    scenarios take a quarter more CPU.
    """

    def __init__(self) -> None:
        self._colours = None if os.environ.get("NO_COLOR") else ColorSystem.STANDARD
        self._progress = ""

    def write(self, parts: Sequence[Part]) -> None:
        text = "".join(self._styled(*part) for part in parts)
        write_out(sys.stdout, _ERASE_LINE + text + self._progress)

    def set_progress(self, text: str) -> None:
        """Show the progress line, or remove it if the text is empty."""
        # A line that wrapped could not be erased.
        cropped = set_cell_size(text, shutil.get_terminal_size().columns - 1).rstrip()
        self._progress = self._styled(cropped, "dim")
        self.write([])

    def _styled(self, text: str, style: str | Style | None) -> str:
        if not style:
            return text
        parsed = Style.parse(style) if isinstance(style, str) else style
        return parsed.render(text, color_system=self._colours)
