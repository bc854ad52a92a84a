"""What waits when a run has ended, and what may be left when a turn has."""

from typing import NoReturn

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.calls import CallBlock, Standing
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.blocks.pipeline import Pipeline
from signoff.errors import AgentError, PluginError, RunError, UnansweredError
from signoff.pauses.call import Call
from signoff.pauses.continuation import Continuation
from signoff.pauses.dialect import EndedRun
from signoff.pauses.pause import Pause
from signoff.values import ABSENT, as_text, dig


class Waiting:
    """Made for each turn."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._ledger, self._turn = pipeline, pipeline.ledger, pipeline.context.turn
        self._answered: set[tuple[str, ...]] = set()
        self._unnamed: list[CallBlock] = []
        """The server calls that a pause which names none may be holding."""
        self._partly_allowed: list[list[CallBlock]] = []

    @property
    def run_was_cancelled(self) -> bool:
        return bool(dig(self._pipeline.run.end, "outcome", "type") == "cancelled")

    def after_run(self) -> list[InteractiveBlock]:
        """The blocks that the next request needs, in wire order."""
        pipeline, run = self._pipeline, self._pipeline.run
        if run.end["type"] == "RUN_ERROR":
            raise RunError(run.end["message"], run.end.get("code"))
        pipeline.see_reopened_calls()
        if self.run_was_cancelled:
            self._after_cancelled_run()
            return []

        self._show_pauses()
        blocks = [block for block in run.interactive if not block.withdrawn]
        if early := next((block for block in blocks if block.decision), None):
            raise PluginError(f"a handler decided {early.label}; only a decider may do that")
        waiting = [block for block in blocks if self._waits(block)]
        self._tie_to_calls(waiting)
        undecided = [block for block in waiting if block.needs_decision]
        for number, block in enumerate(undecided, 1):
            block.position = number, len(undecided)
        for block in blocks:
            block.batch = waiting
            pipeline.announce(block)
        if waiting and all(isinstance(block, UIActionBlock) for block in waiting):
            # Some servers take a UI result as leave to run the other calls, gated or not.
            answering = set(map(id, waiting))
            for call in self._ledger.hanging():
                if id(call) not in answering:
                    self._fail_for(call)
        return waiting

    def sending(self, blocks: list[InteractiveBlock], continuation: Continuation) -> None:
        """Take note of answers that are about to leave."""
        self._turn.answered += blocks
        self._answered.update(_identity(reply.pause) for reply in continuation.replies)
        for message in continuation.messages:
            if message["role"] == "tool":
                self._ledger.discount(message["toolCallId"], message["content"])
        for block in blocks:
            if block.decision and (call := self._call_named_by(block)):
                call.take(block.decision)
        unnamed = [block.decision for block in blocks if block.hides_a_call and block.decision]
        if unnamed:
            # A call that was refused before stays so, unless it is all that a yes can be about.
            fresh = [call for call in self._unnamed if call.standing is not Standing.REFUSED]
            has_a_yes = any(decision.status == "approved" for decision in unnamed)
            held = self._unnamed if has_a_yes and not fresh else fresh
            noes = [decision for decision in unnamed if decision.is_no]
            for call in held:
                call.take((noes or unnamed)[0])
            if 0 < len(noes) < len(unnamed):
                self._partly_allowed.append(held)

    def after_turn(self) -> None:
        for call in self._ledger.hanging():
            self._fail_for(call)
        for calls in self._partly_allowed:  # which of them was allowed, the wire does not say
            if calls and all(call.result is None for call in calls):
                self._fail_for(calls[0])
        for block in self._turn.answered:
            if isinstance(block, PauseBlock) and block.call and block.call.unreadable:
                raise AgentError(f"the call to {block.label} is invalid: {block.call.unreadable}")
        self._turn.finished = True

    def _after_cancelled_run(self) -> None:
        if not any(block.status == "cancelled" for block in self._turn.answered):
            self._turn.warn("the agent cancelled the run")
            return
        for call in self._ledger.hanging():
            if call.standing is Standing.PROPOSED:
                call.standing = Standing.ABANDONED

    def _evidence(self, synthetic: list[Call]) -> EndedRun:
        run, hanging = self._pipeline.run, self._ledger.hanging()
        texts = [block for block in run.texts.values() if block.role == "assistant"]
        return EndedRun(
            interrupts=dig(run.end, "outcome", "interrupts") or (),
            events=run.events,
            text=texts[-1].text if texts and hanging else "",
            synthetic=synthetic,
            hanging=[block.call for block in hanging if not isinstance(block, UIActionBlock)],
            client_calls=[block.call for block in hanging if isinstance(block, UIActionBlock)],
            find_call=self._pipeline.find_call,
            declared=self._pipeline.dialects.declared,
        )

    def _show_pauses(self) -> None:
        run = self._evidence(self._ledger.take_synthetic())
        has_signs = run.interrupts or run.events or run.hanging or run.synthetic
        pauses = self._pipeline.dialects.pauses(run) if has_signs else []
        for pause in pauses:
            self._show(pause)
        asked = {pause.id for pause in pauses}
        for interrupt in run.interrupts:
            if interrupt["id"] not in asked:
                raise UnansweredError(f"no block answers the interrupt {interrupt['id']}")
        if run.synthetic and not pauses:
            raise UnansweredError(f"the call to {run.synthetic[0].name} came without its pause")
        for call_id in dig(self._pipeline.run.end, "outcome", "pendingToolCallIds") or ():
            if self._pipeline.find_call(call_id) is None:
                raise UnansweredError(f"the run waits for the call {call_id}, which was never made")

    def _show(self, pause: Pause) -> None:
        pipeline = self._pipeline
        block = pipeline.handlers.offer(pause, pipeline.context)
        if not (isinstance(block, PauseBlock) and block.pause is pause):
            raise UnansweredError(
                f"no block answers the interrupt {pause.id}: a handler may dress a pause in a "
                "subclass of Approval or InputRequest, but not swallow it"
            )
        if _identity(pause) in self._answered:
            raise UnansweredError(
                f"the server asked about {block.label} again after it was answered. It is not "
                "answered twice; the server may not have understood the answer"
            )
        if isinstance(block.inner, UIActionBlock):
            block.inner.gates.append(block)
            block.inner.needs_decision = True
        # A question about a UI action is not its approval, so that still waits beside it.
        if block.inner and not (block.is_question and isinstance(block.inner, UIActionBlock)):
            block.subagent = block.inner.subagent
            self._turn.withdraw(block.inner)
        pipeline.show(block)

    def _waits(self, block: InteractiveBlock) -> bool:
        if not isinstance(block, UIActionBlock):
            return True
        named = dig(self._pipeline.run.end, "outcome", "pendingToolCallIds")
        return block.result is None and (not named or block.call.id in named)

    def _call_named_by(self, block: InteractiveBlock) -> CallBlock | None:
        if isinstance(block, PauseBlock) or block.call is None:
            return getattr(block, "inner", None)
        return None if isinstance(block, CallBlock) else self._ledger.block_for(block.call)

    def _tie_to_calls(self, waiting: list[InteractiveBlock]) -> None:
        named = set(filter(None, map(self._call_named_by, waiting)))
        for call in named:
            call.paused = True
        nameless = [block for block in waiting if block.call is None]
        gates = [b for b in nameless if not isinstance(b, PauseBlock) or b.pause.could_gate]
        refused_by_name = {
            getattr(block, "inner", None)
            for block in self._turn.answered
            if block.status in ("rejected", "cancelled")
        }
        self._unnamed = [
            call
            for call in self._turn.calls
            if nameless and call.result is None and call.standing is not Standing.ABANDONED
            if not (isinstance(call, UIActionBlock) or call in named or call in refused_by_name)
        ]
        for block in nameless:
            block.hides_a_call = bool(self._unnamed)
        for call in self._unnamed:
            call.paused |= bool(gates)
        for block in waiting:
            # With no server call to be about, such a pause may well be about a UI action.
            if isinstance(block, UIActionBlock) and not self._unnamed:
                block.gates += gates

    def _fail_for(self, block: CallBlock) -> NoReturn:
        call = block.call
        if block.standing is not Standing.PROPOSED:
            raise UnansweredError(
                f"{call.name} ({call.id}) was allowed, but the turn ended without its result. "
                "The server may have dropped the answer, or run something else"
            )
        lines = [
            f"the call to {call.name} ({call.id}) was left hanging: no result, no pause",
            "If it is a client tool, declare it in `client_tools` or through a plugin.",
            *self._pipeline.dialects.hints(self._evidence([])),
        ]
        raise UnansweredError("\n  ".join(lines))


def _identity(pause: Pause) -> tuple[str, ...]:
    """Not the id alone: servers reuse one for a next question, and mint one for a repeat."""
    call = pause.call
    subject = (call.id, call.name, as_text(call.args)) if call else (pause.id,)
    return *subject, pause.message or "", "" if pause.value is ABSENT else as_text(pause.value)
