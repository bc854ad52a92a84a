"""Masking JSON values: known secrets anywhere, and whatever lies under the `redact` keys."""

import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import TypeVar

from signoff.redaction import credentials
from signoff.redaction.search import LONG, MASK, Secrets
from signoff.values import Json, Obj, as_text, dump, parse

_T = TypeVar("_T")

# Masking "1" or "dev" wherever it appears would destroy the text around it and hide nothing.
_SHORTEST_WORD = 4
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@\"']+@")
_JSON_START = re.compile(r'\s*[{["]')


class Redactor:
    """Masks known secret values anywhere, and whatever is stored under the given keys."""

    def __init__(
        self, keys: Iterable[str] = (), shared: "Redactor | None" = None, public: str = ""
    ) -> None:
        """Make a redactor for these `redact` keys.

        `shared` learns every credential that this one does, for output of no one scenario.
        What the text `public` spells out is not taken for a credential.
        """
        self._shared, self._public = shared, public
        self._keys = frozenset(filter(None, map(_normalised, keys)))
        self._has_plain_keys = all(key.isascii() and key.isalnum() for key in self._keys)
        self._quoted_key = _quoted_key_pattern(self._keys)
        self._credentials: set[str] = set()
        self._learned: set[str] = set()
        """What was found under the keys."""
        self._secrets = Secrets()

    def add(self, secret: str) -> None:
        """Mask this credential from now on, unless it is very short or public."""
        if len(secret) < _SHORTEST_WORD or _spells_out(self._public, secret):
            return
        self._credentials.add(secret)
        self._secrets.add(secret)
        if self._shared:
            self._shared.add(secret)

    def add_credential(self, header_value: str) -> None:
        """Add a header's value, and the token, cookies or password inside it."""
        for secret in credentials.in_header(header_value):
            self.add(secret)

    def add_headers(self, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            if credentials.CREDENTIAL_NAME.search(name):
                self.add_credential(value)

    def add_url(self, url: str) -> None:
        for secret in credentials.in_url(url):
            self.add(secret)

    def without_words_of(self, text: str) -> "Redactor":
        """A copy that leaves alone the short credentials, such as "test", that the text uses."""
        twin = copy(self)
        twin._secrets, twin._learned = Secrets(), set(self._learned)
        kept = {each for each in self._credentials if len(each) >= LONG}
        kept |= {each for each in self._credentials if not _spells_out(text, each)}
        for secret in kept | self._learned:
            twin._secrets.add(secret)
        return twin

    @property
    def credentials(self) -> frozenset[str]:
        return frozenset(self._credentials)

    @property
    def has_keys(self) -> bool:
        return bool(self._keys)

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing to mask."""
        return not (self._keys or self._secrets)

    def thoroughly(self, redact: Callable[[_T], _T], value: _T) -> _T:
        """Redact, and again if that found new secrets: one may be echoed before its key is met."""
        if self.is_idle:
            return value
        known = len(self._secrets)
        redacted = redact(value)
        return redacted if len(self._secrets) == known else redact(value)

    def may_name_a_key(self, text: str) -> bool:
        """False if no `redact` key is in the text, however deeply it is quoted as JSON."""
        is_spelled_plainly = self._has_plain_keys and text.isascii() and "\\u" not in text
        return not is_spelled_plainly or any(map(_normalised(text).__contains__, self._keys))

    def keys_masked(self, value: Json) -> Json:
        """The value with masks under the keys. What was there is a secret from then on."""
        return self._mask_keys(value) if self._keys else value

    def text(self, text: str) -> str:
        """Masked text. JSON stays JSON."""
        return str(self.value(text))

    def value(self, value: Json) -> Json:
        """The value with masks under the keys, and for every known secret."""
        value = self.keys_masked(value)
        return self._mask_secrets(value) if self._secrets else value

    def name(self, name: str) -> str:
        """A masked id or name. Other things refer to it, so a short secret in it is left."""
        return self._secrets.mask(name, shortest=LONG)

    def _mask_secrets(self, value: Json) -> Json:
        if isinstance(value, dict):
            return self._mask_mapping(value)
        if isinstance(value, list):
            return [self._mask_secrets(item) for item in value]
        if isinstance(value, str):
            return self._mask_secrets_in_text(value)
        if type(value) in (int, float):
            digits = str(value).removesuffix(".0")
            return MASK if digits in self._secrets or self.name(digits) != digits else value
        return value

    def _mask_mapping(self, mapping: Obj) -> Obj:
        masked: Obj = {}
        for key, item in mapping.items():
            safe_key = self._secrets.mask(key) if isinstance(key, str) else key
            if safe_key in masked:  # two keys that now look alike must not hide one another
                safe_key = f"{safe_key} {len(masked) + 1}"
            masked[safe_key] = self._mask_secrets(item)
        return masked

    def _mask_secrets_in_text(self, text: str) -> str:
        without_logins = _URL_CREDENTIALS.sub(f"{MASK}@", text) if "@" in text else text
        as_prose = self._secrets.mask(without_logins)
        inner = _json_in(text)
        if inner is None:
            return as_prose
        masked = self._mask_secrets(inner)
        # Parsing drops the first of two equal keys, so the text can have more than the value.
        return text if masked == inner and as_prose == text else dump(masked).decode()

    def _mask_keys(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self._mask_keys(item) for item in value]
        if isinstance(value, dict):
            is_patch = "op" in value and self.is_masked_key(value.get("path"))
            return {
                key: self._mask_and_learn(item)
                if self.is_masked_key(key) or (is_patch and key == "value")
                else self._mask_keys(item)
                for key, item in value.items()
            }
        return self._mask_keys_in_text(value) if isinstance(value, str) else value

    def is_masked_key(self, key: Json) -> bool:
        """Whether it is a `redact` key, or a path through one, such as /user/ssn."""
        plain = _normalised(str(key))
        return plain in self._keys or not self._keys.isdisjoint(plain.split("/"))

    def _mask_keys_in_text(self, text: str) -> str:
        """Mask the keys in text that is JSON, as arguments are, or that quotes some."""
        if not self.may_name_a_key(text):
            return text
        inner = _json_in(text)
        if inner is None:
            return self._quoted_key.sub(rf"\g<key>\g<quote>{MASK}\g<quote>", text)
        masked = self._mask_keys(inner)
        return text if masked == inner else dump(masked).decode()

    def _mask_and_learn(self, value: Json) -> Json:
        """Mask and learn each leaf. The shape stays, so that a replay's patches still apply."""
        if isinstance(value, dict):
            return {key: self._mask_and_learn(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._mask_and_learn(item) for item in value]
        if type(value) in (str, int, float) and value != MASK:
            text = as_text(value)
            is_code = any(character.isdigit() for character in text[:_SHORTEST_WORD])
            if len(text) >= _SHORTEST_WORD or is_code:
                self._learned.add(text)
                self._secrets.add(text)
        return MASK


def _normalised(key: str) -> str:
    """A key without its spelling, so that `api_key` covers `apiKey` and `API-Key`."""
    return key.replace("-", "").replace("_", "").replace(" ", "").lower()


def _spells_out(text: str, secret: str) -> bool:
    """Whether masking the secret would change the text."""
    if len(secret) >= LONG or secret not in text:
        return secret in text
    return bool(re.search(rf"(?<!\w){re.escape(secret)}(?!\w)", text))


def _json_in(text: str) -> Json:
    """The mapping, list or string that the text is, or None."""
    try:
        return parse(text) if _JSON_START.match(text) else None
    except (ValueError, TypeError):
        return None


def _quoted_key_pattern(keys: Iterable[str]) -> re.Pattern[str]:
    """Finds `"key": value` in prose, where the quotes may be escaped and the end cut off."""
    names = "|".join("[-_ ]?".join(map(re.escape, key)) for key in keys)
    quote = r"""\\{0,7}["']"""
    string = rf"(?P<opening>{quote})(?:\\.|[^\\\n])*?(?:(?P=opening)|\\?$)"
    key = rf"(?P<key>(?P<quote>{quote})(?:{names})(?P=quote)\s*:\s*)"
    return re.compile(rf"{key}(?:{string}|-?\d[\d.]*|true|false)", re.IGNORECASE | re.MULTILINE)
