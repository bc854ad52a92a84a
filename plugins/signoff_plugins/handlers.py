"""The built-in block handlers: UI actions, then approvals, then server tools, then the rest."""

from collections.abc import Callable
from typing import Any

from ag_ui import core

from signoff import (
    ActivityBlock,
    Approval,
    Block,
    Call,
    CallBlock,
    Context,
    InputRequest,
    Json,
    NoticeBlock,
    Pause,
    ReasoningBlock,
    StateBlock,
    TextBlock,
    UIActionBlock,
    UnclaimedBlock,
)


def ui_action(call: Call, context: Context) -> Block | None:
    return UIActionBlock(call, context) if call.name in context.actions else None


def approval(pause: Pause, context: Context) -> Block:
    return (Approval if pause.is_approval else InputRequest)(pause, context)


def server_tool(call: Call) -> Block:
    return CallBlock(call)


def text(event: core.TextMessageStartEvent) -> Block:
    return TextBlock(event.message_id, event.role or "assistant")


def reasoning(event: core.ReasoningMessageStartEvent) -> Block:
    return ReasoningBlock(event.message_id, "reasoning")


def activity(event: core.ActivitySnapshotEvent) -> Block:
    return ActivityBlock(event.activity_type, event.content)


def state(event: core.StateSnapshotEvent | core.StateDeltaEvent, context: Context) -> Block | None:
    before = context.data.get("signoff.state", {})
    context.data["signoff.state"] = context.state
    if isinstance(event, core.StateDeltaEvent):
        changes = {op.path: getattr(op, "value", f"({op.op})") for op in event.delta}
    else:
        changes = _differences(before, event.snapshot)
    if not changes:
        return None
    # A run of patches shares one block, and so does a run of snapshots.
    last = context.turn.last_block
    is_in_a_run = context.data.get("signoff.state.last") == (last, event.type)
    block = last if isinstance(last, StateBlock) and is_in_a_run else StateBlock({})
    context.data["signoff.state.last"] = block, event.type
    block.changes.update(changes)
    return block


def _differences(before: Json, now: Json) -> dict[str, Json]:
    if not (isinstance(before, dict) and isinstance(now, dict)):
        return {} if before == now else {"/": now}
    removed = {f"/{key}": "(remove)" for key in before if key not in now}
    return removed | {
        f"/{key}": value for key, value in now.items() if before.get(key, ...) != value
    }


def subagent(
    event: core.SubagentStartedEvent | core.SubagentFinishedEvent | core.SubagentErrorEvent,
) -> Block:
    if isinstance(event, core.SubagentErrorEvent):
        return NoticeBlock("subagent", f"failed: {event.message}", is_error=True)
    if isinstance(event, core.SubagentStartedEvent):
        return NoticeBlock("subagent", ": ".join(filter(None, ("started", event.description))))
    waits = event.outcome is not None and event.outcome.type == "suspended"
    return NoticeBlock("subagent", "suspended" if waits else "finished")


def usage(event: core.RunFinishedEvent | core.RunErrorEvent) -> Block | None:
    """RUN-8: a count that no model reported is unknown, not zero."""
    entries = event.usage or ()
    counts = {
        "in": [each.input_tokens for each in entries if each.input_tokens is not None],
        "out": [each.output_tokens for each in entries if each.output_tokens is not None],
        "in all": [each.total_tokens for each in entries if each.total_tokens is not None],
    }
    words = ", ".join(f"{sum(known):,} {name}" for name, known in counts.items() if known)
    return NoticeBlock("tokens", words) if words else None


def unclaimed(event: core.CustomEvent) -> Block:
    return UnclaimedBlock(event.name, event.value)


def signoff_handlers() -> list[Callable[..., Any]]:
    tools: list[Callable[..., Any]] = [ui_action, approval, server_tool]
    return [*tools, text, reasoning, activity, state, subagent, usage, unclaimed]
