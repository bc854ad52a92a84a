"""UI actions: tools that run here, of which the server gets the declaration only."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.blocks.interactive import InteractiveBlock
from signoff.errors import AgentError, PluginError, SignoffError, describe
from signoff.foreign import run_bounded
from signoff.pauses.call import Call
from signoff.pauses.continuation import Continuation
from signoff.pauses.decision import Decision
from signoff.values import ABSENT, Json, Obj, as_text

REFUSAL = "The user rejected this call."


@dataclass(frozen=True)
class UIAction:
    """Made by `@ui_action`, or from a scenario's `client_tools`."""

    name: str
    description: str
    parameters: Obj
    confirm: bool
    refusal: str
    bind: Callable[[Obj, Json, Context], Callable[[], Any]]
    """Takes arguments and answer, and gives what to run. Raises ValueError if either is invalid."""
    answer_schema: Obj | None = None
    """The input that it takes from a person."""
    function: Callable[..., Any] | None = None

    def declaration(self) -> Obj:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class InvalidAnswer(ValueError):
    """The arguments are fine, but not what the person entered."""


class UIActionBlock(CallBlock, InteractiveBlock):
    kind = "action"
    call: Call

    def __init__(self, call: Call, context: Context) -> None:
        super().__init__(call)
        self.action = context.actions[call.name]
        self.gates: list[InteractiveBlock] = []
        """The pauses that hold it. A no to any of them is a no to it."""
        self.has_run = False
        """Whether its result is ours: it ran, failed or was refused here."""
        self._context = context
        self.invalid = call.unreadable or self._check(call.args, ABSENT, answer_matters=False)
        # Nobody is asked about a call that cannot run.
        self.needs_decision = self.action.confirm and not self.invalid

    def objection(self, decision: Decision) -> str | None:
        if decision.is_no or self.invalid:
            return None
        if decision.status == "answered":
            return "a UI action's `answer` goes with `do: approve`"
        return self._check(self._args(decision), decision.answer)

    async def contribute(self, decision: Decision, continuation: Continuation) -> None:
        noes = (gate.decision for gate in self.gates if gate.decision and gate.decision.is_no)
        decision = next(noes, decision)
        if not self.has_run:  # a pause that is asked about again must not run it again
            self.has_run = True
            if decision.is_no:
                reason = f" Reason: {decision.reason}" if decision.reason else ""
                self.set_result(self.action.refusal + reason)
            elif self.invalid:
                self._fail(AgentError, f"the call to {self.call.name} is invalid: {self.invalid}")
            else:
                await self._run(decision)
        if len(self.gates) < 2 or not any(
            m.get("toolCallId") == self.call.id for m in continuation.messages
        ):
            # Most servers show the model only `content`, so an error goes in both.
            continuation.add_result(self.call.id, self.result, self.result if self.failed else None)

    async def _run(self, decision: Decision) -> None:
        name, context = self.call.name, self._context
        # If the user interrupts it, this stands, and it is not started a second time.
        self.result, self.failed = f"Error: {name} was interrupted", True
        try:
            function = self.action.bind(self._args(decision), decision.answer, context)
            result = as_text(await run_bounded(function, context.timeout))
        except Exception as error:
            self._fail(PluginError, f"the UI action {name} raised {describe(error)}")
        else:
            self.set_result(result)

    def _fail(self, kind: type[SignoffError], message: str) -> None:
        self._context.turn.errors.append(kind(message))
        self.set_result(f"Error: {message}", failed=True)

    def _args(self, decision: Decision) -> Obj:
        return (self.call.args or {}) if decision.edited_args is None else decision.edited_args

    def _check(self, args: Obj | None, answer: Json, answer_matters: bool = True) -> str | None:
        try:
            self.action.bind(args or {}, answer, self._context)
        except ValueError as error:
            if answer_matters or not isinstance(error, InvalidAnswer):
                return str(error)
        return None


def has_run_here(block: CallBlock) -> bool:
    return isinstance(block, UIActionBlock) and block.has_run
