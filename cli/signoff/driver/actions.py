"""Running a UI action, once its gates are decided."""

from collections.abc import Sequence

from signoff.blocks.context import Context
from signoff.content_parts import as_content
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate, apply_decisions
from signoff.core.states import CallState
from signoff.driver.journal import Journal
from signoff.errors import AgentError, PluginError, SignoffError, describe
from signoff.plugin_calls import run_bounded
from signoff.ui_actions import ToolError
from signoff.values import ABSENT


async def settle_action(
    record: CallRecord,
    gates: list[Gate],
    context: Context,
    timeout: float,
    journals: Sequence[Journal],
) -> None:
    """Give a call to a UI action its result. One that has a result already keeps it."""
    name, action = record.call.name, context.actions[record.call.name]
    stored = (journal.earlier_result(record.call.id) for journal in journals)
    earlier = next(filter(None, stored), None)
    if earlier and record.result is None:
        apply_decisions(record, gates)
        record.set_result(*earlier)
    if record.result is not None:
        has_run = earlier or record.state is CallState.COMPLETED
        if has_run and any(gate.is_no for gate in gates):
            context.warn(f"{name} had run before the no, so the agent is sent its real result")
        return

    if refused := apply_decisions(record, gates):
        reason = refused.decision.reason if refused.decision else None
        record.set_result(action.refusal + (f" Reason: {reason}" if reason else ""))
        if refused.call is None:
            context.warn(f"{name} did not run, since {refused.label} may be about it and got a no")
    elif problem := action.why_invalid(record.call):
        _fail(record, AgentError(f"the call to {name} is invalid: {problem}"), context)
    else:
        # If the user interrupts it, this result stands, and it is not started a second time.
        record.set_result(f"Error: {name} was interrupted", failed=True)
        for journal in journals:
            journal.acting(record)
        answer = record.approval.answer if record.approval else ABSENT
        try:
            function = action.bind(record.final_args, answer, context)
            record.set_result(as_content(await run_bounded(function, timeout)))
        except ToolError as error:
            record.set_result(str(error) or f"Error: {name} failed", failed=True)
        except Exception as error:
            _fail(record, PluginError(f"the UI action {name} raised {describe(error)}"), context)
        for journal in journals:
            journal.acting(record)


def _fail(record: CallRecord, error: SignoffError, context: Context) -> None:
    """The model hears of it and the turn goes on, but the turn has failed."""
    context.turn.errors.append(error)
    record.set_result(f"Error: {error.message}", failed=True)
