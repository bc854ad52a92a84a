"""From the end of a run to the gates that wait for a decision."""

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.calls import CallBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate, identity, label, open_gates
from signoff.core.pause import Pause
from signoff.core.rule import Doubt
from signoff.core.rules import Rules
from signoff.core.states import CallState
from signoff.dialects.dialect import EndedRun
from signoff.driver.open_gate import OpenGate
from signoff.driver.pipeline import Pipeline, Run
from signoff.errors import AgentError, UnansweredError
from signoff.values import dig


class PauseFinder:
    """The stage that asks the dialects what a run waits for, and opens a gate for each."""

    def __init__(self, pipeline: Pipeline, rules: Rules) -> None:
        self._pipeline, self._rules = pipeline, rules
        self._calls, self._context = pipeline.calls, pipeline.context
        self._asked_in_turn: dict[tuple[str, ...], int] = {}

    def open_batch(self) -> list[OpenGate]:
        """The gates that the next request must answer, in wire order."""
        pipeline, turn = self._pipeline, self._context.turn
        for earlier in pipeline.earlier_runs:
            self._refuse_skipped_pauses(earlier)
        self._refuse_reused_action_ids()

        of_pauses = {}
        for pause in self._new_pauses(pipeline.run):
            pause_block = self._pause_block(pause)
            of_pauses[pause_block] = self._gate(pause_block)
        self._refuse_reused_action_ids()

        by_block = {block: record for record, block in turn.call_blocks.items()}
        asked_about = {record for gate in of_pauses.values() for record in gate.covers}
        blocks = [block for block in pipeline.take_interactive() if not block.withdrawn]
        gates: dict[InteractiveBlock, Gate] = {}
        for block in blocks:
            if isinstance(block, PauseBlock) and block in of_pauses:
                gates[block] = of_pauses[block]
            elif not isinstance(block, UIActionBlock):
                gates[block] = self._gate(block)
            elif (record := by_block.get(block)) and self._waits(record):
                gates[block] = self._action_gate(record, record in asked_about)

        open_gates(list(gates.values()), turn.record.gates, turn.record.calls)
        turn.record.gates += gates.values()
        turn.gates.update(gates.items())
        if not gates and any(record.is_open for record in turn.record.calls):
            turn.record.hints = pipeline.dialects.hints(self._evidence(pipeline.run))
        return self._present(gates)

    def _present(self, gates: dict[InteractiveBlock, Gate]) -> list[OpenGate]:
        batch = [OpenGate(gate, block, self._rules) for block, gate in gates.items()]
        blocks = list(gates)
        undecided = [block for block in blocks if block.needs_decision]
        for number, block in enumerate(undecided, 1):
            block.position = number, len(undecided)
        for block in blocks:
            block.batch = blocks
            self._pipeline.announce(block)
        return batch

    def _evidence(self, run: Run) -> EndedRun:
        is_latest = run is self._pipeline.run
        calls = self._calls.log.this_turn if is_latest else []
        unfinished = [record for record in calls if record.is_open]
        texts = [block for block in run.texts.values() if block.role == "assistant"]
        return EndedRun(
            interrupts=dig(run.end, "outcome", "interrupts") or (),
            events=run.events,
            end=run.end,
            text=texts[-1].text if texts and unfinished else "",
            synthetic=run.synthetic,
            hanging=[record.call for record in unfinished if not record.runs_here],
            client_calls=[record.call for record in unfinished if record.runs_here],
            find_call=self._calls.find_call,
            declared=self._pipeline.dialects.declared,
            client_tools=set(self._context.actions),
        )

    def _pauses(self, ended: Run) -> list[Pause]:
        run = self._evidence(ended)
        has_signs = run.interrupts or run.events or run.hanging or run.synthetic
        pauses = self._pipeline.dialects.pauses(run) if has_signs else []
        asked = {pause.id for pause in pauses}
        client_calls = {call.id for call in run.client_calls}
        for interrupt in run.interrupts:
            is_client_call = self._pipeline.dialects.is_client_call(interrupt)
            if is_client_call and interrupt.get("toolCallId") in client_calls:
                continue
            if interrupt["id"] not in asked:
                raise UnansweredError(f"no block answers the interrupt {interrupt['id']}")
        if run.synthetic and not pauses:
            raise UnansweredError(f"the call to {run.synthetic[0].name} came without its pause")
        return pauses

    def _new_pauses(self, run: Run) -> list[Pause]:
        pauses, turn = self._pauses(run), self._calls.log.turn
        for call_id in dig(run.end, "outcome", "pendingToolCallIds") or ():
            if self._calls.find_call(call_id) is None:
                raise UnansweredError(f"the run waits for the call {call_id}, which was never made")
        for pause in pauses:
            if self._asked_in_turn.get(identity(pause)) == turn:
                raise UnansweredError(
                    f"the server asked about {_label(pause)} again after it was answered. It is "
                    "not answered twice; the server may not have understood the answer"
                )
        self._asked_in_turn |= dict.fromkeys(map(identity, pauses), turn)
        return pauses

    def _refuse_skipped_pauses(self, run: Run) -> None:
        """Replayed runs may come before the requested one (RUN-4), but no new pause may."""
        for pause in self._pauses(run):
            if identity(pause) not in self._asked_in_turn:
                raise UnansweredError(
                    f"the server paused for {_label(pause)}, and then went on with another run "
                    "before anyone could answer"
                )

    def _refuse_reused_action_ids(self) -> None:
        for record in self._calls.log.this_turn:
            is_an_open_action = record.runs_here and record.is_open
            if is_an_open_action and self._calls.log.reuses_an_answered_id(record):
                raise AgentError(
                    f"the agent called {record.call.name} again under the id {record.call.id}, so "
                    "it was not run. A UI action runs once for each call id"
                )

    def _pause_block(self, pause: Pause) -> PauseBlock:
        pipeline = self._pipeline
        if pause.call:
            self._calls.update_block(self._calls.log.named(pause.call))
        block = pipeline.handlers.offer(pause, self._context)
        if not (isinstance(block, PauseBlock) and block.pause is pause):
            raise UnansweredError(
                f"no block answers the interrupt {pause.id}: a handler may dress a pause in a "
                "subclass of Approval or InputRequest, but not swallow it"
            )
        # A question about a UI action is not its approval, so the action's own block stays.
        asks_about_an_action = block.is_question and isinstance(block.inner, UIActionBlock)
        if block.inner and not asks_about_an_action:
            block.subagent = block.inner.subagent
            self._context.turn.withdraw(block.inner)
        pipeline.show(block)
        return block

    def _gate(self, block: InteractiveBlock) -> Gate:
        pause = block.pause if isinstance(block, PauseBlock) else None
        call = pause.call if pause else block.call
        covers = [self._calls.log.named(call)] if call else []
        if not isinstance(block, CallBlock):
            for record in covers:
                self._calls.update_block(record)
        return Gate(call, covers, pause, block.message, block.value, block.is_question)

    def _action_gate(self, record: CallRecord, is_asked_about: bool) -> Gate:
        action = self._context.actions[record.call.name]
        try:
            must_pause = action.confirm or is_asked_about or bool(self._rules.gating(record.call))
        except Doubt:
            must_pause = True
        # Nobody is asked about a call that cannot run.
        needs_decision = must_pause and not action.why_invalid(record.call)
        return Gate(record.call, [record], needs_decision=needs_decision)

    def _waits(self, record: CallRecord) -> bool:
        named = dig(self._pipeline.run.end, "outcome", "pendingToolCallIds")
        return record.state is CallState.PROPOSED and (not named or record.call.id in named)


def _label(pause: Pause) -> str:
    return label(pause.call, pause.message or pause.value)
