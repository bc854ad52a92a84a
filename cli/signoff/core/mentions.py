"""Finding a call's argument values in a pause's prompt or in an `effects` entry."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from signoff.values import ABSENT, Json, Obj, as_text

_TOKEN = re.compile(r"\w+")


class Mentions:
    """Any JSON value, as text to look for words in."""

    def __init__(self, value: Json, with_keys: bool = False) -> None:
        self._text = "\n".join(_words(value, with_keys)).casefold()

    @property
    def tokens(self) -> list[str]:
        """Its runs of letters and digits."""
        return _TOKEN.findall(self._text)

    def among(self, words: Iterable[str]) -> list[str]:
        """Those that it has as whole words: "deleted a.txt" has a.txt, and "data.txt" does not.

        The longest counts, so that prod/a.txt is not also taken for a.txt.
        """
        present = [word for word in words if word.casefold() in self._text]  # a quick first sieve
        text, found = self._text, set()
        for word in sorted({word.casefold() for word in present}, key=len, reverse=True):
            text, count = re.subn(rf"(?<![\w.-]){re.escape(word)}(?![\w-]|\.\w)", "\n", text)
            if count:
                found.add(word)
        return [word for word in present if word.casefold() in found]

    def has_all(self, words: set[str]) -> bool:
        return all(self.among([word]) for word in words)


class WordIndex:
    """Many words, of which `Mentions` need only look for the few that share a token with it."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}
        self._by_token: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, word: str) -> None:
        if word not in self._positions:
            self._positions[word] = len(self._positions)
            # A mention has all of the word's tokens, so any one will do. The rarest is quickest.
            tokens = _TOKEN.findall(word.casefold())
            rarest = min(tokens, key=lambda token: len(self._by_token.get(token, ())), default="")
            self._by_token[rarest].append(word)

    def mentioned_in(self, mentions: Mentions) -> list[str]:
        """As `Mentions.among` all the words, in the order in which they were added."""
        tokens = {"", *mentions.tokens}
        words = [word for token in tokens for word in self._by_token.get(token, ())]
        return mentions.among(sorted(words, key=self._positions.__getitem__))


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
