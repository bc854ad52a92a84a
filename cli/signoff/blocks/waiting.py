"""What waits when a run has ended, and what may be left when a turn has."""

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import TextBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.blocks.pipeline import Pipeline
from signoff.errors import AgentError, RunError, UnansweredError
from signoff.foreign import blaming
from signoff.pauses.continuation import Continuation
from signoff.pauses.dialect import Dialect, EndedRun
from signoff.pauses.pause import Pause, Spelling
from signoff.values import ABSENT, as_text, dig


class Waiting:
    """Made for each turn."""

    def __init__(self, pipeline: Pipeline, declared: str | Spelling | None) -> None:
        self._pipeline = pipeline
        self._declared = declared
        self._turn = pipeline.context.turn
        self._ledger = pipeline.ledger
        self._held_back: dict[InteractiveBlock, list[CallBlock]] = {}
        self._answered: set[tuple[str, ...]] = set()

    @property
    def run_was_cancelled(self) -> bool:
        return bool(dig(self._pipeline.run.end, "outcome", "type") == "cancelled")

    def after_run(self) -> list[InteractiveBlock]:
        """The blocks that the next request needs, in wire order."""
        pipeline, run = self._pipeline, self._pipeline.run
        if run.end["type"] == "RUN_ERROR":
            raise RunError(run.end["message"], run.end.get("code"))
        for call in filter(None, map(pipeline.find_call, run.call_ids)):
            self._ledger.see(call)
        if self.run_was_cancelled:
            if any(block.status == "cancelled" for block in self._turn.answered):
                self._ledger.excused.update(b for b in self._ledger.hanging() if not b.paused)
            else:
                self._turn.warn("the agent cancelled the run")
            return []

        evidence = self._evidence()
        pauses = self._recognise(evidence)
        for pause in pauses:
            self._show(pause)
        asked = {pause.id for pause in pauses}
        for interrupt in evidence.interrupts:
            if interrupt["id"] not in asked:
                raise UnansweredError(f"no block answers the interrupt {interrupt['id']}")

        blocks = [block for block in run.interactive if not block.withdrawn]
        waiting = [block for block in blocks if self._waits(block)]
        self._note_held_calls(waiting)
        undecided = [block for block in waiting if block.needs_decision]
        for number, block in enumerate(undecided, 1):
            block.position = number, len(undecided)
        for block in blocks:
            block.batch = waiting
            pipeline.announce(block)
        if waiting and all(isinstance(block, UIActionBlock) for block in waiting):
            # Some servers take a UI result as leave to run the other calls, gated or not.
            answering = {block.call.id for block in waiting if block.call}
            self._require_results([b for b in self._ledger.hanging() if b.call.id not in answering])
        return waiting

    def sending(self, blocks: list[InteractiveBlock], continuation: Continuation) -> None:
        """Take note of answers that are about to leave."""
        self._turn.answered += blocks
        self._answered.update(_identity(reply.pause) for reply in continuation.replies)
        for message in continuation.messages:
            if message["role"] == "tool":
                self._ledger.discount(message["toolCallId"], message["content"])
        for block in blocks:
            if block.decision and block.decision.is_no:
                self._ledger.excused.update(self._held_back.get(block, ()))

    def after_turn(self) -> None:
        self._require_results(self._ledger.hanging())
        self._turn.finished = True

    def _evidence(self) -> EndedRun:
        run, hanging = self._pipeline.run, self._ledger.hanging()
        texts = [block for block in run.texts.values() if type(block) is TextBlock]
        return EndedRun(
            interrupts=dig(run.end, "outcome", "interrupts") or (),
            events=run.events,
            text=texts[-1].text if texts and hanging else "",
            synthetic=list(self._ledger.synthetic.values()),
            hanging=[block.call for block in hanging if not isinstance(block, UIActionBlock)],
            client_calls=[block.call for block in hanging if isinstance(block, UIActionBlock)],
            find_call=self._pipeline.find_call,
            declared=self._declared,
        )

    def _recognise(self, evidence: EndedRun) -> list[Pause]:
        """The first dialect to see a pause has the run. A declared one looks first."""

        if not (
            evidence.interrupts
            or evidence.events
            or evidence.hanging
            or evidence.synthetic
            or evidence.client_calls
        ):
            return []

        def undeclared(dialect: Dialect) -> bool:
            return dialect.name != self._declared

        for dialect in sorted(self._pipeline.dialects, key=undeclared):
            with blaming(f"the dialect {dialect.name}"):
                if pauses := list(dialect.pauses(evidence)):
                    return pauses
        return []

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
        if block.call and block.call.unreadable:
            self._turn.warn(f"{block.label} cannot be approved: {block.call.unreadable}")
        if isinstance(block.inner, UIActionBlock) and block.action is None:
            block.inner.needs_decision = True
        elif block.inner:
            block.subagent = block.inner.subagent
            self._turn.withdraw(block.inner)
        pipeline.show(block)

    def _waits(self, block: InteractiveBlock) -> bool:
        if not isinstance(block, UIActionBlock):
            return True
        named = dig(self._pipeline.run.end, "outcome", "pendingToolCallIds")
        return block.result is None and (not named or block.call.id in named)

    def _note_held_calls(self, waiting: list[InteractiveBlock]) -> None:
        """A pause that names no call may be holding any server call that no other pause names."""
        named = {block.call.id for block in waiting if block.call}
        unnamed = [
            block
            for block in self._ledger.hanging()
            if block.call.id not in named and not isinstance(block, UIActionBlock)
        ]
        for block in waiting:
            own = block.call and self._turn.calls.get(block.call.id)
            self._held_back[block] = [own] if own else [] if block.call else unnamed
            block.hides_a_call = block.call is None and bool(unnamed)
            for held in self._held_back[block]:
                held.paused = True

    def _require_results(self, hanging: list[CallBlock]) -> None:
        if not hanging:
            for block in self._turn.answered:
                if isinstance(block, PauseBlock) and block.call and block.call.unreadable:
                    raise AgentError(
                        f"the call to {block.label} is invalid: {block.call.unreadable}"
                    )
            return
        call = hanging[0].call
        if hanging[0].paused:
            raise UnansweredError(
                f"{call.name} was allowed, but the turn ended without its result (call {call.id}). "
                "The server may have dropped the answer, or run the tool without saying so"
            )
        evidence = self._evidence()
        hints = filter(None, (dialect.hint(evidence) for dialect in self._pipeline.dialects))
        raise UnansweredError(
            "\n  ".join(
                [
                    f"the call to {call.name} ({call.id}) was left hanging: no result, no pause",
                    "If it is a client tool, declare it in `client_tools` or through a plugin.",
                    *hints,
                ]
            )
        )


def _identity(pause: Pause) -> tuple[str, ...]:
    """Not the id alone: servers reuse one for a next question, and mint one for a repeat."""
    call = pause.call
    subject = (call.id, as_text(call.args)) if call else (pause.id,)
    return *subject, pause.message or "", "" if pause.value is ABSENT else as_text(pause.value)
