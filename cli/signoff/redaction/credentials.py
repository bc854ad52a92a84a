"""Which parts of a header, a URL or a setting are credentials."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, unquote_plus, urlsplit

from signoff.values import Json, mappings_in

CREDENTIAL_NAME = re.compile(
    r"auth(?!or(?!i[sz]))"  # Authorization, but not Author
    r"|key(?!word|board)|cookie|token|secret|passw|passphrase|session|signature|credential|jwt"
    r"|(?<![a-z])(?:sig|pat|pwd)(?![a-z])",  # as words, or they would match design and path
    re.IGNORECASE,
)
# Under these names even a plain word or a number is secret, unlike under `max_tokens`.
_SECRET_NAME = re.compile(r"passw|passphrase|secret|credential|api[-_ ]?key", re.IGNORECASE)
# Long, with digits among its letters: nobody chose it as a name.
_RANDOM = re.compile(r"(?=.*[A-Za-z])(?=(?:\D*\d){3})[\w.~%+=-]{20,}")
_PLAIN_WORD = re.compile(r"[A-Za-z]{,7}")


def in_header(value: str) -> Iterator[str]:
    """A header's value, and the token, cookies or password inside it."""
    scheme, _, token = value.partition(" ")
    yield from (value, token, *re.findall(r'="?([^;="\s]+)', value))
    if scheme.lower() == "basic":
        with suppress(ValueError):
            yield base64.b64decode(token).decode().partition(":")[2]


def in_url(url: str) -> Iterator[str]:
    """A URL's password, and what is named or looks like a token in its path and query."""
    parts = urlsplit(url)
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        yield password or user
        yield parts.password or parts.username or ""
        yield base64.b64encode(f"{user}:{password}".encode()).decode()
    yield from filter(_RANDOM.fullmatch, parts.path.split("/"))
    for name, _, written in (pair.partition("=") for pair in parts.query.split("&")):
        if CREDENTIAL_NAME.search(name) or name == "code" or _RANDOM.fullmatch(written):
            yield from (written, unquote(written), unquote_plus(written))


def in_settings(settings: Json) -> Iterator[str]:
    """The text under names such as `token`, at any depth. `sort_key: date` is no credential."""
    yield from in_data(settings)
    for value in _values_under(CREDENTIAL_NAME, settings):
        if isinstance(value, str) and not _PLAIN_WORD.fullmatch(value):
            yield from in_header(value)


def in_data(data: Json) -> Iterator[str]:
    """What lies under names that can only be a secret's, such as `password` or `api_key`."""
    for value in _values_under(_SECRET_NAME, data):
        if type(value) in (str, int):
            yield from in_header(str(value))
        for inner in _values_under(re.compile(""), value):
            if isinstance(inner, str) and not _PLAIN_WORD.fullmatch(inner):
                yield inner


def _values_under(names: re.Pattern[str], data: Json) -> Iterator[Json]:
    """The values, at any depth, whose key matches `names`. A list gives its items."""
    for mapping in mappings_in(data):
        for name, value in mapping.items():
            if names.search(name):
                yield from value if isinstance(value, list) else [value]
