"""The blocks that answer a server's pause: approvals and input requests."""

from typing import cast

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.blocks.interactive import InteractiveBlock
from signoff.pauses.continuation import Continuation
from signoff.pauses.decision import Decision
from signoff.pauses.pause import Ability, Pause
from signoff.schemas import misfit
from signoff.values import ABSENT

_ABILITY: dict[str, Ability] = {
    "approved": "approve",
    "rejected": "reject",
    "cancelled": "cancel",
    "answered": "answer",
}


class PauseBlock(InteractiveBlock):
    """Wraps the block of the call that the server is holding, if the pause names one."""

    def __init__(self, pause: Pause, context: Context) -> None:
        self.pause = pause
        self.call, self.message, self.value = pause.call, pause.message, pause.value
        self.inner: CallBlock | None = context.block_for(pause.call) if pause.call else None
        self._context = context
        if self.inner:
            self.inner.subscribe(self.changed)

    @property
    def action(self) -> UIActionBlock | None:
        """The UI action that this pause gates."""
        gates = isinstance(self.inner, UIActionBlock) and not self.is_question
        return cast(UIActionBlock, self.inner) if gates else None

    def objection(self, decision: Decision) -> str | None:
        if not decision.is_no and self.call and self.call.unreadable:
            return f"{self.call.unreadable}, so nobody can tell what would run. Reject it"
        return (
            next(filter(None, map(self.pause.why_not, self._needs(decision))), None)
            or (self.action.objection(decision) if self.action else None)
            or self.pause.dialect.objection(self.pause, decision)
            or self._misfit(decision)
        )

    async def contribute(self, decision: Decision, continuation: Continuation) -> None:
        if self.action:  # it runs here, so an edit or an answer is for it, not for the server
            continuation.add_reply(self.pause, Decision(decision.status, decision.reason))
            await self.action.contribute(decision, continuation)
            return
        continuation.add_reply(self.pause, decision)
        if decision.reason and (why := self.pause.why_not("reason")):
            self._context.warn(f"the reason for rejecting {self.label} was not sent: {why}")

    def summary(self) -> str:
        return self.inner.summary() if self.inner else super().summary()

    def _needs(self, decision: Decision) -> list[Ability]:
        """What the server must be able to do for this decision to mean what it says."""
        spelled_by_user = not (decision.answer is ABSENT or decision.is_no or self.action)
        needs = [_ABILITY["answered" if spelled_by_user else decision.status]]
        if decision.edited_args is not None and not self.action:
            needs.append("edit")
        others = (b.decision for b in self.batch if isinstance(b, PauseBlock) and b is not self)
        if self.pause.why_not("split") and any(
            other and other.status != decision.status for other in others
        ):
            needs.append("split")
        return needs

    def _misfit(self, decision: Decision) -> str | None:
        """Check what the user wrote against the schema. Plain yes and no come from it."""
        if decision.status == "answered" and decision.answer is ABSENT:
            return "there is no answer to send"
        written = decision.edited_args is not None or decision.answer is not ABSENT
        if self.action or not written or not self.pause.schema or decision.is_no:
            return None
        problem = misfit(self.pause.dialect.spell(self.pause, decision), self.pause.schema)
        return problem and f"it does not fit the server's responseSchema: {problem}"


class Approval(PauseBlock):
    """Pending, then approved, rejected or cancelled. Later it shows the call's result."""

    kind = "approval"


class InputRequest(PauseBlock):
    """Any other pause. It takes an answer."""

    kind = "input"
    is_question = True

    def objection(self, decision: Decision) -> str | None:
        plain_verdict = decision.status in ("approved", "rejected") and decision.answer is ABSENT
        if plain_verdict and not self.call and (self.pause.schema or not self.pause.could_gate):
            return "it asks for input. Give the rule an `answer`, or use `do: cancel`"
        return super().objection(decision)

    def summary(self) -> str:
        return self.message or super().summary()
