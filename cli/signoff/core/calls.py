"""The record of each tool call, and the log that says which record an event is about."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.core.states import TRANSITIONS, CallEvent, CallState
from signoff.values import ABSENT, Json, Obj, as_text, same


@dataclass(eq=False)
class CallRecord:
    """One call: what was proposed, what was allowed, and what came of it."""

    call: Call
    """As proposed. Its name is empty if only its result was ever seen."""
    turn: int
    runs_here: bool
    """Whether it is a call to a UI action."""
    state: CallState = CallState.PROPOSED
    approval: Decision | None = None
    """The yes that allowed it, with any edit or answer."""
    repeats: list[Call] = field(default_factory=list)
    """The other forms in which the server reported it later, such as with defaults filled in."""
    result: Json = None
    result_id: str | None = None
    """The id of the message in which the server streamed the result."""
    failed: bool = False

    def move(self, event: CallEvent) -> None:
        self.state = TRANSITIONS[self.state].get(event, self.state)

    def set_result(self, result: Json, failed: bool = False) -> None:
        self.result, self.failed = result, failed
        self.move(CallEvent.RESULT)

    @property
    def is_open(self) -> bool:
        """Whether it still needs a decision or a result."""
        return self.state in (CallState.PROPOSED, CallState.HELD, CallState.ALLOWED)

    @property
    def was_answered_here(self) -> bool:
        return self.runs_here and self.state in (CallState.COMPLETED, CallState.REFUSED)

    @property
    def final_args(self) -> Obj:
        """The arguments to run with."""
        if self.approval and self.approval.edited_args is not None:
            return self.approval.edited_args
        return self.call.args or {}

    @property
    def forms(self) -> list[Call]:
        return [self.call, *self.repeats]

    def has_form(self, call: Call) -> bool:
        return any(map(call.means_the_same, self.forms))

    def is_kept_in(self, call: Call) -> bool:
        """Whether `call` has all of this one's arguments, proposed or edited. It may have more."""
        if call.name != self.call.name or call.args is None:
            return self.has_form(call)
        if self.approval and self.approval.answer is not ABSENT:
            return True  # the answer may have filled in any of them
        return includes(call.args, self.call.args or {}) or includes(call.args, self.final_args)


def includes(args: Json, part: Json) -> bool:
    """Whether some arguments are the others, perhaps with defaults filled in or nulls left out."""
    if isinstance(args, dict) and isinstance(part, dict):
        return all(includes(args.get(name), value) for name, value in part.items())
    return same(args, part)


class CallLog:
    """All the calls of a conversation. A call is known by its wire id and its occurrence.

    An id alone is not enough: servers stream a call again when they resume it, repeat it in
    snapshots, and use its id for another call. Only the last of these starts a new occurrence.
    """

    def __init__(self, ui_actions: Collection[str]) -> None:
        self.this_turn: list[CallRecord] = []
        self.occurrences: defaultdict[str, list[CallRecord]] = defaultdict(list)
        """The records for each wire id, oldest first."""
        self._ui_actions = ui_actions
        self.turn = 0
        self._unstreamed: list[CallRecord] = []
        """Calls that only a pause has described. They may be streamed later, under another id."""
        self._sent_messages: set[tuple[str, str]] = set()

    def begin_turn(self) -> None:
        for record in self.this_turn:
            record.move(CallEvent.ABANDON)
        self.this_turn, self._unstreamed = [], []
        self.turn += 1

    def latest(self, call_id: str) -> CallRecord | None:
        records = self.occurrences.get(call_id)
        return records[-1] if records else None

    def streamed(self, call: Call) -> CallRecord:
        """The server streamed this call."""
        record = self._current(call)
        if record is None:
            return self._add(call)
        if record.state is CallState.PROPOSED:
            return self._correct(record, call)
        is_resumed = record.result is None and record.is_kept_in(call)
        if is_resumed or record.has_form(call):
            return _repeat(record, call)
        return self._add(call)

    def listed(self, call: Call, taken: Collection[CallRecord]) -> CallRecord:
        """A snapshot lists this call in this turn, after the calls that it has `taken` already."""
        self._current(call)
        left = [r for r in self.occurrences[call.id] if r.turn == self.turn and r not in taken]
        for record in left:
            if record.has_form(call):
                return record
        if not left:
            return self._add(call)
        if left[0].state is CallState.PROPOSED:
            return self._correct(left[0], call)
        return _repeat(left[0], call)

    def named(self, call: Call) -> CallRecord:
        """A pause names this call. Its record gets these arguments, whatever was streamed."""
        record = self._current(call)
        if record is None:
            self._unstreamed.append(self._add(call))
            return self._unstreamed[-1]
        if record.state is CallState.PROPOSED:
            return self._correct(record, call)
        can_be_decided = record.is_open or record.was_answered_here
        if can_be_decided and record.call.means_the_same(call):
            return record
        return self._add(call)

    def result_came(self, call_id: str, result: Json, message_id: str | None) -> CallRecord:
        """The server sent a result. If no call was waiting for it, something else ran."""
        record = self.latest(call_id) or self._add(Call(call_id, "", ""))
        is_current = record.turn == self.turn
        if record.was_answered_here and (is_current or same(result, record.result)):
            return record  # the server echoes our own result
        if is_current:
            is_its_own = record.result_id in (None, message_id)
        else:
            is_its_own = record.state is CallState.REFUSED and record.result is None
        if not is_its_own:
            record = self._add(record.forms[-1])
        record.result_id = message_id
        record.set_result(result)
        return record

    def is_ours(self, call_id: str, content: Json) -> bool:
        """Whether a tool message is an answer that we sent, rather than the tool's result."""
        return (call_id, as_text(content)) in self._sent_messages

    def message_sent(self, call_id: str, content: Json) -> None:
        self._sent_messages.add((call_id, as_text(content)))

    def is_repeat(self, record: CallRecord) -> bool:
        """Whether an earlier occurrence was the same call, and had any result that this one has."""
        return any(
            earlier.has_form(record.call) and record.result in (None, earlier.result)
            for earlier in self.occurrences[record.call.id]
            if earlier is not record
        )

    def reuses_an_answered_id(self, record: CallRecord) -> bool:
        """Whether this UI action has already run, or been refused, under this call's id."""
        return any(
            earlier.was_answered_here and earlier.call.name == record.call.name
            for earlier in self.occurrences[record.call.id]
        )

    def forget(self, record: CallRecord) -> None:
        """Take back a call of a run that was only replayed, or that failed and is being retried."""
        self.this_turn.remove(record)
        self.occurrences[record.call.id].remove(record)

    def _current(self, call: Call) -> CallRecord | None:
        """This turn's record for the call's id."""
        record = self.latest(call.id)
        if record and record.turn == self.turn:
            return record
        for described in self._unstreamed:
            if described.state is CallState.ALLOWED and described.call.means_the_same(call):
                self._unstreamed.remove(described)
                self.occurrences[call.id].append(described)
                return described
        return None

    def _add(self, call: Call) -> CallRecord:
        record = CallRecord(call, self.turn, runs_here=call.name in self._ui_actions)
        self.occurrences[call.id].append(record)
        self.this_turn.append(record)
        return record

    def _correct(self, record: CallRecord, call: Call) -> CallRecord:
        """Until someone has been asked, the server's last word on a call stands."""
        if not record.call.means_the_same(call):
            record.call, record.runs_here = call, call.name in self._ui_actions
        return record


def _repeat(record: CallRecord, call: Call) -> CallRecord:
    if not record.has_form(call):
        record.repeats.append(call)
    return record
