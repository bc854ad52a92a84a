"""One HTTP/1.1 connection: asyncio moves the bytes, and httptools parses them."""

import asyncio
import re
import socket
import ssl
from collections.abc import AsyncIterator
from typing import cast

import httpx
from aiohappyeyeballs import start_connection
from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

_MAX_HEADER_BYTES = 1 << 20
_MAX_UNREAD_BYTES = 256 << 10
_PIECE_BYTES = 16 << 10  # a compressed piece can grow a thousandfold before anyone can stop it
_HEADER_LINE = re.compile(rb"[\w!#$%&'*+.^`|~-]+: [^\r\n\0]*")


class RawResponse:
    """One response, as far as it has arrived. httptools calls the `on_` methods."""

    def __init__(self, is_head: bool) -> None:
        self._is_head = is_head
        self.status, self.reason = 0, b""
        self.headers: list[tuple[bytes, bytes]] = []
        self.chunks: list[bytes] = []
        self.is_complete = self.keeps_alive = False
        self.on_body = self.chunks.append
        self.parser = HttpResponseParser(self)
        # What browsers and curl also accept from a server.
        self.parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    @property
    def ends_with_the_connection(self) -> bool:
        headers = {name.lower(): value.lower() for name, value in self.headers}
        is_chunked = b"chunked" in headers.get(b"transfer-encoding", b"")
        return bool(self.status) and not is_chunked and b"content-length" not in headers

    def on_message_begin(self) -> None:
        if self.is_complete:
            raise ValueError("a second response to one request")
        self.reason, self.headers = b"", []

    def on_status(self, reason: bytes) -> None:
        self.reason += reason

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # otherwise it is a trailer
            self.headers.append((name, value))

    def on_headers_complete(self) -> None:
        status = self.parser.get_status_code()
        self.status = status if status >= 200 else 0  # a 1xx comes before the real response
        self.is_complete = self._is_head and bool(self.status)  # whatever length it announces

    def on_message_complete(self) -> None:
        self.is_complete = bool(self.status)
        self.keeps_alive = self.parser.should_keep_alive()


class Connection(asyncio.Protocol):
    """Sends one request at a time, and never sends one again."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._response: RawResponse | None = None
        self._news = asyncio.Event()
        self._failure: Exception | None = None
        self._unread_bytes = 0

    @classmethod
    async def to(cls, url: httpx.URL) -> "Connection":
        """A TCP connection to the URL's host and port."""
        loop = asyncio.get_running_loop()
        host = url.raw_host.decode()
        addresses = await loop.getaddrinfo(host, port_of(url), type=socket.SOCK_STREAM)
        connected = await start_connection(addresses, happy_eyeballs_delay=0.25)
        _, connection = await loop.create_connection(cls, sock=connected)
        return connection

    async def start_tls(self, url: httpx.URL, trust: ssl.SSLContext) -> None:
        self._response = None
        secured = await asyncio.get_running_loop().start_tls(
            self._transport, self, trust, server_hostname=url.raw_host.decode()
        )
        if secured is None:
            raise ConnectionResetError("the connection was closed during the TLS handshake")
        self._transport = secured

    @property
    def is_reusable(self) -> bool:
        response = self._response
        if response is None or self._failure or self._transport.is_closing():
            return False
        return response.is_complete and response.keeps_alive and not response.chunks

    async def send(self, message: bytes, is_head: bool = False) -> RawResponse:
        """Send a request, and wait for the head of its response."""
        if self._response:
            del self._response.parser  # the two form a cycle, which would fragment the heap
        response = self._response = RawResponse(is_head)
        self._read_on()
        self._transport.write(message)
        while not response.status:
            await self._wait()
        return response

    async def body(self, response: RawResponse) -> AsyncIterator[bytes]:
        """The body as it arrives. What came before a failure is given before it is raised."""
        while response.chunks or not response.is_complete:
            if not response.chunks:
                await self._wait()
                continue
            arrived = b"".join(response.chunks)
            response.chunks.clear()
            self._read_on()
            for start in range(0, len(arrived), _PIECE_BYTES):
                yield arrived[start : start + _PIECE_BYTES]

    def close(self) -> None:
        self._transport.abort()

    def _read_on(self) -> None:
        self._unread_bytes = 0
        if self._failure is None:
            self._transport.resume_reading()

    async def _wait(self) -> None:
        if self._failure:
            raise self._failure
        self._news.clear()
        await self._news.wait()

    def _fail(self, failure: Exception) -> None:
        self._failure = self._failure or failure
        self._news.set()
        self.close()

    # asyncio calls the rest.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        response = self._response
        if response is None:
            return self._fail(httpx.RemoteProtocolError("the server spoke before it was asked"))
        try:
            response.parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            return self._fail(httpx.RemoteProtocolError(f"this is not valid HTTP: {error}"))
        self._unread_bytes += len(data)
        if response.chunks and self._unread_bytes > _MAX_UNREAD_BYTES:
            self._transport.pause_reading()
        elif self._unread_bytes > _MAX_HEADER_BYTES:
            self._fail(httpx.RemoteProtocolError("the response's headers are larger than 1 MiB"))
        return self._news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        response = self._response
        if response and response.ends_with_the_connection and not (exc or self._failure):
            response.is_complete = True
        self._fail(exc or httpx.RemoteProtocolError("the server closed the connection"))


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def request_head(method: str, target: bytes, headers: list[tuple[bytes, bytes]]) -> bytes:
    lines = [b"%s: %s" % header for header in headers]
    if not all(map(_HEADER_LINE.fullmatch, lines)):
        raise httpx.LocalProtocolError("a header has a character that HTTP does not allow")
    return b"%s %s HTTP/1.1\r\n%s\r\n\r\n" % (method.encode(), target, b"\r\n".join(lines))
