"""Finding a call's argument values in a pause's prompt or in an `effects` entry."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from signoff.values import ABSENT, Json, Obj, as_text


class Mentions:
    """Any JSON value, as text to look for words in."""

    def __init__(self, value: Json) -> None:
        self._text = "\n".join(_words(value, with_keys=True)).casefold()

    def among(self, words: Iterable[str]) -> list[str]:
        """Those that it has as whole words: "deleted a.txt" has a.txt, and "data.txt" does not."""
        # The plain search is far quicker, and rules out nearly all.
        present = [word for word in words if word.casefold() in self._text]
        return [word for word in present if self._has_whole(word.casefold())]

    def has_all(self, words: set[str]) -> bool:
        return len(self.among(words)) == len(words)

    def has_any(self, words: set[str]) -> bool:
        return bool(self.among(words))

    def _has_whole(self, word: str) -> bool:
        return bool(re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-]|\.\w)", self._text))


def argument_values(args: Obj | None) -> set[str]:
    return {_plain_path(word) for word in _words(args or {}, with_keys=False)}


def _plain_path(word: str) -> str:
    """A tool that is given ./a.txt may well log /srv/a.txt."""
    return posixpath.normpath(word) if word.startswith("./") else word


def _words(value: Json, with_keys: bool, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            if with_keys:
                yield name
            yield from _words(item, with_keys, name)
    elif isinstance(value, list):
        for item in value:
            yield from _words(item, with_keys, key)
    elif isinstance(value, bool) or value in (None, ""):
        yield f"{key}={as_text(value)}"  # on its own, `true` could be anyone's
    elif isinstance(value, float) and value.is_integer():
        yield str(int(value))
    elif value is not ABSENT:
        yield as_text(value)
