"""Writing each step of a conversation to its parked file, before the step takes effect."""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256

from signoff.attachments import Attachment
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate
from signoff.driver.driver import Driver
from signoff.driver.journal import Journal
from signoff.parking.file import ParkedFile
from signoff.parking.format import Parked, Step, StoredDecision
from signoff.redaction import Redactor
from signoff.values import ABSENT, Json, Obj, dump

_STOPPED = "signoff stopped before the response had ended"


class ParkedJournal(Journal):
    """The journal that keeps a parked file up to date.

    Each step is written twice: as unfinished before its request leaves, and again with its
    response. An answer that certainly did not arrive is taken out again, so its pause still waits.
    """

    driver: Driver

    def __init__(self, parked: Parked, file: ParkedFile, redactor: Redactor) -> None:
        self.parked, self.file, self._redactor = parked, file, redactor
        self.replaying: int | None = None
        """While the conversation is rebuilt: the index of the stored step that is being played."""
        self._before_last_step = parked
        """What to go back to if the last step's request is not delivered."""
        self._undelivered: Step | None = None
        """The step that was taken out for that reason. A retry or a new message puts it back."""

    @property
    def current_step(self) -> Step:
        return self.parked.steps[-1 if self.replaying is None else self.replaying]

    def pause_ids(self, gates: Sequence[Gate]) -> dict[Gate, str]:
        """The id of each gate of a batch. It differs for each pause, and if what is asked does."""
        steps_taken = len(self.parked.steps) if self.replaying is None else self.replaying
        positions = {gate: n for n, gate in enumerate(gates[0].batch)} if gates else {}
        ids = {}
        for gate in gates:
            where = [self.parked.id, steps_taken, positions[gate]]
            ids[gate] = sha256(dump([where, _subject(gate)])).hexdigest()[:10]
        return ids

    def save_what_waits(self, keep_decisions: bool) -> None:
        """After a turn has stopped. The decisions so far can wait for the rest of their batch."""
        if self.driver.waiting:
            gates = [each.gate for each in self.driver.waiting]
            self.parked.held = self._decisions(gates) if keep_decisions else {}
            self._update_pending()
            self.file.write(self.parked)

    def mark_undelivered(self) -> None:
        """The current step's request certainly did not reach the agent."""
        if self.current_step.kind != "say":
            self._undelivered = self.current_step

    def saying(self, text: str, attachments: Sequence[Attachment]) -> None:
        files = [(each.name, each.encoded) for each in attachments]
        step = Step(kind="say", at=datetime.now(UTC), text=text, attachments=files)
        # The results in an undelivered answer are in the history that this message goes with.
        self._begin(step, after=[self._undelivered] if self._undelivered else [])

    def earlier_result(self, call_id: str) -> tuple[Json, bool] | None:
        return self.parked.action_results.get(call_id)

    def acting(self, record: CallRecord) -> None:
        self.parked.action_results[record.call.id] = record.result, record.failed
        self.file.write(self.parked)

    def answering(self, batch: Sequence[Gate]) -> None:
        self._begin(Step(kind="answer", at=datetime.now(UTC), decisions=self._decisions(batch)))

    def resending(self) -> None:
        self._begin(self._undelivered or Step(kind="resend", at=datetime.now(UTC)))

    def run_ended(self) -> None:
        if self.replaying is not None:
            return
        if self._undelivered:
            self.parked = self._before_last_step
        else:
            if self.driver.failed_request is None:
                self.parked.unconfirmed = False
            self._update_pending()
        self.file.write(self.parked)

    def _begin(self, step: Step, after: Sequence[Step] = ()) -> None:
        """Write a step as unfinished. If that fails, nothing has changed, here or on the disk."""
        if self.replaying is not None:
            return
        before = self.parked
        resends_an_answer = step.kind == "resend" and before.unconfirmed
        step.failure = _STOPPED
        begun = before.model_copy()
        begun.steps = [*before.steps, *after, step]
        begun.pending, begun.held = [], {}
        begun.unconfirmed = step.kind == "answer" or resends_an_answer
        self.file.write(begun)
        self.parked, self._before_last_step, self._undelivered = begun, before, None

    def _decisions(self, gates: Sequence[Gate]) -> dict[str, StoredDecision]:
        """By pause id. One that was held keeps the name of the user who made it."""
        decisions = {}
        for gate, pause_id in self.pause_ids(gates).items():
            held = self.parked.held.get(pause_id)
            if held and held.as_decision() == gate.decision:
                decisions[pause_id] = held
            elif gate.decision:
                decisions[pause_id] = StoredDecision.of(gate.decision)
        return decisions

    def _update_pending(self) -> None:
        since = {entry["id"]: entry.get("since") for entry in self.parked.pending}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        ids = self.pause_ids([each.gate for each in self.driver.waiting])
        self.parked.pending = [
            {"id": pause_id, **self._describe(gate), "since": since.get(pause_id, now)}
            for gate, pause_id in ids.items()
            if gate.needs_decision and pause_id not in self.parked.held
        ]

    def _describe(self, gate: Gate) -> Obj:
        """What a gate asks. It is masked, since `signoff pending` prints it."""
        call = gate.call
        value: Json = None if call or gate.value is ABSENT else gate.value
        shown = [call and call.name, call and call.args, gate.message, value]
        tool, args, message, masked_value = self._redactor.thoroughly(self._redactor.value, shown)
        entry = {"tool": tool, "args": args, "message": message}
        if value is not None:
            entry["value"] = masked_value
        return entry | {"expires_at": gate.pause and gate.pause.expires_at}


def _subject(gate: Gate) -> Json:
    if gate.call:
        return [gate.call.name, gate.call.args]
    return [gate.message, None if gate.value is ABSENT else gate.value]
