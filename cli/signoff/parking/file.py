"""A parked file: locked while it is in use, written atomically, and without credentials."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from signoff.errors import UsageError
from signoff.files import write_atomically
from signoff.parking.format import Parked, Step
from signoff.parking.packing import pack
from signoff.redaction import Redactor
from signoff.redaction.search import LONG
from signoff.users import user_name
from signoff.values import Json, dump, map_text

_SECONDS_FOR_THE_LOCK = 0.5  # enough for whoever has just taken it to leave their name


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a parked file's lock. The system frees the lock when a process dies."""
    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"), _SECONDS_FOR_THE_LOCK)
    holder = target.with_name(f".{target.name}.holder")
    try:
        lock.acquire()
    except Timeout:
        who = "another process"
        with suppress(OSError):
            who = holder.read_text(encoding="utf-8", errors="replace") or who
        raise UsageError(f"{path} is in use by {who}, so nothing was sent") from None
    except OSError as error:
        raise UsageError(f"{path}: cannot be locked: {error.strerror}") from None
    try:
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        us = f"{user_name()} (process {os.getpid()} on {socket.gethostname()}, since {since})"
        write_atomically(holder, us)
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete it while another process reads it
            holder.unlink()
        lock.release()


class _Line(NamedTuple):
    """A step as it is written."""

    text: str
    snapshot: list[Json]
    """The messages of the latest snapshot, in this step or before it."""


class ParkedFile:
    """The writer of a parked file. Each credential becomes a marker that only it can replace."""

    def __init__(self, path: Path, parked: Parked, redactor: Redactor) -> None:
        self.path, self._salt, self._redactor = path, parked.id, redactor
        self._lines: list[_Line] = []

    def with_credentials(self, stored: Json) -> Json:
        """What was read from the file, with its markers replaced by the credentials."""
        return _replaced(stored, {marker: text for text, marker in self._markers().items()})

    def write(self, parked: Parked) -> None:
        markers = self._markers()
        # Only the last step that was written can have changed, or have been taken out.
        self._lines = self._lines[:-1][: len(parked.steps[:-1])]
        for step in parked.steps[len(self._lines) :]:
            self._add_line(step, markers)
        steps = ",\n".join(line.text for line in self._lines)
        stored = parked.without_steps()
        stored |= {key: _replaced(stored[key], markers) for key in ("held", "action_results")}
        head = dump(stored, indent=2).decode().removesuffix("\n}")
        write_atomically(self.path, f'{head},\n  "steps": [\n{steps}\n]}}\n', is_private=True)

    def _add_line(self, step: Step, markers: dict[str, str]) -> None:
        events, snapshot = pack(step.events, self._lines[-1].snapshot if self._lines else [])
        packed = step.model_copy(update={"events": events})
        stored = packed.model_dump(mode="json", exclude_defaults=True)
        # Not `dump`, which refuses a delta that ends in the middle of a surrogate pair.
        text = json.dumps(_replaced(stored, markers), ensure_ascii=False, separators=(",", ":"))
        self._lines.append(_Line(text, snapshot))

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
