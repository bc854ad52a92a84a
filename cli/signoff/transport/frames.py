"""A response body as server-sent events, within limits."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

import httpx
from httpx_sse import EventSource

from signoff.errors import ProtocolError, TransportError

MAX_EVENT_BYTES = 32 << 20
MAX_RUN_BYTES = 256 << 20


async def read_frames(response: httpx.Response, receive: Callable[[str], None]) -> None:
    in_frame = 0
    ended = False

    async def metered() -> AsyncIterator[bytes]:
        nonlocal in_frame, ended
        in_run, chunk = 0, b""
        async for chunk in response.aiter_bytes():
            in_frame += len(chunk)
            in_run += len(chunk)
            if in_frame > MAX_EVENT_BYTES:
                raise ProtocolError(f"an event is larger than {MAX_EVENT_BYTES >> 20} MiB [limit]")
            if in_run > MAX_RUN_BYTES:
                raise ProtocolError(f"the run is larger than {MAX_RUN_BYTES >> 20} MiB [limit]")
            yield chunk
        if chunk.endswith(b"\r"):  # httpx-sse holds a CR back until it sees what follows
            yield b"\n"
        # It would also drop a half-sent frame in silence, and that could be a late RUN_ERROR.
        ended = True
        yield b"\n\n"

    body = httpx.Response(200, headers=[(b"content-type", b"text/event-stream")], content=metered())
    body.encoding = "utf-8-sig"
    async with aclosing(EventSource(body).aiter_sse()) as frames:
        async for frame in frames:
            if data := frame.data:
                if ended:
                    raise TransportError("the stream was cut in the middle of an event [HTTP-5]")
                in_frame = 0
                receive(data)
