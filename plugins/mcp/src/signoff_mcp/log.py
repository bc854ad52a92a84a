"""A file for the server's stderr and the client's warnings, which would draw over a card."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import signoff

_LOGGERS = ("mcp", "client")  # the mcp package uses both
_TAIL_BYTES = 2000
_TAIL_LINES = 5


@dataclass
class Log:
    """An open log file."""

    file: TextIO

    def failure(self, error: BaseException) -> signoff.PluginError:
        """The error to raise, with the end of the log, which often says why."""
        while isinstance(error, BaseExceptionGroup):  # the client's task groups wrap it
            error = error.exceptions[0]
        lines = [f"the MCP server failed: {error}", *self._tail()]
        return signoff.PluginError(signoff.visible("\n  | ".join(lines)))

    def _tail(self) -> list[str]:
        with Path(self.file.name).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            tail = log.read()
        return tail.decode(errors="replace").splitlines()[-_TAIL_LINES:]


@contextmanager
def open_log(path: Path | None) -> Iterator[Log]:
    """Start the log afresh at `path`, or in a temporary file."""
    with ExitStack() as stack:
        if path is None:
            # Windows cannot delete the file while a child of the server still has it open.
            folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            path = Path(folder, "log")
        file = stack.enter_context(path.open("w+", encoding="utf-8"))
        handler = logging.StreamHandler(file)
        for logger in map(logging.getLogger, _LOGGERS):
            logger.addHandler(handler)
            stack.callback(logger.removeHandler, handler)
        yield Log(file)
