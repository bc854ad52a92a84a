"""Checks that a card shows all of a call's arguments, and the short form of a call."""

import json
import re
from collections.abc import Iterator

from rich.text import Text

from signoff.core.call import Call
from signoff.sanitize import visible
from signoff.values import Json, Obj

_MAX_SHORT_ARGUMENT = 200
_MAX_FLAG_LENGTH = 12
# What drawing adds to a value: wrapping, quoting and borders.
_DECORATION = re.compile(r"""[\s"'\\\u2500-\u259f]""")


def shows(drawing: str, text: str) -> bool:
    """Whether each line of the text is in the drawing, however it is wrapped or quoted."""
    drawing, position = _DECORATION.sub("", drawing), 0
    for line in visible(text).split("\n"):
        line = _DECORATION.sub("", line)
        position = drawing.find(line, position)
        if position < 0:
            return False
        position += len(line)
    return True


def missing_long_arguments(call: Call, drawing: str) -> Obj:
    """The long arguments that the drawing crops or leaves out."""
    return {
        name: value
        for name, value in (call.args or {}).items()
        if not (_is_short(value) or _shows_value(drawing, value))
    }


def shows_name_and_short_arguments(call: Call, drawing: str) -> bool:
    short = filter(_is_short, (call.args or {}).values())
    return shows(drawing, call.name) and all(_shows_value(drawing, value) for value in short)


def short_form(call: Call) -> Text:
    """The tool's name and its short arguments, with only the size of the long ones."""
    text = Text.assemble(("● ", "cyan"), (visible(call.name).replace("\n", "\\n"), "bold"))
    for name, value in (call.args or {}).items():
        text.append(f"  {name if name.isidentifier() else _json(name)}: ", "cyan")
        text.append(Text(_json(value)) if _is_short(value) else Text(f"({_size(value)})", "dim"))
    return text


def without_long_arguments(message: str, call: Call) -> str:
    """A pause's message without the long texts that it quotes from its call, as many servers do."""
    for text in _leaves(call.args):
        if isinstance(text, str) and text.strip() and not _is_short(text):
            spellings = (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text), text)
            for quoted in spellings:
                message = message.replace(quoted, "…")
    return message


def _shows_value(drawing: str, value: Json) -> bool:
    texts = [leaf if isinstance(leaf, str) else _json(leaf) for leaf in _leaves(value)]
    if isinstance(value, dict | list):
        # A flag inside it, such as a step's "enabled", may well be drawn as a tick or a colour.
        texts = [text for text in texts if len(text) > _MAX_FLAG_LENGTH] or texts
    return shows(drawing, "\n".join(texts))


def _leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _is_short(value: Json) -> bool:
    return not _is_multiline(value) and len(_json(value)) <= _MAX_SHORT_ARGUMENT


def _is_multiline(value: Json) -> bool:
    return isinstance(value, str) and "\n" in value.strip()


def _size(value: Json) -> str:
    if _is_multiline(value):
        return f"{len(value.splitlines()):,} lines"
    return f"{len(value if isinstance(value, str) else _json(value)):,} characters"


def _json(value: Json) -> str:
    return visible(json.dumps(value, ensure_ascii=False))
