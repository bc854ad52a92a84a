"""Agno: the gated call is simply left unanswered. Nothing marks it, so it must be declared.

A question looks the same as an approval. Where the wire does not tell them apart, the pause takes
either kind of reply, and the rule or the person tells. The wrong kind runs nothing: Agno rejects
a call that gets an answer, and fails the run for a question that gets a yes or a no.
"""

from collections.abc import Iterable

from signoff import (
    ABSENT,
    Call,
    Continuation,
    Decision,
    Dialect,
    EndedRun,
    Json,
    Pause,
    SignoffError,
    Spelling,
)
from signoff_plugins.dialects.common import ignores_edits

_SPELLING = Spelling({"accepted": True}, {"accepted": False}, reason_key="note")
# Agno says one of these only if the model said nothing, and only of the model's last call.
_WANTS_CONFIRMATION = "I have tools to execute, but I need confirmation."
_WANTS_INPUT = "I have tools to execute, but I need user input."
_BUILT_IN_QUESTIONS = {"ask_user": "questions", "get_user_input": "user_input_fields"}
"""Agno's own tools for asking, each with its argument. No result is streamed for them."""
_ANSWER_IT = "Agno fails the run unless a question gets its answer. Give the rule an `answer`"


class Agno(Dialect):
    """Agno's dialect: each hanging call is a pause, answered by a tool message."""

    name = "agno"
    reason_key = "note"
    cannot = {"edit": ignores_edits("Agno")}

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        if run.declared != self.name or run.interrupts:
            return ()
        return [self._pause(call, run) for call in run.hanging]

    def _pause(self, call: Call, run: EndedRun) -> Pause:
        # Approvals are streamed before questions, so each sentence settles one end of the list.
        is_approval = run.text == _WANTS_CONFIRMATION and call.name == run.hanging[0].name
        is_question = run.text == _WANTS_INPUT and call.name == run.hanging[-1].name
        is_built_in = _BUILT_IN_QUESTIONS.get(call.name) in (call.args or ())
        if is_question or is_built_in:
            return Pause(
                call.id,
                self,
                call,
                takes_answer=True,
                cannot={"approve": _ANSWER_IT, "reject": _ANSWER_IT, "cancel": _ANSWER_IT},
                answer_is_result=is_built_in,
            )
        return Pause(call.id, self, call, spelling=_SPELLING, takes_answer=not is_approval)

    def objection(self, pause: Pause, decision: Decision) -> str | None:
        if decision.answer is not ABSENT and not isinstance(decision.answer, dict):
            return "Agno takes a mapping from each field's name to its value"
        return None

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if decision.status == "cancelled":
            return _SPELLING.reject
        if decision.answer is not ABSENT:
            # Wrapped, a field called `accepted` cannot approve anything.
            is_wrapped = list(decision.answer) in (["values"], ["selections"])
            return decision.answer if is_wrapped else {"values": decision.answer}
        return super().spell(pause, decision)

    def deliver(self, continuation: Continuation) -> None:
        for reply in continuation.replies:
            content = "" if reply.payload is ABSENT else reply.payload
            cancelled = reply.decision.status == "cancelled"
            error = "The user cancelled this call." if cancelled else None
            continuation.add_result(reply.pause.id, content, error)

    def explain(self, error: SignoffError) -> str | None:
        if "user_input expects" in error.message:
            answer = "{FIELD: VALUE}"
        elif "user_feedback expects" in error.message:
            answer = "{selections: {QUESTION: [LABEL]}}"
        else:
            return None
        return (
            "One of these calls is a question, which Agno does not mark, so none of them ran. "
            f"Give its rule `answer: {answer}`."
        )

    def hint(self, run: EndedRun) -> str | None:
        return "If the agent is built on Agno, this is how it pauses: declare `dialect: agno`."


def signoff_dialects() -> list[Dialect]:
    return [Agno()]
