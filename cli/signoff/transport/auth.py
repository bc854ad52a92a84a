"""Sending a request under an `httpx.Auth`, which may be a plugin's.

An httpx.AsyncClient would run the flow too. But it logs each URL, with any key that the flow has
put there, and it reads a refusal's body to its end before it lets the flow go on.
"""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TypeAlias

import httpx

from signoff.errors import PluginError, SignoffError, describe
from signoff.plugin_calls import is_a_fault
from signoff.redaction import Redactor

Exchange: TypeAlias = Callable[[httpx.Request], Awaitable[httpx.Response]]


async def send_with_auth(
    request: httpx.Request, auth: httpx.Auth, exchange: Exchange, redactor: Redactor
) -> httpx.Response:
    """Run the auth's flow. `exchange` sends each request that it makes."""
    try:
        return await _run_flow(request, auth, exchange, redactor)
    except (httpx.RequestError, httpx.InvalidURL, OSError, SignoffError):
        raise
    except BaseException as error:
        if not is_a_fault(error):
            raise
        raise PluginError(f"{type(auth).__name__} raised {describe(error)}") from error


async def _run_flow(
    request: httpx.Request, auth: httpx.Auth, exchange: Exchange, redactor: Redactor
) -> httpx.Response:
    own_headers = dict(request.headers)
    response = None
    async with aclosing(auth.async_auth_flow(request)) as flow:
        request = await anext(flow)
        while True:
            _learn_credentials(request, own_headers, redactor)
            try:
                response = await exchange(request)
            except httpx.ConnectError as error:
                if response is None:
                    raise
                # An earlier request may have been the run, so this must not read as "never sent".
                raise httpx.NetworkError(str(error)) from error
            try:
                request = await flow.asend(response)
            except StopAsyncIteration:
                return response
            except BaseException:
                await response.aclose()
                raise
            await response.aclose()
            body = await request.aread()
            if response.is_success and body and body == response.request.content:
                raise PluginError(f"{type(auth).__name__} tried to repeat an accepted request")


def _learn_credentials(
    request: httpx.Request, own_headers: dict[str, str], redactor: Redactor
) -> None:
    """Whatever the flow has added to a request is a secret."""
    redactor.add_url(str(request.url))
    for name, value in request.headers.items():
        if own_headers.get(name) != value and not name.startswith(
            ("host", "content-", "transfer-")
        ):
            redactor.add_credential(value)
