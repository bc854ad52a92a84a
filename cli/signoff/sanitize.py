"""Text from an agent, made harmless for a terminal, a log or an XML file."""

import re
import unicodedata

_UNUSUAL = re.compile(r"[^\n\x20-\x7e]")
_UNSEEN_CATEGORIES = {"Cc", "Cf", "Co", "Cs", "Zl", "Zp"}
# Marks and letters that draw nothing: fillers, variation selectors, noncharacters.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffe\uffff"
    "\U000e0000-\U000e0fff]"
)
# GitHub Actions, Azure Pipelines and TeamCity obey these when they appear in a job's output.
_CI_COMMAND = re.compile(r"(?m)^([^\S\n]*):(?=:)|#(?=#(?:vso|teamcity)?\[)")


def visible(text: str, backslash: str = "\\") -> str:
    """Spell out, as JSON escapes, every character that could hide, move or reorder text."""
    return _UNUSUAL.sub(lambda found: _spell_out(found).replace("\\", backslash), text)


def for_log(text: str) -> str:
    """Visible text that a CI runner will not take for a command."""
    return disarm(visible(text))


def disarm(text: str) -> str:
    return _CI_COMMAND.sub(lambda found: f"{found[0]}\\", text)


def _spell_out(found: re.Match[str]) -> str:
    char = found[0]
    if unicodedata.category(char) not in _UNSEEN_CATEGORIES and not _BLANKS.match(char):
        return char
    if char in "\u200c\u200d\ufe0f" and _shapes_its_neighbour(found):
        return char
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return {"\r": r"\r", "\t": r"\t"}.get(char) or "".join(rf"\u{unit}" for unit in units)


def _shapes_its_neighbour(found: re.Match[str]) -> bool:
    """Emoji and scripts such as Persian need one joiner between their own characters."""
    before = found.string[found.start() - 1 : found.start()]
    return before > "\u05ff" and before not in ("\u200c", "\u200d", found[0])
