"""A turn as reports have it: its decisions, its calls and its transcript."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Literal

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import StateBlock
from signoff.blocks.turn import Turn
from signoff.core.calls import CallRecord
from signoff.core.decision import UNPROMPTED
from signoff.core.gates import Gate
from signoff.core.states import CallState
from signoff.errors import describe
from signoff.plugin_calls import is_a_fault
from signoff.redaction import Redactor
from signoff.values import ABSENT, Json, Obj, as_text, plural, shorten

_MOST_ENTRIES = 60
_LONGEST_ENTRY = 2000


@dataclass
class DecisionResult:
    """A decision as reports have it, with the call that it was about."""

    tool: str | None
    call_id: str | None
    args: Obj | None
    edited_args: Obj | None
    reason: str | None
    status: str
    by: str
    message: str | None
    answer: Json

    @classmethod
    def of(cls, gate: Gate) -> "DecisionResult | None":
        call, decision = gate.call, gate.decision
        if decision is None or decision.by == UNPROMPTED:
            return None
        return cls(
            tool=call.name if call else None,
            call_id=call.id if call else None,
            args=call.args if call else None,
            edited_args=decision.edited_args,
            reason=decision.reason,
            status=decision.status,
            by=decision.by,
            message=gate.message,
            answer=None if decision.answer is ABSENT else decision.answer,
        )


@dataclass
class CallResult:
    """What came of one tool call."""

    tool: str
    """Empty if only its result was ever seen."""
    status: Literal["approved", "rejected", "ungated", "unfinished"]

    @classmethod
    def of(cls, record: CallRecord) -> "CallResult":
        tool, state, approval = record.call.name, record.state, record.approval
        if state is CallState.REFUSED:
            return cls(tool, "rejected")
        if state is CallState.UNGATED:
            return cls(tool, "ungated")
        if approval and approval.by == UNPROMPTED:  # a UI action that asks nobody
            return cls(tool, "ungated" if state is CallState.COMPLETED else "unfinished")
        # Some servers never stream the result of a call that they were allowed to run.
        was_left_after_a_yes = approval is not None and state is CallState.ABANDONED
        if state in (CallState.ALLOWED, CallState.COMPLETED) or was_left_after_a_yes:
            return cls(tool, "approved")
        return cls(tool, "unfinished")


@dataclass
class Entry:
    """One block of a transcript."""

    kind: str
    text: str
    decision: DecisionResult | None = None
    sent: bool = False
    """Whether the decision went to the server."""
    result: str | None = None

    @property
    def outcome(self) -> str | None:
        """The decision and who made it, in words."""
        if self.decision is None:
            return "not answered" if self.kind in ("approval", "input", "pause") else None
        return _decision(self.decision) + ("" if self.sent else " (not sent)")

    @classmethod
    def of(cls, block: Block, gate: Gate | None, redactor: Redactor) -> "Entry":
        if isinstance(block, StateBlock):  # its summary parts each value from its key
            block = copy(block)
            block.changes = redactor.keys_masked(block.changes)
        call = getattr(block, "inner", block)
        try:
            text = block.summary()
        except BaseException as error:  # a plugin's block must not cost the report
            if not is_a_fault(error):
                raise
            text = f"{type(block).__name__}.summary raised {describe(error)}"
        return cls(
            block.kind,
            text,
            DecisionResult.of(gate) if gate else None,
            gate is not None and gate.sent,
            call.result_text if isinstance(call, CallBlock) else None,
        )


@dataclass
class TurnResult:
    """A turn as reports have it."""

    say: str
    text: str
    approvals: list[DecisionResult]
    """The decisions that were sent."""
    transcript: list[Entry]
    first_token_seconds: float | None
    attachments: list[Obj] = field(default_factory=list)
    """The `name` and `size` in bytes of each file that was sent with the message."""
    calls: list[CallResult] = field(default_factory=list)

    @classmethod
    def of(cls, turn: Turn, redactor: Redactor) -> "TurnResult":
        entries = (Entry.of(block, turn.gates.get(block), redactor) for block in turn.blocks)
        approvals = list(filter(None, map(DecisionResult.of, turn.record.answered)))
        first_token = turn.first_token and round(turn.first_token, 4)
        files = [{"name": each.name, "size": each.size} for each in turn.attachments]
        transcript = [entry for entry in entries if entry.text]
        calls = [CallResult.of(record) for record in turn.record.calls]
        return cls(turn.say, turn.text, approvals, transcript, first_token, files, calls)

    @property
    def attached(self) -> list[str]:
        """Each attachment's name and size, in words."""
        return [f"{each['name']} ({plural(each['size'], 'byte')})" for each in self.attachments]

    def lines(self) -> Iterator[str]:
        """The transcript as text."""
        yield from _labelled("you", self.say)
        for attachment in self.attached:
            yield from _labelled("attached", attachment)
        if (left_out := len(self.transcript) - _MOST_ENTRIES) > 0:
            yield f"… {left_out:,} earlier blocks"
        for entry in self.transcript[-_MOST_ENTRIES:]:
            yield from _labelled("agent" if entry.kind == "text" else entry.kind, entry.text)
            if entry.outcome:
                yield from _labelled("", entry.outcome)
            if entry.result is not None:
                yield from _labelled("", f"→ {entry.result}")


def _decision(decision: DecisionResult) -> str:
    message = f"{decision.status} by {decision.by}"
    if decision.edited_args is not None:
        message += f", edited to {as_text(decision.edited_args)}"
    if decision.answer is not None:
        message += f", with {as_text(decision.answer)}"
    return f"{message}: {decision.reason}" if decision.reason else message


def _labelled(label: str, text: str) -> Iterator[str]:
    for n, line in enumerate(shorten(text, _LONGEST_ENTRY).split("\n")):
        yield f"{label if n == 0 else '':<9} {line}"
