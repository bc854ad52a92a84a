"""The one place that keeps secrets out of recordings, reports and logs."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import groupby, takewhile
from typing import TypeVar
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from signoff.values import Json, as_text, dump, parse

_T = TypeVar("_T")

MASK = "[redacted]"
CREDENTIAL_NAME = re.compile(r"auth|cookie|key|token|secret|passw|session|sig|credential|jwt", re.I)

# Masking "1" or "on" wherever it appears would destroy the text around it and hide nothing.
_SHORTEST = 4
_SHORTEST_INSIDE_A_WORD = 8
# Fixed words and references: a secret that happens to equal one must not break the structure.
_STRUCTURE = {"type", "role", "status", "op", "kind", "reason"}
_VOCABULARY = re.compile(
    r"[A-Z]+(_[A-Z]+)+|CUSTOM|user|assistant|tool|system|function|success|interrupt|text|replace"
    r"|remove|resolved|approved|rejected|cancelled|answered|passed|failed|error|agent|policy"
)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@\"']+@")


class Redactor:
    """Masks known secret values anywhere, and whatever is stored under the given keys."""

    def __init__(self, keys: Iterable[str] = (), shared: "Redactor | None" = None) -> None:
        """`shared` learns every credential that this one does, for output of no one scenario."""
        self._shared = shared
        self._only_learning = False
        self._keys = frozenset(keys)
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str) -> None:
        self._remember(secret)
        if self._shared:
            self._shared.add(secret)

    def _remember(self, secret: str) -> None:
        if len(secret) >= _SHORTEST and secret not in self._secrets:
            forms = {secret, quote(secret, safe=""), repr(secret)[1:-1]}
            for _ in range(2):  # JSON, and JSON inside JSON, as tool arguments are
                escaped = {
                    json.dumps(f, ensure_ascii=a)[1:-1] for f in forms for a in (False, True)
                }
                forms |= escaped | {form.replace("/", r"\/") for form in escaped}
            self._secrets |= forms
            self._pattern = None

    def add_credential(self, header_value: str) -> None:
        """A header's value, and the token, cookies or password inside it."""
        self.add(header_value)
        scheme, _, token = header_value.partition(" ")
        self.add(token)
        for cookie in re.findall(r"=([^;=\s]+)", header_value):
            self.add(cookie)
        if scheme.lower() == "basic":
            with suppress(ValueError):
                self.add(base64.b64decode(token).decode().partition(":")[2])

    def add_headers(self, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            if CREDENTIAL_NAME.search(name):
                self.add_credential(value)

    def add_url(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.username or parts.password:
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            self.add(password or user)
            self.add(parts.password or parts.username or "")
            self.add(base64.b64encode(f"{user}:{password}".encode()).decode())
        for name, _, written in (pair.partition("=") for pair in parts.query.split("&")):
            if CREDENTIAL_NAME.search(name) or name == "code":
                for form in (written, unquote(written), unquote_plus(written)):
                    self.add(form)

    @property
    def is_idle(self) -> bool:
        return not (self._keys or self._secrets)

    def thoroughly(self, redact: Callable[[_T], _T], value: _T) -> _T:
        """Redact twice: a masked key's value may have been echoed before the key is met."""
        if self._keys:
            self._only_learning = True
            try:
                value = redact(value)
            finally:
                self._only_learning = False
        return value if self.is_idle else redact(value)

    def keys_masked(self, value: Json) -> Json:
        """What lies under a masked key is a secret from then on, wherever it is echoed."""
        return self._mask_keys(value) if self._keys else value

    def text(self, text: str) -> str:
        return self._mask_secrets(self.keys_masked(text))

    def value(self, value: Json) -> Json:
        value = self.keys_masked(value)
        return self._mask_values(value) if self._secrets else value

    def _mask_secrets(self, text: str) -> str:
        if self._only_learning or not self._secrets:
            return text
        if "://" in text:
            text = _URL_CREDENTIALS.sub(f"{MASK}@", text)
        if self._pattern is None:
            self._pattern = _pattern_for(self._secrets)
        *shortened, rest = self._pattern.sub(MASK, text).split("…")
        return "…".join([*map(self._mask_stub, shortened), rest])

    def _mask_stub(self, text: str) -> str:
        """Text that was shortened for a message can end in the first part of a secret."""
        for secret in self._secrets:
            start = text.find(secret[:_SHORTEST], -len(secret))
            while start >= 0 and not secret.startswith(text[start:]):
                start = text.find(secret[:_SHORTEST], start + 1)
            if start >= 0:
                text = text[:start] + MASK
        return text

    def _mask_values(self, value: Json, key: str = "") -> Json:
        if isinstance(value, dict):
            return {self._mask_key(k): self._mask_values(item, k) for k, item in value.items()}
        if isinstance(value, list):
            return [self._mask_values(item) for item in value]
        if type(value) is int and str(value) in self._secrets and key != "timestamp":
            return MASK
        if not isinstance(value, str) or (key in _STRUCTURE and _VOCABULARY.fullmatch(value)):
            return value
        return self._mask_secrets(value)

    def _mask_key(self, key: str) -> str:
        # No field of ours or of AG-UI's is this long, so the key is data.
        return self._mask_secrets(key) if len(key) > 21 or not key.isalpha() else key

    def _mask_keys(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self._mask_keys(item) for item in value]
        if isinstance(value, dict):
            patched = "op" in value and not self._keys.isdisjoint(str(value.get("path")).split("/"))
            return {
                key: self._hide(item)
                if not self._keys.isdisjoint([key, *key.split("/")]) or (patched and key == "value")
                else self._mask_keys(item)
                for key, item in value.items()
            }
        if isinstance(value, str) and any(key in value for key in self._keys):
            return self._mask_keys_in_text(value)
        return value

    def _mask_keys_in_text(self, text: str) -> str:
        """Arguments and results are JSON inside text, and prompts and errors quote them."""
        with suppress(ValueError):
            inner = parse(text)
            masked = self._mask_keys(inner)
            return text if masked == inner else dump(masked).decode()
        keys = "|".join(map(re.escape, self._keys))
        quoted = rf"""(["'](?:{keys})["']\s*:\s*)(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|[-\d.]+)"""
        return re.sub(quoted, rf'\1"{MASK}"', text)

    def _hide(self, value: Json) -> Json:
        """Containers keep their shape, so that patches into them still apply in a replay."""
        if isinstance(value, dict):
            return {key: self._hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._hide(item) for item in value]
        if isinstance(value, str | int | float) and value != MASK and not isinstance(value, bool):
            self._remember(as_text(value))
        return MASK


def _pattern_for(secrets: set[str]) -> re.Pattern[str]:
    long = sorted({MASK, *(each for each in secrets if len(each) >= _SHORTEST_INSIDE_A_WORD)})
    short = sorted(secrets.difference(long))
    # After a JSON escape such as \n, a word starts although a letter comes before it.
    whole_words = rf"|(?:(?<!\w)|(?<=\\[nrt])){_longest_of(short)}(?!\w)" if short else ""
    return re.compile(_longest_of(long) + whole_words)


def _longest_of(words: list[str]) -> str:
    """A regex for sorted words. As a tree, because `re` tries alternatives one by one."""
    pairs = zip(words[0], words[-1], strict=False)
    stem = "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    rests = [word[len(stem) :] for word in words]
    groups = groupby(filter(None, rests), key=lambda rest: rest[0])
    branches = "|".join(_longest_of(list(group)) for _, group in groups)
    return re.escape(stem) + (branches and f"(?:{branches}){'?' * ('' in rests)}")
