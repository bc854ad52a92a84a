"""`--start`: the user's server, from launch to the end of its last child."""

import asyncio
import os
import subprocess
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from uuid import uuid4

from signoff.errors import TransportError, UsageError
from signoff.running.shell import OWN_PROCESS_GROUP, OutputFile, output_file

_Address = tuple[str, int]
_BYTES_SHOWN = 16 << 10
_LINES_SHOWN = 40


class ServerProcess:
    """A running `--start` command."""

    def __init__(self, command: str, output: OutputFile) -> None:
        # Imported here, since psutil would slow every other start-up.
        from signoff.running.process_tree import ProcessTree

        self._output = output
        marker = f"SIGNOFF_START_{uuid4().hex.upper()}"
        self._process = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=output.writer,
            stderr=subprocess.STDOUT,
            env={"PYTHONUNBUFFERED": "1", **os.environ, marker: "1"},
            **OWN_PROCESS_GROUP,
        )
        self._tree = ProcessTree(self._process.pid, marker)

    def last_words(self) -> str:
        """The end of its output, as lines to add to a message."""
        lines = self._output.tail(_BYTES_SHOWN).splitlines()
        if self._output.size > _BYTES_SHOWN:
            lines = lines[1:]  # it was cut, and part of a secret would not be masked
        return "".join(f"\n  │ {line}" for line in lines[-_LINES_SHOWN:])

    async def wait_for(self, address: _Address, seconds: float) -> None:
        """Wait until the port is open. Raises TransportError if the command ends or is late."""
        deadline = time.monotonic() + seconds
        while not await _accepts(address):
            code = self._process.poll()
            # A command may put the server in the background and end well.
            has_nothing_left = code == 0 and not self._tree.running()
            if code or has_nothing_left:
                raise TransportError(f"--start ended with status {code}{self.last_words()}")
            if time.monotonic() > deadline:
                message = f"--start did not open port {address[1]} within {seconds:g} s"
                raise TransportError(message + self.last_words())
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
    """Run the command, wait for the ports of these URLs, and stop it afterwards."""
    addresses = list(dict.fromkeys(map(_address, urls)))
    for host, port in addresses:
        if await _accepts((host, port)):
            raise UsageError(
                f"something already listens on {host}:{port}, and would be tested in place of "
                "what --start launches"
            )
    with output_file() as output:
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
            # Windows takes two seconds to refuse ::1, so 127.0.0.1 must not wait for that.
            _, writer = await asyncio.open_connection(*address, happy_eyeballs_delay=0.25)
    except OSError:
        return False
    writer.close()
    return True
