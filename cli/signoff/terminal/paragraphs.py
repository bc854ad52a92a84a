"""Cutting streamed Markdown into parts that are finished, so they are drawn once."""

import re

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_LONGEST_TAIL, _MOST_TAIL_LINES = 1500, 16


class Paragraphs:
    def __init__(self) -> None:
        self.tail = ""
        """What may still change."""

    def add(self, text: str) -> str:
        """Take more text, and give up what is now finished."""
        self.tail += text
        *lines, unfinished = self.tail.split("\n")
        fence, opener, cut, start = "", "", 0, 0
        for n, line in enumerate(lines):
            marks = _FENCE.match(line)
            if marks and not fence:
                fence, opener = marks[1], line
            elif marks and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
            following = lines[n + 1] if n + 1 < len(lines) else unfinished
            # After a blank line, an indented one would still belong to the list above.
            if not fence and not line.strip() and following[:1].strip():
                cut = start = n + 1

        carried = []
        rest = lines[start:]
        if len(rest) > _MOST_TAIL_LINES or (rest and sum(map(len, rest)) > _LONGEST_TAIL):
            cut = len(lines)
            is_table = all(line.lstrip().startswith("|") for line in rest)
            carried = [opener] if fence else rest[:2] if is_table and len(rest) > 2 else []
        finished = "\n".join(lines[:cut])
        self.tail = "\n".join([*carried, *lines[cut:], unfinished])
        if len(unfinished) > _LONGEST_TAIL:  # one endless line: break it, at a space if it has one
            at = unfinished.rfind(" ", -200) + 1 or len(unfinished) - 200
            finished = "\n".join([*lines, unfinished[:at]])
            self.tail = (f"{opener}\n" if fence else "") + unfinished[at:]
        return finished.strip("\n")
