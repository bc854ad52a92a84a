"""Running a scenario's commands in the system's shell: /bin/sh, or cmd.exe on Windows."""

import asyncio
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from tempfile import NamedTemporaryFile
from typing import IO, Any
from uuid import uuid4

from signoff.errors import SetupError, describe
from signoff.redaction import CREDENTIAL_NAME, Redactor
from signoff.redaction.search import LONG
from signoff.scenario.plans import Command
from signoff.values import shorten

OWN_PROCESS_GROUP: Mapping[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
"""Arguments for Popen that group a command with its children, and keep our Ctrl-C from them."""

_MAX_OUTPUT_BYTES = 32 << 20
_LINES_SHOWN = 40
_SH_VARIABLE = re.compile(r"\$\{?(\w+)")
_CMD_VARIABLE = re.compile(r"%(\w+)(?=[%:])")
_CMD_COMMENT = re.compile(r"@?rem(\s|$)|::", re.IGNORECASE)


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


@dataclass(frozen=True)
class OutputFile:
    """A temporary file for a command's output, which can be read while the command writes.

    Not a pipe, which a process left in the background would keep open.
    """

    writer: IO[bytes]
    _reader: IO[bytes]

    @property
    def size(self) -> int:
        return os.fstat(self._reader.fileno()).st_size

    def tail(self, max_bytes: int) -> str:
        """The end of the output."""
        self._reader.seek(max(0, self.size - max_bytes))
        return self._reader.read(max_bytes).decode(errors="replace").replace(os.linesep, "\n")


@contextmanager
def output_file() -> Iterator[OutputFile]:
    """A new OutputFile. The system deletes it when the last process has closed it."""

    def reopen(name: str, flags: int) -> int:
        # Windows opens a temporary file a second time only as a temporary file.
        return os.open(name, flags | getattr(os, "O_TEMPORARY", 0))

    with ExitStack() as stack:
        # Opened twice, so that reading does not move the place where the command writes.
        with NamedTemporaryFile() as file:
            writer = stack.enter_context(open(file.name, "ab", opener=reopen))
            reader = stack.enter_context(open(file.name, "rb", opener=reopen))
        yield OutputFile(writer, reader)


class Shell:
    """Runs one conversation's commands. Values reach them through `environment` alone."""

    def __init__(self, environment: Mapping[str, str], timeout: float, redactor: Redactor) -> None:
        self.environment = dict(environment)
        self._timeout, self._redactor = timeout, redactor

    def values_in(self, command: Command) -> dict[str, str]:
        """The variables and captures that a command names.

        Both shells' spellings count on every system, so that a recording replays on any.
        """
        names = _SH_VARIABLE.findall(command.text) + _CMD_VARIABLE.findall(command.text)
        return {
            name: self.environment[name]
            for name in names
            if name in self.environment and not name.startswith("SIGNOFF_")
        }

    async def run(self, command: Command) -> Finished:
        """Run a command. Raises SetupError if it cannot start, or does not end in time."""
        marker = f"SIGNOFF_COMMAND_{uuid4().hex.upper()}"
        with output_file() as out, output_file() as err:
            process = await self._start(command, marker, out, err)
            try:
                async with asyncio.timeout(self._timeout):
                    status = await process.wait()
            except TimeoutError:
                message = f"`{_label(command)}` did not end within {self._timeout:g} s"
                raise SetupError(message + self._last_lines(out, err), command.place) from None
            finally:
                if process.returncode is None:
                    await _stop(process, marker)
            if out.size > _MAX_OUTPUT_BYTES:
                message = f"`{_label(command)}` printed more than {_MAX_OUTPUT_BYTES >> 20} MiB"
                raise SetupError(message, command.place)
            details = self._last_lines(out, err) if status else ""
            return Finished(status, self._read(out).strip(), details)

    async def _start(
        self, command: Command, marker: str, out: OutputFile, err: OutputFile
    ) -> asyncio.subprocess.Process:
        script, values = _stopping_at_a_failure(command.text), self.environment
        try:
            if sys.platform == "win32":
                values = _values_for_cmd(script, values)
            return await asyncio.create_subprocess_shell(
                script,
                cwd=command.folder,
                env={**os.environ, **values, marker: "1"},
                stdin=subprocess.DEVNULL,
                stdout=out.writer,
                stderr=err.writer,
                **OWN_PROCESS_GROUP,
            )
        except (OSError, ValueError) as error:  # a value may be too long, or have a NUL
            message = f"`{_label(command)}` cannot be started: {describe(error)}"
            raise SetupError(message, command.place) from None

    def _last_lines(self, *files: OutputFile) -> str:
        texts = [self._redactor.text(self._read(file)) for file in files]
        lines = [line for text in texts for line in text.splitlines()[-_LINES_SHOWN:]]
        return "".join(f"\n  │ {shorten(line, 1000)}" for line in lines)

    def _read(self, file: OutputFile) -> str:
        text = file.tail(_MAX_OUTPUT_BYTES)
        # A command inherits credentials that the scenario never mentions.
        for name, value in os.environ.items():
            if len(value) >= LONG and value in text and CREDENTIAL_NAME.search(name):
                self._redactor.add(value)
        return text


def _stopping_at_a_failure(script: str) -> str:
    """A script that ends at the first of its lines that fails, as a CI step does."""
    has_several_lines = "\n" in script.strip()
    if sys.platform != "win32":
        return f"set -e; {script}" if has_several_lines else script
    if not has_several_lines:
        return script.strip()
    # cmd.exe takes one line. A batch file would end in silence after calling another, such as npm.
    lines = [line.strip() for line in script.replace("^\n", "").split("\n")]
    return " && ".join(f"({line})" for line in lines if line and not _CMD_COMMENT.match(line))


def _values_for_cmd(script: str, values: Mapping[str, str]) -> dict[str, str]:
    """The values to put in cmd.exe's environment. Raises ValueError for one that it would run.

    cmd.exe fills in `%name%` before it parses the line, and a capture is the agent's own text.
    """
    by_upper_name = {name.upper(): value for name, value in values.items()}
    references = list(_CMD_VARIABLE.finditer(script))
    for reference in references:
        is_quoted = script[: reference.start()].replace('^"', "").count('"') % 2 == 1
        syntax = '"\r\n' if is_quoted else '"\r\n&|<>^()'
        value = by_upper_name.get(reference[1].upper(), "")
        if found := next((character for character in value if character in syntax), None):
            raise ValueError(
                f"%{reference[1]}% holds {found!r}, which cmd.exe would read as part of the "
                "command. Have a program read the value from its environment"
            )
    # Names have no case on Windows, so a variable `path` would hide every program.
    if not any(reference[1] == "path" for reference in references):
        return {name: value for name, value in values.items() if name != "path"}
    return dict(values)


async def _stop(process: asyncio.subprocess.Process, marker: str) -> None:
    # Imported here, since psutil would slow every other start-up.
    from signoff.running.process_tree import ProcessTree

    await asyncio.to_thread(ProcessTree(process.pid, marker).stop)
    await process.wait()


def _label(command: Command) -> str:
    return command.text.strip().partition("\n")[0]
