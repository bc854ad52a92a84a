"""The connections that all conversations of a process share."""

import ssl
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

# Servers commonly drop a connection after 5 idle seconds. Dropping it first avoids a request
# racing that, which would fail: a POST is never sent a second time.
_IDLE_SECONDS = 2
# With its default of far more, aiohttp does extra work for each small HTTP chunk.
_READ_BYTES = 16 << 10


class Pool(httpx.AsyncBaseTransport):
    """aiohttp under httpx: it streams as promptly as httpx's own transport, for far less CPU."""

    def __init__(self) -> None:
        self._by_origin: dict[tuple[str, bytes], AiohttpTransport] = {}

    def reach_directly(self, url: str) -> None:
        """Never use a proxy for this origin."""
        self._open(httpx.URL(url), proxy=None)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        transport = self._by_origin.get(origin(url)) or self._open(url, _proxy_for(url))
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._by_origin.values():
            await transport.aclose()

    def _open(self, url: httpx.URL, proxy: httpx.Proxy | None) -> AiohttpTransport:
        secure = "https" in (url.scheme, proxy and proxy.url.scheme)
        # Loading the trusted certificates takes 20 ms; plain HTTP gets a context that trusts none.
        trust = httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0, keepalive_timeout=_IDLE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=_READ_BYTES,
        )
        transport = AiohttpTransport(verify=trust, proxy=proxy, client=session)
        self._by_origin[origin(url)] = transport
        return transport


def origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
        if proxy.url.scheme in ("http", "https"):
            return proxy
    except (ValueError, httpx.InvalidURL):
        pass
    raise httpx.ProxyError("the proxy variable must hold an http:// or https:// URL")
