"""`--start`: the user's server, from launch to the end of its last child."""

import asyncio
import os
import subprocess
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import urlsplit
from uuid import uuid4

from signoff.errors import TransportError, UsageError

_Address = tuple[str, int]


class ServerProcess:
    """A running `--start` command."""

    def __init__(self, command: str, output: IO[bytes]) -> None:
        # Imported here, since psutil would slow every other start-up.
        from signoff.running.process_tree import ProcessTree

        self._output = output
        mark = f"SIGNOFF_START_{uuid4().hex}"
        # A session of its own makes it and its children one group, and keeps our Ctrl-C from it.
        self._process = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            env={"PYTHONUNBUFFERED": "1", **os.environ, mark: "1"},
        )
        self._tree = ProcessTree(self._process.pid, mark)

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
            if code or (code == 0 and not self._tree.running()):
                raise TransportError(f"--start ended with status {code}{self.last_words()}")
            if time.monotonic() > deadline:
                words = f"--start did not open port {address[1]} within {seconds:g} s"
                raise TransportError(words + self.last_words())
            await asyncio.sleep(0.05)

    def stop(self) -> None:
        try:
            self._tree.stop()
        finally:
            self._process.wait()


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
        async with asyncio.timeout(1):
            _, writer = await asyncio.open_connection(*address)
    except OSError:
        return False
    writer.close()
    return True
