"""Finding typos in rules: valid YAML that means something else, and so would never match."""

import re

from signoff.errors import UsageError
from signoff.scenario.document import Document, Node

_ENDS_UNSEEN = re.compile(r"^[\xa0\u200b-\u200f\u2060\ufeff]|[\xa0\u200b-\u200f\u2060\ufeff]$")
_CURLY_QUOTED = re.compile(r"[“”„‘’].*[“”‘’]")  # noqa: RUF001
_LEADING_ZERO = re.compile(r"0[0-9]+")
_ESCAPED_BY_ACCIDENT = re.compile(r"[\a\b\f\v]|^[A-Za-z]:[\t\r\n]\w")
_MORE_THAN_A_NAME = re.compile(r"[\s;#]")


def check_matcher(document: Document, node: Node) -> None:
    """Check a tool's name or a matcher, and all that is inside it."""
    if message := _typo_in_value(node):
        raise UsageError(message, document.at(node.line))
    for key, child in document.children(node.value).items():
        if isinstance(key, str) and _ENDS_UNSEEN.search(key):
            message = f"the key {key!a} starts or ends with an invisible character. Type it again"
            raise UsageError(message, document.at(child.line))
        check_matcher(document, child)


def check_tool(document: Document, node: Node) -> None:
    check_matcher(document, node)
    if node.text and node.is_plain and _MORE_THAN_A_NAME.search(node.text):
        message = (
            f"`{node.text}` is read as the name of one tool. Write one entry for each tool, with "
            "a space before any comment. If that is its name, put it in quotes"
        )
        raise UsageError(message, document.at(node.line))


def _typo_in_value(node: Node) -> str | None:
    text = node.text
    if text is None:
        return None
    if not node.is_plain:
        if _ESCAPED_BY_ACCIDENT.search(text):
            return 'inside "...", a backslash makes a control character. Use single quotes'
        return None
    if text == "":
        return "this has no value. Quote one that starts with #, or write null or {exists: true}"
    if _CURLY_QUOTED.fullmatch(text):
        return 'YAML takes curly quotes as part of the text. Put it in straight ones: "..."'
    if _ENDS_UNSEEN.search(text):
        return f"{text!a} starts or ends with an invisible character. Type it again"
    if _LEADING_ZERO.fullmatch(text):
        return f'{text} is read as the number {node.value}. Write that, or "{text}" for the text'
    return None
