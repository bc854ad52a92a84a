"""Reading users' files, and writing ours so that a failure damages nothing."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from signoff.errors import Place, UsageError

PARKED = re.compile(rb'"format"\s*:\s*"signoff conversation"')
LOG = re.compile(rb'^\{"time":"[^"]*","user":')
_SECONDS_FOR_READERS = 2


def starts_like(path: Path, kind: re.Pattern[bytes]) -> bool:
    """Whether a file is one of ours, going by its start, however large or cut short it is."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(kind.search(file.read(256)))
    return False


def read_text(path: Path, limit: int) -> str:
    """Read a user's UTF-8 or UTF-16 file of at most `limit` bytes. Raises UsageError."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise UsageError(f"{path}: the file is larger than {limit >> 20} MiB")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        place = Place(str(path), error.object[: error.start].count(b"\n") + 1)
        raise UsageError("this is not UTF-8 text; save the file as UTF-8", place) from None


def relative_path(path: str | Path, start: str | Path = os.curdir) -> Path:
    """The path as seen from `start`. It is absolute if Windows has the two on different drives."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:
        return Path(path).absolute()


def write_atomically(path: Path, text: str, is_private: bool = False) -> None:
    """Write a file so that readers see the old one or the new one, never a part.

    A private one can be read by its owner only, and is on the disk when this returns.
    """
    data = text.encode(errors="backslashreplace")  # as bytes, it is the same on every system
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft_for(target, is_private) as draft:
            with draft.open("wb") as file:
                file.write(data)
                if is_private:
                    file.flush()
                    os.fsync(file.fileno())
            _replace(draft, target)
        if is_private:
            _sync_folder(target.parent)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def _draft_for(target: Path, is_private: bool) -> Iterator[Path]:
    """An empty file that can be renamed to the target. It is removed if it has not been."""
    draft = target.with_name(f".{uuid4().hex}.tmp")
    with ExitStack() as cleanup:
        if is_private and sys.platform == "win32":
            # Windows ignores a file's mode. Python gives a folder of this mode an access list for
            # its owner, which a file inherits and keeps when it is moved out.
            draft.mkdir(0o700)
            cleanup.callback(draft.rmdir)
            draft /= ".tmp"
        draft.touch(0o600 if is_private else 0o666)
        cleanup.callback(draft.unlink, missing_ok=True)
        yield draft


def _replace(draft: Path, target: Path) -> None:
    """Rename the draft. Windows refuses while a reader or a virus scanner has either file open."""
    deadline = time.monotonic() + (_SECONDS_FOR_READERS if sys.platform == "win32" else 0)
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(0.02)
    draft.replace(target)


def _sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk, except on Windows, which cannot open a folder."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_stream(path: Path) -> bool:
    """Whether a path is a device, a pipe or this process's own output, which is never replaced."""
    try:
        found = path.stat()
        is_our_output = any(os.path.samestat(found, os.fstat(number)) for number in (1, 2))
    except OSError:
        return False
    return is_our_output or not (path.is_file() or path.is_dir())


def discard(path: Path) -> None:
    """Remove a file if there is one, or empty it where its folder is read-only."""
    if not path.is_file():
        return
    try:
        try:
            path.resolve().unlink()
        except PermissionError:
            os.truncate(path, 0)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written or removed: {error.strerror}") from None


def write_out(stream: IO[str], text: str) -> None:
    """Write and flush. If the stream is broken, drop this text and all that follows."""
    try:
        stream.write(text)
        stream.flush()
    except OSError:  # the reader has gone, as `head` does; the run and its reports still matter
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def check_writable(path: Path, folder: bool = False) -> None:
    """Raise UsageError if a path cannot be written, before the work whose result goes there."""
    existing = next(each for each in (path, *path.absolute().parents) if each.exists())
    wants_folder = folder or existing != path
    if existing.is_dir() != wants_folder or not os.access(existing, os.W_OK):
        kind = "folder" if wants_folder else "file"
        raise UsageError(f"{path}: cannot be written: {existing} is not a writable {kind}")
