"""The connections that all conversations of a process share."""

import ssl
from urllib.request import getproxies, proxy_bypass

import httpx
from httpx_aiohttp import AiohttpTransport

# Servers commonly drop a connection after 5 idle seconds. Dropping it first avoids a request
# racing that, which would fail: a POST is never sent a second time.
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=2)


class Pool(httpx.AsyncBaseTransport):
    """aiohttp under httpx: it streams as promptly as httpx's own transport, for a third the CPU."""

    def __init__(self) -> None:
        self._by_origin: dict[tuple[str, bytes], AiohttpTransport] = {}

    def reach_directly(self, url: httpx.URL) -> None:
        """Never use a proxy for this origin."""
        if origin(url) not in self._by_origin:
            self._open(url, proxy=None)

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
        verify = True if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        transport = AiohttpTransport(verify=verify, limits=_LIMITS, proxy=proxy)
        self._by_origin[origin(url)] = transport
        return transport


def origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    return httpx.Proxy(address if "://" in address else f"http://{address}")
