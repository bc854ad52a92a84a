"""Cutting streamed Markdown into finished parts, so that each is drawn only once."""

import re
from dataclasses import dataclass

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_MAX_TAIL_CHARACTERS = 1500
_MAX_TAIL_LINES = 16
_KEPT_OF_A_LONG_LINE = 200


class MarkdownStream:
    """A message's Markdown as it arrives, cut between paragraphs where that is possible."""

    def __init__(self) -> None:
        self.tail = ""
        """The text that may still change, and so is redrawn in each frame."""

    def add(self, text: str) -> str:
        """Take more text, and return what is now finished."""
        *lines, partial_line = (self.tail + text).split("\n")
        cut, fence = _scan(lines, partial_line)
        # What is cut off inside a code block or a table needs its start again, to be drawn as one.
        reopening = [fence.line] if fence else []

        if len(partial_line) > _MAX_TAIL_CHARACTERS:
            head, rest = _break_long_line(partial_line)
            finished, tail = [*lines, head], [*reopening, rest]
        elif _is_too_long(lines[cut:]):
            finished, tail = lines, [*(reopening or _table_heading(lines[cut:])), partial_line]
        else:
            finished, tail = lines[:cut], [*lines[cut:], partial_line]
        self.tail = "\n".join(tail)
        return "\n".join(finished).strip("\n")


@dataclass(frozen=True)
class _Fence:
    """The line that opened a code block, and its backticks or tildes."""

    line: str
    marks: str

    def is_closed_by(self, line: str) -> bool:
        marks = line.strip()
        return marks.startswith(self.marks) and set(marks) == set(self.marks)


def _scan(lines: list[str], partial_line: str) -> tuple[int, _Fence | None]:
    """The index at which the last paragraph starts, and the code block that is open at the end."""
    start, fence = 0, None
    for index, line in enumerate(lines):
        if marks := _FENCE.match(line):
            if fence is None:
                fence = _Fence(line, marks[1])
            elif fence.is_closed_by(line):
                fence = None
        following = lines[index + 1] if index + 1 < len(lines) else partial_line
        # After a blank line, an indented one would still belong to the list above.
        ends_paragraph = not line.strip() and following[:1].strip()
        if ends_paragraph and fence is None:
            start = index + 1
    return start, fence


def _is_too_long(lines: list[str]) -> bool:
    return len(lines) > _MAX_TAIL_LINES or sum(map(len, lines)) > _MAX_TAIL_CHARACTERS


def _table_heading(lines: list[str]) -> list[str]:
    """The heading and the rule below it, if the lines are a table with rows."""
    is_table = all(line.lstrip().startswith("|") for line in lines)
    return lines[:2] if is_table and len(lines) > 2 else []


def _break_long_line(line: str) -> tuple[str, str]:
    """Break it near its end: after a space, if there is one."""
    space = line.rfind(" ", -_KEPT_OF_A_LONG_LINE)
    position = space + 1 if space >= 0 else len(line) - _KEPT_OF_A_LONG_LINE
    return line[:position], line[position:]
