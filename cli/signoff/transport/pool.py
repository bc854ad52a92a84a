"""The httpx transport: connections that all the conversations of a command share."""

import asyncio
import ssl
import time
from base64 import b64encode
from collections import deque
from collections.abc import AsyncIterator
from functools import cached_property

import httpx

from signoff.transport.certificates import trusted
from signoff.transport.connection import Connection, RawResponse, port_of, request_head
from signoff.transport.gateway import Route
from signoff.transport.proxies import proxy_for

# Servers commonly drop a connection after 5 idle seconds. Dropping it first avoids a request
# racing that, which would fail: a POST is never sent a second time.
_IDLE_SECONDS = 2


class Pool(httpx.AsyncBaseTransport):
    """Streams as promptly as httpx's own transport, for a fraction of the CPU.

    docs/performance.md has the figures, also for the other transports that were tried.
    """

    def __init__(self) -> None:
        self.routes: dict[tuple[str, str | None], Route] = {}
        """By URL and agent, so that a suite asks each gateway only once."""
        self._servers: dict[tuple[str, bytes], _Server] = {}

    def proxy_used(self, url: httpx.URL) -> httpx.URL | None:
        """The proxy that this URL's requests went to, without its credentials."""
        server = self._servers.get(origin(url))
        return server.proxy.url if server and server.proxy else None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        key = origin(url)
        if key not in self._servers:
            self._servers[key] = _Server(proxy_for(url))
        server = self._servers[key]
        body = await request.aread()
        if request.headers.pop("transfer-encoding", None):  # an auth flow gave a stream
            request.headers["content-length"] = str(len(body))
        message = server.head_of(request) + body
        connection = server.take_idle() or await self._connect(url, server)
        try:
            response = await connection.send(message, is_head=request.method == "HEAD")
        except BaseException:
            connection.close()
            raise
        return httpx.Response(
            response.status,
            headers=response.headers,
            stream=_Body(connection, response, server),
            request=request,
            extensions={"reason_phrase": response.reason},
        )

    async def aclose(self) -> None:
        for server in self._servers.values():
            server.close_idle(seconds=0)
        await asyncio.sleep(0)  # asyncio closes a socket on its next round

    @cached_property
    def _trusted(self) -> ssl.SSLContext:
        return trusted()

    async def _connect(self, url: httpx.URL, server: "_Server") -> Connection:
        """Raises ConnectError, after which nothing has been sent to the agent."""
        for each in self._servers.values():
            each.close_idle(_IDLE_SECONDS)
        first_hop, connection = server.proxy.url if server.proxy else url, None
        try:
            connection = await Connection.to(first_hop)
            if first_hop.scheme == "https":
                await connection.start_tls(first_hop, self._trusted)
            if server.proxy and url.scheme == "https":
                await server.open_tunnel(connection, url)
                await connection.start_tls(url, self._trusted)
            return connection
        except BaseException as error:
            if connection:
                connection.close()
            if isinstance(error, OSError | UnicodeError | httpx.TransportError):
                raise httpx.ConnectError(str(error)) from error
            raise


class _Server:
    """One origin: the proxy that leads to it, if any, and its idle connections."""

    def __init__(self, proxy: httpx.Proxy | None) -> None:
        self.proxy = proxy
        self._idle: deque[tuple[float, Connection]] = deque()
        """Each with the time when it fell idle, the oldest first."""
        self._proxy_headers = []
        if proxy and proxy.raw_auth:
            login = b64encode(b":".join(proxy.raw_auth))
            self._proxy_headers = [(b"Proxy-Authorization", b"Basic " + login)]

    def head_of(self, request: httpx.Request) -> bytes:
        url = request.url
        if self.proxy is None or url.scheme == "https":
            return request_head(request.method, url.raw_path, request.headers.raw)
        whole_url = b"http://" + url.netloc + url.raw_path
        return request_head(request.method, whole_url, request.headers.raw + self._proxy_headers)

    async def open_tunnel(self, connection: Connection, url: httpx.URL) -> None:
        target = url.netloc if url.port else b"%s:%d" % (url.netloc, port_of(url))
        headers = [(b"Host", target), *self._proxy_headers]
        response = await connection.send(request_head("CONNECT", target, headers))
        if response.status >= 300:
            reason = response.reason.decode("ascii", "ignore")
            raise httpx.ProxyError(f"the proxy answered {response.status} {reason}")

    def take_idle(self) -> Connection | None:
        self.close_idle(_IDLE_SECONDS)
        while self._idle:
            _, connection = self._idle.pop()
            if connection.is_reusable:
                return connection
        return None

    def give_back(self, connection: Connection) -> None:
        if connection.is_reusable:
            self._idle.append((time.monotonic(), connection))
        else:
            connection.close()

    def close_idle(self, seconds: float) -> None:
        """Close those that have been idle for this long."""
        while self._idle and time.monotonic() - self._idle[0][0] >= seconds:
            self._idle.popleft()[1].close()


class _Body(httpx.AsyncByteStream):
    """A response's body. Closing it frees the connection."""

    def __init__(self, connection: Connection, response: RawResponse, server: _Server) -> None:
        self._connection, self._response, self._server = connection, response, server

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._connection.body(self._response)

    async def aclose(self) -> None:
        self._server.give_back(self._connection)


def origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc
