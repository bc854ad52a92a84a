"""The agent's URL and headers: what is valid, and what `demo` stands for."""

import re
from urllib.parse import urljoin, urlsplit

from signoff.errors import Place, UsageError

DEMO = "demo"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")


def is_demo(url: str) -> bool:
    return url.partition("/")[0] == DEMO


def check_header(name: str, value: str, place: Place | None = None) -> None:
    if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
        raise UsageError(f"the header `{name}` has a character that HTTP does not allow", place)


def absolute_url(url: str, base: str) -> str | None:
    """The URL, joined to `base` if it is only a path. None unless that is an HTTP URL or `demo`."""
    is_path = url.startswith("/")
    if is_path and (is_demo(base) or not base):
        return DEMO + url
    try:
        url = urljoin(base, url) if is_path else url
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return url if is_http and url.isprintable() and " " not in url else None
