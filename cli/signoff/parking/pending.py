"""What waits in parked files. This reads only their JSON, and loads no plugin."""

import json
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from signoff.core.pause import read_date
from signoff.errors import UsageError, describe
from signoff.files import PARKED, read_text, starts_like
from signoff.values import Obj, brief, dig

FORMAT = "signoff conversation"
VERSION = 1
_MAX_BYTES = 1 << 30


def pending(*paths: str | os.PathLike[str]) -> list[Obj]:
    """What waits in these files and folders. Raises UsageError for a file that cannot be read."""
    files = parked_files(map(Path, paths))
    return [entry for file in files for entry in waiting_in(file, read_json(file))]


def waiting_in(file: Path, stored: Obj) -> list[Obj]:
    return [{"file": str(file)} | entry for entry in stored["pending"]]


def one_line(entry: Obj) -> str:
    """A pause that waits, as one line for people to read."""
    subject = f"{entry['tool']} {brief(entry.get('args'), 2000)}" if entry.get("tool") else None
    value = None if entry.get("value") is None else brief(entry["value"], 2000)
    message = entry.get("message") and brief(entry["message"])
    expiry = read_date(str(entry.get("expires_at")))
    note = None
    if expiry:
        note = f"(expired {expiry})" if expiry <= datetime.now(UTC) else f"(expires {expiry})"
    return "  ".join(filter(None, (entry["id"], subject, message, value, note)))


def parked_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files that are named, and the parked ones below the folders that are."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(n for n in folders if n[0] != "." and n != "node_modules")
            files = (Path(folder, name) for name in sorted(names) if name[0] != ".")
            yield from filter(_looks_parked, files)


def read_json(path: Path) -> Obj:
    try:
        stored: Obj = json.loads(read_text(path, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        message = "this is not a parked conversation, or it is cut short"
        raise UsageError(f"{path}: {message}: {describe(error)}") from None
    version, entries = dig(stored, "version"), dig(stored, "pending")
    if dig(stored, "format") == FORMAT and isinstance(version, int) and version > VERSION:
        raise UsageError(f"{path}: format version {version} needs a newer signoff")
    has_entries = isinstance(entries, list) and all(dig(entry, "id") for entry in entries)
    if dig(stored, "format") != FORMAT or not has_entries:
        raise UsageError(f"{path}: this is not a parked conversation")
    return stored


def _looks_parked(path: Path) -> bool:
    # One that cannot be read may be someone else's, which the attempt will say.
    is_unreadable = path.suffix == ".json" and not os.access(path, os.R_OK)
    return is_unreadable or starts_like(path, PARKED)
