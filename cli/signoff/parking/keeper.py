"""Writing each step of a conversation to its parked file, before the step takes effect."""

import socket
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from hashlib import sha256

from signoff.attachments import Attachment
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate
from signoff.dialects.selection import Dialects
from signoff.driver.driver import Driver
from signoff.driver.journal import Journal
from signoff.errors import TransportError
from signoff.parking.file import ParkedFile
from signoff.parking.format import Parked, Step, StoredDecision
from signoff.recording.format import frames_of
from signoff.recording.scrubbing import trimmed
from signoff.redaction import Redactor
from signoff.transport import ForwardingTransport, Transport
from signoff.values import ABSENT, Json, Obj, dump

_STOPPED = "signoff stopped before the response had ended"


class Keeper(ForwardingTransport, Journal):
    """The transport and the journal of a parked conversation."""

    driver: Driver

    def __init__(
        self, live: Transport, parked: Parked, file: ParkedFile, redactor: Redactor
    ) -> None:
        super().__init__(live)
        self.parked, self.file, self._redactor = parked, file, redactor
        self.past: Step | None = None
        """While the conversation is rebuilt: the stored step to play in place of a request."""
        self.steps_taken = 0
        self._unsent: Step | None = None
        """An answer that certainly did not arrive. In the file, its pause still waits."""
        self._before = parked
        """The conversation as it was before the latest step."""

    def id_of(self, gate: Gate) -> str:
        """The id of a gate that waits. It differs for each pause, and if what is asked does."""
        call = gate.call
        value = None if gate.value is ABSENT else gate.value
        subject = [call.name, call.args] if call else [gate.message, value]
        where = [self.parked.id, self.steps_taken, gate.batch.index(gate)]
        return sha256(dump([where, subject])).hexdigest()[:10]

    def save(self) -> None:
        self.file.write(self.parked)

    def save_what_waits(self, keep_decisions: bool) -> None:
        """After a turn has stopped. The decisions so far can wait for the rest of their batch."""
        if self.driver.waiting:
            gates = [each.gate for each in self.driver.waiting]
            self.parked.held = self._decisions(gates) if keep_decisions else {}
            self._list_what_waits()
            self.save()

    # As a transport.

    def new_thread_id(self) -> str:
        return self.parked.id

    def now(self) -> datetime:
        return self.past.at if self.past else super().now()

    def known_dialect(self) -> str | None:
        self.parked.dialect = super().known_dialect() or self.parked.dialect
        return self.parked.dialect

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        self.steps_taken += 1
        if self.past:
            self._play(self.past, receive)
            return
        step, thread = self.parked.steps[-1], self.driver.thread
        step.ids_made = thread.ids_made
        dialects = Dialects(self.driver.setup.dialects, declared=None)

        def keep(data: str) -> None:
            if (event := trimmed(data, dialects)) is not None:
                step.events.append(event)
            receive(data)

        try:
            await self.inner.run(request, keep)
            step.failure = None
        except TransportError as error:
            step.failure = error.message
            if step.kind != "say" and (error.was_refused or _never_connected(error)):
                self._unsent = step
                self.steps_taken -= 1
            raise

    def _play(self, step: Step, receive: Callable[[str], None]) -> None:
        thread = self.driver.thread
        thread.ids_made = max(thread.ids_made, step.ids_made)
        for frame in frames_of(step.events):
            receive(frame)
        if step.failure:
            raise TransportError(step.failure)

    # As a journal.

    def saying(self, text: str, attachments: Sequence[Attachment]) -> None:
        if self._unsent:  # its results are in the history that this message goes with
            self.parked.steps.append(self._unsent)
            self.steps_taken += 1
        files = [(each.name, each.encoded) for each in attachments]
        self._begin(Step(kind="say", at=datetime.now(UTC), text=text, attachments=files))

    def earlier_result(self, call_id: str) -> tuple[Json, bool] | None:
        return self.parked.action_results.get(call_id)

    def acting(self, record: CallRecord) -> None:
        self.parked.action_results[record.call.id] = record.result, record.failed
        self.save()

    def answering(self, batch: Sequence[Gate]) -> None:
        self._begin(Step(kind="answer", at=self.now(), decisions=self._decisions(batch)))

    def resending(self) -> None:
        self._begin(self._unsent or Step(kind="resend", at=self.now()))

    def run_ended(self) -> None:
        if self.past:
            return
        if self._unsent:
            self.parked = self._before
        else:
            self.parked.unconfirmed &= self.driver.failed_request is not None
            self._list_what_waits()
        self.save()

    def _begin(self, step: Step) -> None:
        if self.past:
            return
        parked, step.failure = self.parked, _STOPPED
        begun = {"pending": [], "held": {}, "steps": [*parked.steps, step]}
        is_an_answer = step.kind == "answer" or (step.kind == "resend" and parked.unconfirmed)
        marked = parked.model_copy(update=begun | {"unconfirmed": is_an_answer})
        self.file.write(marked)  # if this fails, nothing has changed, here or on the disk
        self.parked, self._before, self._unsent = marked, parked, None

    def _decisions(self, gates: Sequence[Gate]) -> dict[str, StoredDecision]:
        """One that was held keeps the name of the user who made it."""
        made = {self.id_of(gate): gate.decision for gate in gates if gate.decision}
        held = {
            key: each
            for key, each in self.parked.held.items()
            if each.as_decision() == made.get(key)
        }
        return {key: held.get(key) or StoredDecision.of(each) for key, each in made.items()}

    def _list_what_waits(self) -> None:
        since = {entry["id"]: entry.get("since") for entry in self.parked.pending}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self.parked.pending = [
            {"id": id_, **self._described(each.gate), "since": since.get(id_, now)}
            for each in self.driver.waiting
            if each.gate.needs_decision and (id_ := self.id_of(each.gate)) not in self.parked.held
        ]

    def _described(self, gate: Gate) -> Obj:
        """Masked, since `signoff pending` prints it."""
        call = gate.call
        value: Json = None if call or gate.value is ABSENT else gate.value
        shown = [call and call.name, call and call.args, gate.message, value]
        masked = self._redactor.thoroughly(self._redactor.value, shown)
        entry = dict(zip(("tool", "args", "message"), masked, strict=False))
        entry |= {} if value is None else {"value": masked[-1]}
        return entry | {"expires_at": gate.pause and gate.pause.expires_at}


def _never_connected(error: BaseException) -> bool:
    while error.__cause__:
        error = error.__cause__
    return isinstance(error, ConnectionRefusedError | socket.gaierror)
