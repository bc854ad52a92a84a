"""CopilotKit's BuiltInAgent: it runs no paused tool, and gives the model the answer as its result.

Anyone's own gate could send the same interrupts, so this dialect waits until the runtime has named
the agent's class, or a scenario declares it.
"""

from collections.abc import Iterable

from signoff import ABSENT, Continuation, Dialect, EndedRun, Obj, Pause, Spelling, dig

_SPELLING = Spelling({"approved": True}, {"approved": False}, reason_key="reason")
_CANCELLED = {"status": "cancelled"}  # what the runtime itself tells the model
_NEVER_EXECUTED = (
    "the CopilotKit runtime never executes a `needsApproval` tool. It gives the model the answer "
    "as the tool's result, so the call would only seem to have run. Ask with an `interrupt: true` "
    "tool and act in another, or gate the tool in a framework's agent behind the runtime"
)


class CopilotKit(Dialect):
    """The BuiltInAgent's dialect: an answer goes in `resume`, and again as the call's result."""

    name = "copilotkit"
    reason_key = "reason"

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        if run.recognised != self.name:
            return ()
        # A custom factory reads its answers in its own way. They are left to the generic dialect.
        if not all(_is_the_runtimes_own(interrupt, run) for interrupt in run.interrupts):
            return ()
        return [self._pause(interrupt, run) for interrupt in run.interrupts]

    def _pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        has_executor = _needs_approval(interrupt)
        return Pause(
            interrupt["id"],
            self,
            run.call_of(interrupt),
            interrupt.get("message"),
            spelling=run.declared if isinstance(run.declared, Spelling) else _SPELLING,
            takes_answer=not has_executor,
            expires_at=interrupt.get("expiresAt"),
            cannot={"approve": _NEVER_EXECUTED, "answer": _NEVER_EXECUTED} if has_executor else {},
            answer_is_result=True,
        )

    def deliver(self, continuation: Continuation) -> None:
        super().deliver(continuation)
        # An interrupt tool streams no result, and a history without one fails the next turn.
        for reply in continuation.replies:
            result = _CANCELLED if reply.payload is ABSENT else reply.payload
            continuation.add_result(reply.pause.id, result)

    def hint(self, run: EndedRun) -> str | None:
        if run.recognised == self.name and dig(run.end, "metadata", "tanstack"):
            return (
                "If it is a `needsApproval` tool, the CopilotKit runtime has lost its pause, and "
                "would never execute it. Serve the TanStack AI agent's own AG-UI stream instead."
            )
        return None


def _is_the_runtimes_own(interrupt: Obj, run: EndedRun) -> bool:
    if interrupt["id"] != interrupt.get("toolCallId") or interrupt.get("responseSchema"):
        return False
    # An interrupt tool can have any `reason`. Its sign is a run that ends with the model's finish.
    return _needs_approval(interrupt) or dig(run.end, "metadata", "finishReason") is not None


def _needs_approval(interrupt: Obj) -> bool:
    question = f'Approve "{dig(interrupt, "metadata", "toolName")}"?'
    return bool(interrupt["reason"] == "tool_approval" and interrupt.get("message") == question)


def signoff_dialects() -> list[Dialect]:
    return [CopilotKit()]
