"""A stdio server's process, which ends even if its shutdown is cut short."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import TextIO, TypeVar
from uuid import uuid4

import psutil
from mcp import StdioServerParameters, stdio_client
from mcp.client import Transport

_T = TypeVar("_T")
_MARK = "SIGNOFF_MCP_SERVER"  # stdio_client does not tell which process it started
_GRACE_SECONDS = 5  # just longer than its own shutdown can take


def start(command: list[str], env: dict[str, str], stderr: TextIO) -> Transport:
    mark = uuid4().hex
    server = StdioServerParameters(command=command[0], args=command[1:], env=env | {_MARK: mark})
    return _killed_at_last(stdio_client(server, errlog=stderr), mark)


@asynccontextmanager
async def _killed_at_last(stdio: AbstractAsyncContextManager[_T], mark: str) -> AsyncIterator[_T]:
    """If a second Ctrl-C cancels its shutdown, `stdio_client` waits for ever on a stuck server."""
    async with stdio as streams:
        try:
            yield streams
        finally:
            # A timer, since a task would be cancelled too. Usually it finds nothing to kill.
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, _kill, mark)


def _kill(mark: str) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error, ProcessLookupError):
            if child.environ().get(_MARK) == mark:
                os.killpg(child.pid, signal.SIGKILL)
