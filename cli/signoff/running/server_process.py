"""`--start`: the user's server, from launch to the end of its last child."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import urlsplit

from signoff.errors import TransportError, UsageError

_Address = tuple[str, int]
_GRACE_SECONDS = 5


class ServerProcess:
    def __init__(self, command: str, output: IO[bytes]) -> None:
        self._output = output
        # A session of its own makes it and its children one group, and keeps our Ctrl-C from it.
        self._process = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            env={"PYTHONUNBUFFERED": "1", **os.environ},
        )

    def last_words(self) -> str:
        """The end of its output, as lines to add to a message."""
        size = os.fstat(self._output.fileno()).st_size
        tail = os.pread(self._output.fileno(), 16 << 10, max(0, size - (16 << 10)))
        lines = tail.decode(errors="replace").splitlines()[size > len(tail) :][-40:]
        return "".join(f"\n  │ {line}" for line in lines)

    async def wait_for(self, address: _Address, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not await _accepts(address):
            code = self._process.poll()
            # A command may put the server in the background and end well.
            if code or not self._signal(0):
                raise TransportError(f"--start ended with status {code}{self.last_words()}")
            if time.monotonic() > deadline:
                words = f"--start did not open port {address[1]} within {seconds:g} s"
                raise TransportError(words + self.last_words())
            await asyncio.sleep(0.05)

    def stop(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            self._signal(signal.SIGTERM)
            while (self._process.poll() is None or self._signal(0)) and time.monotonic() < deadline:
                time.sleep(0.02)
        finally:
            self._signal(signal.SIGKILL)
            self._process.wait()

    def _signal(self, number: int) -> bool:
        """False if nothing of the group is left."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
            return True
        return False


@asynccontextmanager
async def started(
    command: str, urls: Sequence[str], seconds: float
) -> AsyncIterator[ServerProcess]:
    addresses = list(dict.fromkeys(map(_address, urls)))
    for host, port in addresses:
        if await _accepts((host, port)):
            raise UsageError(
                f"something already listens on {host}:{port}, and would be tested in place of "
                "what --start launches"
            )
    with TemporaryFile() as output:
        server = ServerProcess(command, output)
        try:
            for address in addresses:
                await server.wait_for(address, seconds)
            yield server
        finally:
            server.stop()


def _address(url: str) -> _Address:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


async def _accepts(address: _Address) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(*address), 1)
    except OSError:
        return False
    writer.close()
    return True
