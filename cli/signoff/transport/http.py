"""A live agent: POST a request, read SSE."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import httpx
from aiohttp import ClientError
from aiohttp.http import HttpProcessingError

from signoff.errors import PluginError, SignoffError, TransportError, describe
from signoff.redaction import Redactor
from signoff.transport import Transport
from signoff.transport.frames import MAX_EVENT_BYTES, read_frames
from signoff.transport.pool import Pool, origin
from signoff.values import Json, parse

_RUN_HEADERS = {"content-type": "application/json", "accept": "text/event-stream"}
_FAILURES = (httpx.RequestError, httpx.InvalidURL, ClientError, HttpProcessingError, OSError)


@dataclass(frozen=True)
class Endpoint:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    auth: httpx.Auth | None = None
    effects: str | None = None


class HttpTransport(Transport):
    def __init__(self, endpoint: Endpoint, pool: Pool, redactor: Redactor) -> None:
        self._endpoint = endpoint
        self._url = httpx.URL(endpoint.url)
        self._redactor = redactor
        # A client of its own keeps this conversation's cookies apart. It follows no redirect,
        # which could take credentials elsewhere. The conversation keeps the time.
        self._client = httpx.AsyncClient(
            transport=pool,
            headers={"user-agent": "signoff"},
            timeout=None,
            trust_env=False,
            event_hooks={"request": [self._learn_credentials]} if endpoint.auth else None,
        )

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        async with self._open("POST", self._url, _RUN_HEADERS, request) as response:
            content_type = response.headers.get("content-type", "no content type")
            if not content_type.startswith("text/event-stream"):
                raise TransportError(
                    f"{self._url} answered with {content_type}, not an event stream. "
                    f"Is this the agent's AG-UI endpoint?{await self._excerpt(response)}"
                )
            await read_frames(response, receive)

    async def read_effects(self, thread_id: str) -> list[Json]:
        url = httpx.URL(str(self._endpoint.effects).replace("{thread_id}", thread_id))
        async with self._open("GET", url, {"accept": "application/json"}) as response:
            body = await _read(response, MAX_EVENT_BYTES)
        try:
            if isinstance(effects := parse(body), list):
                return effects
        except ValueError:
            pass
        raise TransportError(f"{url} must give a JSON list of effects{self._quote(body)}")

    @asynccontextmanager
    async def _open(
        self, method: str, url: httpx.URL, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        own = origin(url) == origin(self._url)
        request = self._client.build_request(method, url, headers=headers, content=body)
        if own:
            request.headers.update(self._endpoint.headers)
        auth = self._endpoint.auth if own else None
        response = None
        try:
            response = await self._send(request, auth)
            if not response.is_success:
                raise TransportError(await self._refusal(url, response))
            yield response
        except _FAILURES as error:
            what = f"no answer from {url}" if response is None else "the stream was cut"
            raise TransportError(f"{what}: {_cause(error)}") from error
        finally:
            if response is not None:
                await response.aclose()

    async def _send(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        try:
            return await self._client.send(request, auth=auth, stream=True)
        except (*_FAILURES, SignoffError):
            raise
        except Exception as error:
            if auth is None:  # such as a proxy variable that is no URL
                raise TransportError(f"cannot reach {request.url}: {describe(error)}") from error
            raise PluginError(f"{type(auth).__name__} raised {describe(error)}") from error

    async def _refusal(self, url: httpx.URL, response: httpx.Response) -> str:
        words = f"{url} answered {response.status_code} {response.reason_phrase}"
        if response.has_redirect_location:
            target = response.headers["location"]
            return f"{words}. Redirects are not followed; if you trust {target}, use it as the url"
        return words + await self._excerpt(response)

    async def _excerpt(self, response: httpx.Response) -> str:
        return self._quote(await _read(response, 16 << 10))

    def _quote(self, body: bytes) -> str:
        # Redacted before it is shortened, or half a secret could remain.
        text = " ".join(self._redactor.text(body[: 16 << 10].decode(errors="replace")).split())
        return f"\n  {text[:300]}{'…' * (len(text) > 300)}" if text else ""

    async def _learn_credentials(self, request: httpx.Request) -> None:
        plain = {*self._client.headers, *_RUN_HEADERS, "host", "content-length"}
        plain |= {name.lower() for name in self._endpoint.headers} - {"authorization"}
        self._redactor.add_url(str(request.url))
        for name, value in request.headers.items():
            if name not in plain:
                self._redactor.add_credential(value)


async def _read(response: httpx.Response, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)


def _cause(error: BaseException) -> str:
    """The innermost cause says it best: "connection refused", "certificate verify failed"."""
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, ConnectionRefusedError):
        return "connection refused. Is the agent running?"
    return " ".join(str(getattr(error, "message", None) or error).split()) or type(error).__name__
