"""Sending a request under an `httpx.Auth`, which may be a plugin's."""

from collections.abc import Awaitable, Callable

import httpx

from signoff.errors import PluginError, SignoffError, describe
from signoff.redaction import Redactor

Exchange = Callable[[httpx.Request], Awaitable[httpx.Response]]


async def send_with_auth(
    request: httpx.Request, auth: httpx.Auth, exchange: Exchange, redactor: Redactor
) -> httpx.Response:
    """httpx runs the auth flow, and `exchange` sends each request that it makes."""
    name = type(auth).__name__
    watcher = _Watcher(name, request, exchange, redactor)
    try:
        client = httpx.AsyncClient(transport=watcher, auth=auth, trust_env=False)
        return await client.send(request, stream=True)
    except httpx.ConnectError as error:
        if watcher.has_sent_the_run:  # it was a later request of the flow's that did not connect
            raise httpx.ReadError(str(error)) from error
        raise
    except (httpx.RequestError, httpx.InvalidURL, OSError, SignoffError):
        raise
    except Exception as error:
        raise PluginError(f"{name} raised {describe(error)}") from error


class _Watcher(httpx.AsyncBaseTransport):
    """Learns the credentials that a flow adds, and keeps it from repeating an accepted run."""

    def __init__(
        self, name: str, own: httpx.Request, exchange: Exchange, redactor: Redactor
    ) -> None:
        self._name, self._own_headers, self._own_body = name, dict(own.headers), own.content
        self._exchange, self._redactor = exchange, redactor
        self.has_sent_the_run = False
        self._accepted_run: bytes | None = None
        self._last_accepted: bytes | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body = await request.aread()
        if body and body in (self._accepted_run, self._last_accepted):
            raise PluginError(f"{self._name} tried to repeat an accepted request")
        self._redactor.add_url(str(request.url))
        for name, value in request.headers.items():
            is_added = self._own_headers.get(name) != value
            if is_added and not name.startswith(("host", "content-")):
                self._redactor.add_credential(value)
        response = await self._exchange(request)
        self.has_sent_the_run |= body == self._own_body
        self._last_accepted = body if response.is_success else None
        if response.is_success and body == self._own_body:
            self._accepted_run = body
        return response
