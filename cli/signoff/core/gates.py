"""Gates: the things that wait for a decision, and the calls that each of them covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from signoff.core.call import Call
from signoff.core.calls import CallRecord
from signoff.core.decision import Decision
from signoff.core.mentions import Mentions, argument_values
from signoff.core.pause import Pause
from signoff.core.states import CallEvent, CallState
from signoff.errors import Place
from signoff.values import ABSENT, Json, as_text, brief


@dataclass(eq=False)
class Gate:
    """A server's pause, a UI action's confirmation, or a plugin's own question.

    With a `call`, it covers exactly that call. Without one, it is about one of the calls in
    `covers`, and the wire does not say which; or about no call, if `covers` is empty.
    """

    call: Call | None = None
    covers: list[CallRecord] = field(default_factory=list)
    pause: Pause | None = None
    message: str | None = None
    value: Json = ABSENT
    is_question: bool = False
    """Whether it takes an answer rather than a yes."""
    needs_decision: bool = True
    """False where only a rule that names the tool has a say."""
    asked_by: Place | None = None
    """The rule that leaves it to a person."""
    batch: Sequence["Gate"] = field(default=(), repr=False)
    """All the gates that are answered in the same request as this one."""
    decision: Decision | None = None
    sent: bool = False

    @property
    def label(self) -> str:
        return label(self.call, self.message or self.value)

    @property
    def status(self) -> str:
        return self.decision.status if self.decision else "pending"

    @property
    def is_yes(self) -> bool:
        return self.decision is not None and not self.decision.is_no

    @property
    def is_no(self) -> bool:
        return self.decision is not None and self.decision.is_no

    @property
    def server_calls(self) -> list[CallRecord]:
        return [record for record in self.covers if not record.runs_here]

    @property
    def ui_call(self) -> CallRecord | None:
        """The call to a UI action that it approves. An edit or an answer is for that action."""
        approves_one_call = self.call is not None and not self.is_question
        return self.covers[0] if approves_one_call and self.covers[0].runs_here else None

    @property
    def answer_is_result(self) -> bool:
        """Whether a tool message that answers it is the call's result, as a plugin's block's is."""
        return self.pause is None or self.pause.answer_is_result

    @property
    def holds_calls(self) -> bool:
        """False for a plain question, which the server may ask without holding anything back."""
        return self.call is not None or self.pause is None or self.pause.could_gate


def label(call: Call | None, prompt: Json) -> str:
    """What messages call a gate."""
    if call:
        return call.name or f"the call {call.id}"
    return "the pause" if prompt is ABSENT else f"the pause {brief(prompt, 120)}"


def identity(pause: Pause) -> tuple[str, ...]:
    """What makes two pauses the same question.

    Not the id alone: servers reuse one for the next question, and make up a new one for a repeat.
    """
    call = pause.call
    subject = (call.id, call.name, as_text(call.args)) if call else (pause.id,)
    return *subject, pause.message or "", "" if pause.value is ABSENT else as_text(pause.value)


def open_gates(batch: list[Gate], earlier: Iterable[Gate], calls: Iterable[CallRecord]) -> None:
    """Settle what the gates of a batch cover, and hold those calls.

    `earlier` and `calls` are this turn's gates and calls so far.
    """
    if unnamed := [gate for gate in batch if gate.call is None]:
        named = [gate for gate in batch if gate.call]
        named += [gate for gate in earlier if gate.call and gate.is_no]
        taken = {record for gate in named for record in gate.server_calls}
        unfinished = [r for r in calls if r.result is None and r.state is not CallState.ABANDONED]
        _share_out(unnamed, [record for record in unfinished if record not in taken])
    for gate in batch:
        gate.batch = batch
        if gate.holds_calls:
            for record in gate.covers:
                record.move(CallEvent.PAUSE)


def _share_out(gates: list[Gate], calls: list[CallRecord]) -> None:
    """Give each gate that names no call the calls that it could be about.

    A gate that quotes all the arguments of a server call, as "Delete a.txt?" does, is not about a
    call that only another gate quotes, nor about a UI action that it does not mention.
    """
    values = {record: argument_values(record.call.args) for record in calls}
    prompts = {gate: Mentions([gate.message, gate.value]) for gate in gates}
    quoted = {
        gate: {r for r in calls if values[r] and not r.runs_here and prompt.has_all(values[r])}
        for gate, prompt in prompts.items()
    }
    quoted_by_any = set().union(*quoted.values())

    def could_be_about(gate: Gate, record: CallRecord) -> bool:
        if not quoted[gate]:
            return True
        if record.runs_here:
            # A short value, such as 1, can be in the prompt by chance.
            is_by_chance = all(len(value) < 4 for r in quoted[gate] for value in values[r])
            return is_by_chance or bool(prompts[gate].among({record.call.name, *values[record]}))
        return record in quoted[gate] or record not in quoted_by_any

    for gate in gates:
        gate.covers = [record for record in calls if could_be_about(gate, record)]


def gates_by_call(gates: Iterable[Gate]) -> dict[CallRecord, list[Gate]]:
    covering: dict[CallRecord, list[Gate]] = {}
    for gate in gates:
        for record in gate.covers:
            covering.setdefault(record, []).append(gate)
    return covering


def apply_decisions(record: CallRecord, gates: list[Gate]) -> Gate | None:
    """Allow a call if every gate that covers it got a yes. Else give the gate that stopped it."""
    for gate in gates:
        if not gate.is_yes:
            record.move(CallEvent.NO)
            return gate
    for gate in gates:
        # Of two yeses, the one with an edit or an answer says what runs.
        is_settled = record.approval is not None and record.approval.says_more
        if not is_settled and (gate.ui_call is record or not record.runs_here):
            record.approval = gate.decision
    record.move(CallEvent.YES)
    return None
