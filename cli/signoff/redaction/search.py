"""Finding known secrets in text, in time that does not grow with their number."""

import base64
import json
import re
from bisect import bisect_left, insort
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
SHORTEST = 3
LONG = 8
"""A shorter secret counts only as a whole word: elsewhere it is likely to be chance."""

_FEW = 64
_CUT = "…"
_SHORTEST_CUT = 4
# After a JSON escape such as \n, a word starts although a letter comes before it.
_WORD_START = re.compile(r"(?<!\w)|(?<=\\[nrt])")
_WORD_END = re.compile(r"(?!\w)")


class Secrets:
    """A set of secrets, indexed by their first characters so that adding one is cheap."""

    def __init__(self) -> None:
        self._forms: set[str] = set()
        self._sorted: list[str] = []
        self._lengths: dict[str, list[int]] = {}
        """The lengths of the forms that begin with these characters, shortest first."""
        self._added: set[str] = set()

    def __len__(self) -> int:
        return len(self._added)

    def __contains__(self, text: str) -> bool:
        return text in self._forms

    def add(self, secret: str) -> None:
        if len(secret) < SHORTEST or secret in self._added:
            return
        self._added.add(secret)
        # The mask is searched for too, so that a secret such as "redacted" leaves it whole.
        for form in {MASK, *_forms_of(secret)} - self._forms:
            self._forms.add(form)
            insort(self._sorted, form)
            lengths = self._lengths.setdefault(form[:SHORTEST], [])
            if len(form) not in lengths:
                insort(lengths, len(form))

    def mask(self, text: str, shortest: int = SHORTEST) -> str:
        """The text with a mask for each secret of at least `shortest` characters."""
        if len(text) < shortest or not (starts := self._starts(text)):
            return text
        pieces, done = [], 0
        for start in starts:
            if start >= done and (end := self._end(text, start)) - start >= shortest:
                pieces += [text[done:start], MASK]
                done = end
        return "".join([*pieces, text[done:]])

    def _starts(self, text: str) -> list[int]:
        """Where a secret may begin. For a few secrets, `find` beats a walk through the text."""
        heads = self._lengths
        if len(heads) > min(_FEW, len(text)):
            return [n for n in range(len(text) - SHORTEST + 1) if text[n : n + SHORTEST] in heads]
        starts = []
        for head in heads:
            start = text.find(head)
            while start >= 0:
                starts.append(start)
                start = text.find(head, start + 1)
        return sorted(starts)

    def _end(self, text: str, start: int) -> int:
        """The end of the longest secret that begins here, or `start` if none does."""
        lengths = self._lengths[text[start : start + SHORTEST]]
        # Text that was shortened for a message can end in the first part of a secret.
        cut = text.find(_CUT, start, start + lengths[-1])
        if cut - start >= _SHORTEST_CUT and self._begins_a_secret(text[start:cut]):
            return cut
        if not self._begins_a_secret(text[start : start + lengths[0]]):
            return start
        for length in reversed(lengths):
            end = start + length
            if end <= len(text) and text[start:end] in self._forms:
                is_word = _WORD_START.match(text, start) and _WORD_END.match(text, end)
                if length >= LONG or is_word:
                    return end
        return start

    def _begins_a_secret(self, text: str) -> bool:
        index = bisect_left(self._sorted, text)
        return index < len(self._sorted) and self._sorted[index].startswith(text)


def _forms_of(secret: str) -> set[str]:
    """How a secret looks once an agent has quoted it."""
    raw = secret.encode(errors="replace")
    forms = {secret, repr(secret)[1:-1]}
    for _ in range(2):  # JSON, and JSON inside JSON, as tool arguments are
        escaped = {json.dumps(f, ensure_ascii=a)[1:-1] for f in forms for a in (False, True)}
        forms |= escaped | {form.replace("/", r"\/") for form in escaped}
    forms |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    forms.add(secret.replace("~", "~0").replace("/", "~1"))  # in a patch's path
    if len(secret) >= LONG:
        forms.add(base64.b64encode(raw).decode().rstrip("="))
    return forms
