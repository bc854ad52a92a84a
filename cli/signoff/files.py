"""Reading users' files, and writing ours so that a failure damages nothing."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from signoff.errors import Place, UsageError

PARKED = re.compile(rb'"format"\s*:\s*"signoff conversation"')
LOG = re.compile(rb'^\{"time":"[^"]*","user":')


def starts_like(path: Path, kind: re.Pattern[bytes]) -> bool:
    """Whether a file is one of ours, going by its start, however large or cut short it is."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(kind.search(file.read(256)))
    return False


def read_text(path: Path, limit: int) -> str:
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


def write_atomically(path: Path, text: str, is_private: bool = False) -> None:
    """Readers see the old file or the new one, never a part.

    A private one can be read by its owner only, and is on the disk when this returns.
    """
    try:
        if is_stream(path):
            with path.open("a", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(text)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid4().hex}.tmp")
        try:
            draft.touch(0o600 if is_private else 0o666)
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            if is_private:
                _sync(draft)
            draft.replace(target)
            if is_private:
                _sync(target.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from None


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or this process's own output, which must stay what it is."""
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
    try:
        stream.write(text)
        stream.flush()
    except OSError:  # the reader has gone, as `head` does; the run and its reports still matter
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def check_writable(path: Path, folder: bool = False) -> None:
    """Fail now, rather than after the work whose result would go there."""
    existing = next(each for each in (path, *path.absolute().parents) if each.exists())
    wants_folder = folder or existing != path
    if existing.is_dir() != wants_folder or not os.access(existing, os.W_OK):
        kind = "folder" if wants_folder else "file"
        raise UsageError(f"{path}: cannot be written: {existing} is not a writable {kind}")
