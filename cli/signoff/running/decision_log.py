"""`--log`: one JSON line for each decision, written before it is sent."""

import getpass
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from signoff.core.decision import UNPROMPTED, Decision
from signoff.core.gates import Gate
from signoff.driver.journal import Journal
from signoff.errors import UsageError
from signoff.files import PARKED, is_stream, starts_like
from signoff.redaction import Redactor
from signoff.scenario.finding import SUFFIXES
from signoff.values import ABSENT, Obj, dump


class DecisionLog(Journal):
    def __init__(self, path: Path, url: str, thread_id: str, redactor: Redactor) -> None:
        if starts_like(path, PARKED) or path.suffix.lower() in SUFFIXES:
            raise UsageError(f"{path}: the log needs a file of its own, such as decisions.jsonl")
        self._path, self._redactor = path, redactor
        self._where = {"url": url.replace("{thread_id}", thread_id), "thread_id": thread_id}
        self._logged: dict[Gate, Decision] = {}

    def decided(self, batch: Sequence[Gate]) -> None:
        fresh = {
            gate: gate.decision
            for gate in batch
            if gate.decision and gate.decision.by != UNPROMPTED
            if self._logged.get(gate) is not gate.decision
        }
        if fresh:
            entries = [self._entry(gate, decision) for gate, decision in fresh.items()]
            masked = self._redactor.thoroughly(self._masked, entries)
            self._append(b"".join(dump(entry) + b"\n" for entry in masked))
            self._logged |= fresh

    def resending(self, batch: Sequence[Gate]) -> None:
        self._logged = {}
        self.decided(batch)

    def _entry(self, gate: Gate, decision: Decision) -> Obj:
        call = gate.call
        return {
            "time": now(),
            "user": user_name(),
            "by": decision.by,
            **self._where,
            "tool": call and call.name,
            "call_id": call and call.id,
            "args": call and call.args,
            "status": decision.status,
            "reason": decision.reason,
            "edited_args": decision.edited_args,
            **({} if call else {"message": gate.message}),
            **({} if call or gate.value is ABSENT else {"value": gate.value}),
            **({} if decision.answer is ABSENT else {"answer": decision.answer}),
        }

    def _masked(self, entries: list[Obj]) -> list[Obj]:
        ours = ("time", "user", "status")
        mask = self._redactor.value
        return [{k: v if k in ours else mask(v) for k, v in each.items()} for each in entries]

    def _append(self, lines: bytes) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(lines)
                file.flush()
                if not is_stream(self._path):
                    os.fsync(file.fileno())
        except OSError as error:
            words = f"{self._path}: the log cannot be written, so the answer was not sent"
            raise UsageError(f"{words}: {error.strerror}") from None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"
