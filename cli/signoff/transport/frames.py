"""A response body as server-sent events, within limits."""

import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

import httpx
from httpx_sse import EventSource

from signoff.errors import ProtocolError, TransportError

MAX_EVENT_BYTES = 32 << 20
MAX_RUN_BYTES = 256 << 20

_CUT = "the stream was cut in the middle of an event [HTTP-5]"
# The end of a body that stops before the first byte of a frame's data.
_BEGUN_FRAME = re.compile(rb"[\r\n](d|da|dat|data|data: ?|e|ev|eve|even|event|event: ?)\Z")
_TAIL_BYTES = 8


async def read_frames(response: httpx.Response, receive: Callable[[str], None]) -> None:
    """Pass on the data of each frame as it arrives."""
    in_frame = 0
    ended = False

    async def metered() -> AsyncIterator[bytes]:
        nonlocal in_frame, ended
        in_run, tail = 0, b""
        async for chunk in response.aiter_bytes():
            size = len(chunk)
            in_frame += size
            in_run += size
            tail = chunk if size >= _TAIL_BYTES else tail[-_TAIL_BYTES:] + chunk
            if in_frame > MAX_EVENT_BYTES:
                raise ProtocolError(f"an event is larger than {MAX_EVENT_BYTES >> 20} MiB [limit]")
            if in_run > MAX_RUN_BYTES:
                raise ProtocolError(f"the run is larger than {MAX_RUN_BYTES >> 20} MiB [limit]")
            yield chunk
        if _BEGUN_FRAME.search(tail[-_TAIL_BYTES:]):
            raise TransportError(_CUT)
        if tail.endswith(b"\r"):  # httpx-sse holds a CR back until it sees what follows
            yield b"\n"
        # It would also drop a last frame with no blank line after it, even a late RUN_ERROR.
        ended = True
        yield b"\n\n"

    body = httpx.Response(200, headers=[(b"content-type", b"text/event-stream")], content=metered())
    body.encoding = "utf-8-sig"
    async with aclosing(EventSource(body).aiter_sse()) as frames:
        async for frame in frames:
            if data := frame.data:
                if ended and not _is_whole(data):
                    raise TransportError(_CUT)
                in_frame = 0
                receive(data)
            elif ended and frame.event != "message":  # it was named, and its data never came
                raise TransportError(_CUT)


def _is_whole(data: str) -> bool:
    """Whether all of an event is there. No part of a JSON object is itself a JSON object."""
    try:
        return isinstance(json.loads(data), dict)
    except (ValueError, RecursionError):
        return False
