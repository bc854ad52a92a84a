"""The connections that all conversations of a process share."""

import ssl
import unicodedata
from functools import cached_property

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from signoff.transport.certificates import trusted
from signoff.transport.gateway import Route
from signoff.transport.proxies import proxy_for

# Servers commonly drop a connection after 5 idle seconds. Dropping it first avoids a request
# racing that, which would fail: a POST is never sent a second time.
_IDLE_SECONDS = 2
# With its default of far more, aiohttp does extra work for each small HTTP chunk.
_READ_BYTES = 16 << 10
# Sign-on cookies and content security policies outgrow aiohttp's defaults.
_MAX_HEADER_BYTES = 256 << 10
_MAX_HEADERS = 1000


class Pool(httpx.AsyncBaseTransport):
    """aiohttp under httpx: it streams as promptly as httpx's own transport, for far less CPU."""

    def __init__(self) -> None:
        self.routes: dict[tuple[str, str | None], Route] = {}
        """By URL and agent, so that a suite asks each gateway only once."""
        self._by_origin: dict[tuple[str, bytes], AiohttpTransport] = {}

    def proxy_used(self, url: httpx.URL) -> httpx.URL | None:
        """The proxy that this URL's requests went to, without its credentials."""
        transport = self._by_origin.get(origin(url))
        return transport.proxy.url if transport and transport.proxy else None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        transport = self._by_origin.get(origin(url)) or self._open(url)
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._by_origin.values():
            await transport.aclose()

    @cached_property
    def _trusted(self) -> ssl.SSLContext:
        return trusted()

    def _open(self, url: httpx.URL) -> AiohttpTransport:
        proxy = proxy_for(url)
        secure = "https" in (url.scheme, proxy and proxy.url.scheme)
        # Loading the trusted certificates is slow, so plain HTTP gets a context that trusts none.
        trust = self._trusted if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0, keepalive_timeout=_IDLE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=_READ_BYTES,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
            middlewares=[_with_ascii_reason],
        )
        transport = AiohttpTransport(verify=trust, proxy=proxy, client=session)
        self._by_origin[origin(url)] = transport
        return transport


def origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def readable(text: str) -> str:
    """Text from aiohttp, with the bytes that were not UTF-8 read as Latin-1."""
    raw = text.encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


async def _with_ascii_reason(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Take the accents off the reason phrase: HTTP allows any bytes there, but httpx only ASCII."""
    response = await send(request)
    if response.reason and not response.reason.isascii():
        letters = unicodedata.normalize("NFKD", readable(response.reason))
        response.reason = letters.encode("ascii", "ignore").decode()
    return response
