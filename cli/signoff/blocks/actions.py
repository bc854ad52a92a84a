"""The block for a call to a UI action."""

from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.blocks.interactive import InteractiveBlock
from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.dialects.continuation import Continuation
from signoff.values import Json


class UIActionBlock(CallBlock, InteractiveBlock):
    """A call to a tool that runs here. It waits for a decision if `needs_decision`."""

    kind = "action"
    call: Call
    typed: CallBlock | None = None
    """The block that a handler made for this call, such as a ToolBlock. Its renderer draws it."""

    def __init__(self, call: Call, context: Context) -> None:
        super().__init__(call)
        self.action = context.actions[call.name]
        self.invalid = self.action.why_invalid(call)

    def set_result(self, result: Json, failed: bool = False) -> None:
        if self.typed:
            self.typed.set_result(result, failed)
        super().set_result(result, failed)

    def objection(self, decision: Decision) -> str | None:
        if decision.is_no or self.invalid:
            return None
        return self.action.objection(self.call, decision)

    async def contribute(self, decision: Decision, continuation: Continuation) -> None:
        """Nothing to add: the driver runs the action, once all its gates have said yes."""
