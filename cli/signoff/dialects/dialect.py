"""The base class of dialects, and the evidence that a dialect gets about a run."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.core.pause import Ability, Pause, Spelling
from signoff.dialects.continuation import Continuation
from signoff.errors import ProtocolError, SignoffError
from signoff.values import ABSENT, Json, Obj


@dataclass(frozen=True)
class EndedRun:
    """The evidence of how a run ended."""

    interrupts: Sequence[Obj]
    """Those of the outcome, in wire form."""
    events: Sequence[Obj]
    """The run's CUSTOM and TOOL_CALL_START events."""
    end: Obj
    """Its RUN_FINISHED event."""
    text: str
    """What the assistant said last."""
    synthetic: Sequence[Call]
    """The run's calls that a dialect knows as `is_synthetic`."""
    hanging: Sequence[Call]
    """This turn's calls to server tools that have neither a result nor an answer."""
    client_calls: Sequence[Call]
    """Calls to UI actions that wait for their result."""
    find_call: Callable[[str], Call | None]
    declared: str | Spelling | None
    """The scenario's `dialect`."""
    recognised: str | None = None
    """The name of the dialect that has the thread: declared, or the first to find a pause."""
    client_tools: Collection[str] = ()
    """The names of the UI actions that the request declared."""

    def call_of(self, interrupt: Obj) -> Call | None:
        """The call that an interrupt names, if it names one."""
        if not interrupt.get("toolCallId"):
            return None
        if call := self.find_call(interrupt["toolCallId"]):
            return call
        raise ProtocolError(
            f"interrupt {interrupt['id']} is about the call {interrupt['toolCallId']}, "
            "which was never made, so there is nothing to show for approval [INT-1]"
        )


class Dialect:
    """A server's way of pausing. Subclasses keep no state: conversations share them."""

    name: ClassVar[str]
    cannot: ClassVar[Mapping[Ability, str]] = {}
    """What the server gets wrong, each with the cause and a way forward."""
    results_follow: ClassVar[bool] = False
    """Whether UI results must wait for a run of their own, after the approvals."""
    is_generic: ClassVar[bool] = False
    """Whether it reads any server's pauses. Any other dialect keeps a thread once it finds one."""
    is_exclusive: ClassVar[bool] = False
    """Whether any other dialect's no can run a call on its server, so that none may be declared."""
    reason_key: ClassVar[str | None] = None
    """Where its answers carry a rejection's reason. `serve` ignores that in choosing a branch."""

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        """The run's pauses, or none if the evidence is not clearly this dialect's."""
        return ()

    def recognises_run(self, run: EndedRun) -> bool:
        """Whether only its server could have sent this run. If so, it keeps the thread."""
        return False

    def spell(self, pause: Pause, decision: Decision) -> Json:
        """The payload for a decision."""
        if decision.status == "cancelled":
            return ABSENT
        if pause.takes_answer and decision.answer is not ABSENT:
            return decision.answer
        spelling = pause.spelling
        assert spelling is not None, "the core refuses a yes or no that has no spelling"
        if decision.status != "approved":
            if decision.reason and spelling.reason_key:
                return spelling.reject | {spelling.reason_key: decision.reason}
            return spelling.reject
        if decision.edited_args is not None:
            return spelling.approve | {spelling.edit_key: decision.edited_args}
        return spelling.approve

    def deliver(self, continuation: Continuation) -> None:
        """Put the continuation's replies into the request: by default, one `resume` entry each."""
        for reply in continuation.replies:
            cancelled = reply.decision.status == "cancelled"
            continuation.add_resume(reply.pause.id, reply.payload, cancelled)

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """The messages to send, once this dialect has the thread. Change none of them in place."""
        return messages

    def objection(self, pause: Pause, decision: Decision) -> str | None:
        """Why the server would get this decision wrong, where `cannot` is too coarse to say."""
        return None

    def is_synthetic(self, call: Call) -> bool:
        """Whether this call is the framework's machinery rather than a tool's."""
        return False

    def is_placeholder(self, result: Json) -> bool:
        """Whether this result only says that the call is waiting."""
        return False

    def reads(self, event: Obj) -> bool:
        """Whether this CUSTOM event signals a pause. It is then recorded whole, and not shown."""
        return False

    def reads_raw_event(self, event: Obj) -> bool:
        """Whether it needs this event's `rawEvent`, which recordings otherwise leave out."""
        return event["type"] == "CUSTOM" and self.reads(event)

    def is_client_call(self, interrupt: Obj) -> bool:
        """Whether this interrupt only waits for a UI action's result. `deliver` answers it."""
        return False

    def allows_outside_a_run(self, event: Obj, ended: Obj | None) -> bool:
        """Whether its server sends this event before RUN_STARTED, or after the `ended` event."""
        return False

    def explain(self, error: SignoffError) -> str | None:
        """What is known about an HTTP error or a RUN_ERROR after an answer on its thread."""
        return None

    def hint(self, run: EndedRun) -> str | None:
        """What to tell someone whose call hangs, if declaring this dialect might be the cure."""
        return None


def without_calls(messages: list[Obj], unwanted: Callable[[Obj], bool]) -> list[Obj]:
    """A history less some tool calls, and less the messages that held nothing else."""
    kept = []
    for message in messages:
        if any(map(unwanted, message.get("toolCalls", ()))):
            calls = [call for call in message["toolCalls"] if not unwanted(call)]
            message = {key: value for key, value in message.items() if key != "toolCalls"}
            if calls:
                message["toolCalls"] = calls
            elif not message.get("content"):
                continue
        kept.append(message)
    return kept
