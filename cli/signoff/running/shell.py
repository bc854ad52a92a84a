"""Running a scenario's shell commands."""

import asyncio
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO
from uuid import uuid4

from signoff.errors import SetupError, describe
from signoff.redaction import CREDENTIAL_NAME, Redactor
from signoff.redaction.search import LONG
from signoff.scenario.plans import Command
from signoff.values import shorten

_MAX_OUTPUT_BYTES = 32 << 20
_LINES_SHOWN = 40


@dataclass(frozen=True)
class Finished:
    """How a command ended."""

    status: int
    output: str
    """Its standard output, trimmed."""
    details: str
    """If it failed, the end of all that it printed, as lines to add to a message."""

    def failure(self, command: Command) -> str:
        return f"`{_label(command)}` ended with status {self.status}{self.details}"


class Shell:
    """Runs one conversation's commands. Values reach them through `environment` alone."""

    def __init__(self, environment: Mapping[str, str], timeout: float, redactor: Redactor) -> None:
        self.environment = dict(environment)
        self._timeout, self._redactor = timeout, redactor

    def values_in(self, command: Command) -> dict[str, str]:
        """The variables and captures that a command names."""
        names = re.findall(r"\$\{?(?!SIGNOFF_)(\w+)", command.text)
        return {name: self.environment[name] for name in names if name in self.environment}

    async def run(self, command: Command) -> Finished:
        """Raises SetupError if it cannot start, or does not end in time."""
        mark = f"SIGNOFF_COMMAND_{uuid4().hex}"
        # Files rather than pipes, which a process left in the background would keep open.
        with TemporaryFile() as out, TemporaryFile() as err:
            try:
                process = await asyncio.create_subprocess_shell(
                    # As in a CI step, a script of several lines stops at one that fails.
                    f"set -e; {command.text}" if "\n" in command.text.strip() else command.text,
                    cwd=command.folder,
                    env={**os.environ, **self.environment, mark: "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:  # a value may be too long, or have a NUL
                words = f"`{_label(command)}` cannot be started: {describe(error)}"
                raise SetupError(words, command.place) from None
            try:
                async with asyncio.timeout(self._timeout):
                    status = await process.wait()
            except TimeoutError:
                words = f"`{_label(command)}` did not end within {self._timeout:g} s"
                raise SetupError(words + self._last_words(out, err), command.place) from None
            finally:
                if process.returncode is None:
                    await _stop(process, mark)
            if _size(out) > _MAX_OUTPUT_BYTES:
                words = f"`{_label(command)}` printed more than {_MAX_OUTPUT_BYTES >> 20} MiB"
                raise SetupError(words, command.place)
            details = self._last_words(out, err) if status else ""
            return Finished(status, self._read(out).strip(), details)

    def _last_words(self, *files: IO[bytes]) -> str:
        texts = [self._redactor.text(self._read(file)) for file in files]
        lines = [line for text in texts for line in text.splitlines()[-_LINES_SHOWN:]]
        return "".join(f"\n  │ {shorten(line, 1000)}" for line in lines)

    def _read(self, file: IO[bytes]) -> str:
        start = max(0, _size(file) - _MAX_OUTPUT_BYTES)
        text = os.pread(file.fileno(), _MAX_OUTPUT_BYTES, start).decode(errors="replace")
        # A command inherits credentials that the scenario never mentions.
        for name, value in os.environ.items():
            if len(value) >= LONG and value in text and CREDENTIAL_NAME.search(name):
                self._redactor.add(value)
        return text


async def _stop(process: asyncio.subprocess.Process, mark: str) -> None:
    # Imported here, since psutil would slow every other start-up.
    from signoff.running.process_tree import ProcessTree

    await asyncio.to_thread(ProcessTree(process.pid, mark).stop)
    await process.wait()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _label(command: Command) -> str:
    return command.text.strip().partition("\n")[0]
