"""A live agent: POST a request, read SSE."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote

import httpx

from signoff.errors import TransportError
from signoff.plugin_calls import wrap_plugin_errors
from signoff.redaction import Redactor
from signoff.transport import Transport
from signoff.transport.auth import send_with_auth
from signoff.transport.frames import MAX_EVENT_BYTES, read_frames
from signoff.transport.gateway import Gateway, Route
from signoff.transport.pool import Pool, origin
from signoff.values import Json, dump, parse, shorten

_HEADERS = {"user-agent": "signoff", "accept-encoding": "gzip, deflate"}
_RUN_HEADERS = _HEADERS | {"content-type": "application/json", "accept": "text/event-stream"}
_EFFECTS_HEADERS = _HEADERS | {"accept": "application/json"}
_JSON_HEADERS = _EFFECTS_HEADERS | {"content-type": "application/json"}
_FAILURES = (httpx.RequestError, httpx.InvalidURL, OSError)
_EXCERPT_BYTES = 16 << 10
_UNKNOWN_ISSUER = (18, 19, 20, 21)  # OpenSSL's codes

_parse_url = lru_cache(maxsize=64)(httpx.URL)


@dataclass(frozen=True)
class Endpoint:
    """Where a conversation's requests go, and with what credentials."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """With lower-case names."""
    auth: httpx.Auth | None = None
    effects: str | None = None
    agent: str | None = None
    """Which of a gateway's agents to talk to."""
    gateways: Sequence[Gateway] = ()
    thread_id: str | None = None


class _HttpError(TransportError):
    """A response that is no success, with its body."""

    def __init__(self, message: str, status: int, body: bytes) -> None:
        super().__init__(message, status)
        self.body = body


class HttpTransport(Transport):
    """One conversation's requests to a live agent. No redirect is followed, and nothing retried.

    It does without an httpx.AsyncClient, of whose work only cookies and auth are wanted.
    """

    def __init__(self, endpoint: Endpoint, pool: Pool, redactor: Redactor) -> None:
        self._endpoint, self._pool, self._redactor = endpoint, pool, redactor
        self._cookies: httpx.Cookies | None = None  # this conversation's own
        self._fresh_id = super().new_thread_id()
        self._thread_id = endpoint.thread_id or self._fresh_id
        self._url = self._filled(endpoint.url)
        self._route = pool.routes.get((self._url, endpoint.agent))
        self._refused_questions: list[str] = []

    def new_thread_id(self) -> str:
        return self._fresh_id

    def known_dialect(self) -> str | None:
        return self._route.dialect if self._route else None

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        agent, gateways = self._endpoint.agent, self._endpoint.gateways
        if self._route is None and agent and not await self._find_route(gateways):
            raise TransportError(
                f"`agent: {agent}` picks an agent behind a gateway, but {self._url} did not answer "
                f"as one ({', '.join(each.name for each in gateways)}). Check the `url`"
                + "".join(f"\n  {refusal}" for refusal in self._refused_questions)
            )
        try:
            await self._post(request, receive)
        except _HttpError as error:
            # Only a gateway's own refusal shows that nothing ran, and so that it can be sent again.
            may_be_a_gateway = self._route is None and error.status in (400, 404)
            if not (may_be_a_gateway and await self._find_route(self._turning_away(error))):
                raise
            await self._post(request, receive)

    def _turning_away(self, error: _HttpError) -> list[Gateway]:
        with wrap_plugin_errors("a gateway"):
            status, body = error.status or 0, _json_in(error.body)
            return [each for each in self._endpoint.gateways if each.turned_away(status, body)]

    async def _find_route(self, gateways: Sequence[Gateway]) -> bool:
        for gateway in gateways:
            with wrap_plugin_errors(f"the gateway {gateway.name}"):
                self._route = await gateway.route(self._url, self._endpoint.agent, self._ask)
            if self._route:
                self._pool.routes[self._url, self._endpoint.agent] = self._route
                return True
        return False

    async def _ask(self, url: str, question: Json) -> Json:
        method, body = ("GET", None) if question is None else ("POST", dump(question))
        try:
            async with self._open(method, url, _JSON_HEADERS, body) as response:
                return _json_in(await _read(response, MAX_EVENT_BYTES))
        except _HttpError as error:
            if error.status in (401, 403):
                raise
            self._refused_questions.append(error.message)
            return _json_in(error.body)

    async def _post(self, request: bytes, receive: Callable[[str], None]) -> None:
        route = self._route or Route(self._url)
        url, request = route.url, dump(route.wrap(parse(request))) if route.wrap else request
        async with self._open("POST", url, _RUN_HEADERS, request) as response:
            content_type = response.headers.get("content-type", "no content type")
            if not content_type.lower().startswith("text/event-stream"):
                raise TransportError(
                    f"{url}{self._proxy(url)} answered with {content_type}, not an event stream. "
                    f"Is this the agent's AG-UI endpoint?{await self._excerpt(response)}"
                )
            self._route = route  # a URL that has taken a run is not looked behind again
            await read_frames(response, receive)

    async def read_effects(self, thread_id: str) -> list[Json]:
        url = self._filled(str(self._endpoint.effects))
        async with self._open("GET", url, _EFFECTS_HEADERS) as response:
            body = await _read(response, MAX_EVENT_BYTES)
        if isinstance(effects := _json_in(body), list):
            return effects
        raise TransportError(
            f"{url}{self._proxy(url)} must give a JSON list of effects{self._quote(body)}"
        )

    @asynccontextmanager
    async def _open(
        self, method: str, address: str, headers: dict[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        response = None
        try:
            response = await self._send(method, _parse_url(address), headers, body)
            if not response.is_success:
                raise await self._refusal(address, response)
            yield response
        except _FAILURES as error:
            proxy = self._proxy(address)
            what = f"no answer from {address}" if response is None else "the stream was cut"
            cause = _cause(error, "proxy" if proxy else "agent")
            failure = TransportError(f"{what}{proxy}: {cause}")
            failure.was_never_sent = isinstance(error, httpx.ConnectError)
            raise failure from error
        finally:
            if response is not None:
                await response.aclose()

    async def _send(
        self, method: str, url: httpx.URL, headers: dict[str, str], body: bytes | None
    ) -> httpx.Response:
        auth, cookies, agent = None, None, _parse_url(self._url)
        if origin(url) == origin(agent):  # credentials go nowhere else
            given = self._endpoint.headers.items()
            headers = headers | {k: v.replace("{thread_id}", self._thread_id) for k, v in given}
            auth, cookies = self._endpoint.auth or _auth_in(agent), self._cookies
        if url.userinfo:
            auth, url = auth or _auth_in(url), url.copy_with(userinfo=b"")
        request = httpx.Request(method, url, headers=headers, content=body)
        if cookies:
            request.headers.encoding = "utf-8"  # httpx would take it that cookies are ASCII
            cookies.set_cookie_header(request)
        if auth is None:
            return await self._exchange(request)
        return await send_with_auth(request, auth, self._exchange, self._redactor)

    async def _exchange(self, request: httpx.Request) -> httpx.Response:
        response = await self._pool.handle_async_request(request)
        if "set-cookie" in response.headers:  # load balancers keep a thread on one server by these
            self._cookies = self._cookies or httpx.Cookies()
            self._cookies.extract_cookies(response)
            for cookie in self._cookies.jar:
                self._redactor.add_headers({cookie.name: cookie.value or ""})
        return response

    def _proxy(self, address: str) -> str:
        """Words that name the proxy in the way, if any: the fault may well be the proxy's."""
        try:
            proxy = self._pool.proxy_used(_parse_url(address))
        except httpx.InvalidURL:
            return ""
        return f" (through the proxy {proxy})" if proxy else ""

    async def _refusal(self, url: str, response: httpx.Response) -> _HttpError:
        message = (
            f"{url}{self._proxy(url)} answered {response.status_code} {response.reason_phrase}"
        )
        body = b"" if response.has_redirect_location else await _read(response, _EXCERPT_BYTES)
        if response.has_redirect_location:
            target = response.headers["location"]
            message += f". Redirects are not followed; if you trust {target}, use it as the url"
        return _HttpError(message + self._quote(body), response.status_code, body)

    def _filled(self, url: str) -> str:
        return url.replace("{thread_id}", quote(self._thread_id, safe=""))

    async def _excerpt(self, response: httpx.Response) -> str:
        return self._quote(await _read(response, _EXCERPT_BYTES))

    def _quote(self, body: bytes) -> str:
        text = " ".join(self._redactor.text(body[:_EXCERPT_BYTES].decode(errors="replace")).split())
        return f"\n  │ {shorten(text)}" if text else ""


def _json_in(body: bytes) -> Json:
    try:
        return parse(body)
    except ValueError:
        return None


def _auth_in(url: httpx.URL) -> httpx.Auth | None:
    return httpx.BasicAuth(url.username, url.password) if url.userinfo else None


async def _read(response: httpx.Response, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)


def _cause(error: BaseException, peer: str) -> str:
    """The innermost cause says it best: "connection refused", "certificate verify failed"."""
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, ConnectionRefusedError):
        return f"connection refused. Is the {peer} running?"
    if getattr(error, "verify_code", None) in _UNKNOWN_ISSUER:
        return "certificate verify failed: unknown issuer. To trust it, name it in SSL_CERT_FILE"
    return " ".join(str(error).split()) or type(error).__name__
