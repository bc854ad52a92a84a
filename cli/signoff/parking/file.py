"""A parked file: locked while it is in use, written atomically, and without credentials."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from signoff.errors import UsageError
from signoff.files import write_atomically
from signoff.parking.format import Parked, Step
from signoff.redaction import Redactor
from signoff.redaction.search import LONG
from signoff.users import user_name
from signoff.values import Json, dump, map_text

_SECONDS_FOR_THE_LOCK = 0.5  # enough for whoever has just taken it to leave their name


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Have a parked file to ourselves. The system frees the lock when a process dies."""
    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"), _SECONDS_FOR_THE_LOCK)
    holder = target.with_name(f".{target.name}.holder")
    try:
        lock.acquire()
    except Timeout:
        who = "another process"
        with suppress(OSError):
            who = holder.read_text() or who
        raise UsageError(f"{path} is in use by {who}, so nothing was sent") from None
    except OSError as error:
        raise UsageError(f"{path}: cannot be locked: {error.strerror}") from None
    try:
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        us = f"{user_name()} (process {os.getpid()} on {socket.gethostname()}, since {since})"
        write_atomically(holder, us)
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()


class ParkedFile:
    """Writes a conversation. Each credential becomes a marker that only it can replace again."""

    def __init__(self, path: Path, parked: Parked, redactor: Redactor) -> None:
        self.path, self._salt, self._redactor = path, parked.id, redactor
        self._lines: list[str] = []
        """The steps that will not change again, so that each is turned into text once."""

    def revealed(self, stored: Json) -> Json:
        return _replaced(stored, {marker: text for text, marker in self._markers().items()})

    def write(self, parked: Parked) -> None:
        markers = self._markers()

        def line(step: Step) -> str:
            stored = step.model_dump(mode="json", exclude_defaults=True)
            return dump(_replaced(stored, markers)).decode()

        del self._lines[max(0, len(parked.steps) - 1) :]
        self._lines += map(line, parked.steps[len(self._lines) : -1])
        steps = ",\n".join([*self._lines, *map(line, parked.steps[-1:])])
        stored = parked.head()
        stored |= {key: _replaced(stored[key], markers) for key in ("held", "action_results")}
        head = dump(stored, indent=2).decode().removesuffix("\n}")
        write_atomically(self.path, f'{head},\n  "steps": [\n{steps}\n]}}\n', is_private=True)

    def _markers(self) -> dict[str, str]:
        secrets = sorted(self._redactor.credentials, key=len, reverse=True)
        return {
            secret: f"[credential {sha256((self._salt + secret).encode()).hexdigest()[:8]}]"
            for secret in secrets
            if len(secret) >= LONG
        }


def _replaced(value: Json, replacements: dict[str, str]) -> Json:
    def replace(text: str) -> str:
        for old, new in replacements.items():
            text = text.replace(old, new)
        return text

    return map_text(value, replace) if replacements else value
