"""Serving AG-UI on loopback."""

import asyncio
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import uvicorn
from ag_ui.core import RunAgentInput
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from signoff.errors import UsageError
from signoff.schemas import explain
from signoff.values import Obj, as_text, parse

Frame: TypeAlias = Obj | str | float
"""An event, a frame's raw data, or seconds to wait."""

_LOCAL_PAGES = r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"


def endpoint(respond: Callable[[Obj], Iterable[Frame]]) -> Callable[[Request], Awaitable[Response]]:
    """An AG-UI endpoint that validates each request and streams what `respond` gives for it."""

    async def run(request: Request) -> Response:
        body = await request.body()
        try:
            RunAgentInput.model_validate_json(body, by_alias=True, by_name=False)
        except ValidationError as error:
            return PlainTextResponse(f"not a RunAgentInput: {explain(error)}", 422)
        return StreamingResponse(_sse(respond(parse(body))), media_type="text/event-stream")

    return run


def application(routes: Sequence[Route]) -> Starlette:
    """An app that pages on localhost may call."""
    cors = Middleware(
        CORSMiddleware,
        allow_origin_regex=_LOCAL_PAGES,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        allow_credentials=True,
    )
    return Starlette(routes=routes, middleware=[cors])


@contextmanager
def serving(app: ASGIApp, port: int = 0) -> Iterator[str]:
    """Serve on a thread of its own, and give the URL."""
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=2048)
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it each small response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


async def _sse(frames: Iterable[Frame]) -> AsyncIterator[str]:
    """The frames as server-sent events. Those with no wait between them go out together."""
    ready: list[str] = []
    for frame in frames:
        if not isinstance(frame, float):
            ready.append("data: " + as_text(frame).replace("\n", "\ndata: ") + "\n\n")
        elif frame > 0:
            yield "".join(ready)
            ready = []
            await asyncio.sleep(frame)
    yield "".join(ready)
