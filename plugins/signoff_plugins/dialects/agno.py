"""Agno: the gated call is simply left unanswered. Nothing marks it, so it must be declared."""

from collections.abc import Iterable

from signoff import ABSENT, Continuation, Decision, Dialect, EndedRun, Json, Pause, Spelling

_SPELLING = Spelling({"accepted": True}, {"accepted": False}, reason_key="note")
_WANTS_INPUT = "I need user input"


class Agno(Dialect):
    name = "agno"
    reason_key = "note"
    cannot = {
        "edit": "Agno accepts an edit and then runs the original arguments. "
        "Reject the call, and ask the agent for another"
    }

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        if run.declared != self.name or run.interrupts:
            return ()
        if _WANTS_INPUT in run.text:
            return [Pause(call.id, self, call, takes_answer=True) for call in run.hanging]
        return [Pause(call.id, self, call, spelling=_SPELLING) for call in run.hanging]

    def objection(self, pause: Pause, decision: Decision) -> str | None:
        if decision.answer is not ABSENT and not isinstance(decision.answer, dict):
            return "Agno takes a mapping from each field's name to its value"
        return None

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if decision.status == "cancelled":
            return _SPELLING.reject
        if decision.answer is not ABSENT:
            wrapped = list(decision.answer) == ["values"]
            return decision.answer if wrapped else {"values": decision.answer}
        return super().spell(pause, decision)

    def deliver(self, continuation: Continuation) -> None:
        for reply in continuation.replies:
            content = "" if reply.payload is ABSENT else reply.payload
            cancelled = reply.decision.status == "cancelled"
            error = "The user cancelled this call." if cancelled else None
            continuation.add_result(reply.pause.id, content, error)

    def hint(self, run: EndedRun) -> str | None:
        return "If the agent is built on Agno, this is how it pauses: declare `dialect: agno`."


def signoff_dialects() -> list[Dialect]:
    return [Agno()]
