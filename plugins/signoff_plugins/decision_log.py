"""`--log`: one JSON line for each decision, written before it is sent."""

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from signoff import ABSENT, Context, Decision, InteractiveBlock, Obj, PluginError


@dataclass
class Settings:
    """Where the log is. signoff fills this in from `--log`."""

    path: Path


def signoff_settings() -> type[Settings]:
    return Settings


async def signoff_decided(
    block: InteractiveBlock, decision: Decision, context: Context, settings: Settings
) -> None:
    call = block.call
    details: Obj = {
        "by": decision.by,
        "url": context.url,
        "thread_id": context.thread_id,
        "tool": call and call.name,
        "call_id": call and call.id,
        "args": call and call.args,
        "status": decision.status,
        "reason": decision.reason,
        "edited_args": decision.edited_args,
    }
    if call is None:
        details["message"] = block.message
    if call is None and block.value is not ABSENT:
        details["value"] = block.value
    if decision.answer is not ABSENT:
        details["answer"] = decision.answer
    line = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "user": context.user}
    # Only the values are masked, so that `redact: [url]` leaves the log's own keys alone.
    line.update(zip(details, context.redact(list(details.values())), strict=True))
    line["status"] = decision.status
    _append(settings.path, json.dumps(line, ensure_ascii=False, separators=(",", ":")))


def _append(path: Path, line: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(f"{line}\n".encode(errors="backslashreplace"))
            file.flush()
            if path.is_file():  # a pipe cannot be synced
                os.fsync(file.fileno())
    except OSError as error:
        message = f"{path}: the log cannot be written, so the answer was not sent"
        raise PluginError(f"{message}: {error.strerror}") from None
