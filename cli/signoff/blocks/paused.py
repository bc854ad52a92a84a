"""The blocks for a server's pause: approvals and input requests."""

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.blocks.interactive import InteractiveBlock
from signoff.core.decision import Decision
from signoff.core.pause import Pause
from signoff.dialects.continuation import Continuation


class PauseBlock(InteractiveBlock):
    """A server's pause. It wraps the block of the call that is held, if the pause names one."""

    def __init__(self, pause: Pause, context: Context) -> None:
        self.pause = pause
        self.call, self.message, self.value = pause.call, pause.message, pause.value
        self.inner: CallBlock | None = context.block_for(pause.call) if pause.call else None
        if self.inner:
            self.inner.subscribe(self.changed)

    @property
    def action(self) -> UIActionBlock | None:
        """The UI action that this pause approves."""
        if isinstance(self.inner, UIActionBlock) and not self.is_question:
            return self.inner
        return None

    def objection(self, decision: Decision) -> str | None:
        return self.action.objection(decision) if self.action else None

    async def contribute(self, decision: Decision, continuation: Continuation) -> None:
        """Nothing to add: the pause's dialect writes the answer."""

    def summary(self) -> str:
        return self.inner.summary() if self.inner else super().summary()


class Approval(PauseBlock):
    """A pause that takes a yes or a no. Later it shows the call's result."""

    kind = "approval"


class InputRequest(PauseBlock):
    """A pause that takes an answer."""

    kind = "input"
    is_question = True

    def summary(self) -> str:
        return self.message or super().summary()
