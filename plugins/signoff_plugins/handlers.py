"""The built-in block handlers: UI actions, then approvals, then server tools, then the rest."""

from signoff import (
    ActivityBlock,
    Approval,
    Block,
    Call,
    CallBlock,
    Context,
    Handler,
    InputRequest,
    Json,
    NoticeBlock,
    Obj,
    Pause,
    ReasoningBlock,
    StateBlock,
    TextBlock,
    UIActionBlock,
    UnclaimedBlock,
    dig,
    handles,
)

_TOKEN_COUNTS = {"inputTokens": "in", "outputTokens": "out", "totalTokens": "in all"}


def ui_action(call: Call, context: Context) -> Block | None:
    return UIActionBlock(call, context) if call.name in context.actions else None


def approval(pause: Pause, context: Context) -> Block:
    return (Approval if pause.is_approval else InputRequest)(pause, context)


def server_tool(call: Call) -> Block:
    return CallBlock(call)


@handles("TEXT_MESSAGE_START")
def text(event: Obj) -> Block:
    return TextBlock(event["messageId"], event.get("role", "assistant"))


@handles("REASONING_MESSAGE_START")
def reasoning(event: Obj) -> Block:
    return ReasoningBlock(event["messageId"], "reasoning")


@handles("ACTIVITY_SNAPSHOT")
def activity(event: Obj) -> Block:
    return ActivityBlock(event["activityType"], event["content"])


@handles("STATE_SNAPSHOT", "STATE_DELTA")
def state(event: Obj, context: Context) -> Block | None:
    before = context.data.get("signoff.state", {})
    context.data["signoff.state"] = context.state
    if event["type"] == "STATE_DELTA":
        changes = {op["path"]: op.get("value", f"({op['op']})") for op in event["delta"]}
    else:
        changes = _differences(before, event["snapshot"])
    if not changes:
        return None
    # A run of patches shares one block, and so does a run of snapshots.
    last = context.turn.last_block
    is_in_a_run = context.data.get("signoff.state.last") == (last, event["type"])
    block = last if isinstance(last, StateBlock) and is_in_a_run else StateBlock({})
    context.data["signoff.state.last"] = block, event["type"]
    block.changes.update(changes)
    return block


def _differences(before: Json, now: Json) -> dict[str, Json]:
    if not (isinstance(before, dict) and isinstance(now, dict)):
        return {} if before == now else {"/": now}
    removed = {f"/{key}": "(remove)" for key in before if key not in now}
    return removed | {
        f"/{key}": value for key, value in now.items() if before.get(key, ...) != value
    }


@handles("SUBAGENT_STARTED", "SUBAGENT_FINISHED", "SUBAGENT_ERROR")
def subagent(event: Obj) -> Block:
    if event["type"] == "SUBAGENT_ERROR":
        return NoticeBlock("subagent", f"failed: {event['message']}", is_error=True)
    if event["type"] == "SUBAGENT_STARTED":
        description = event.get("description")
        return NoticeBlock("subagent", f"started: {description}" if description else "started")
    waits = dig(event, "outcome", "type") == "suspended"
    return NoticeBlock("subagent", "suspended" if waits else "finished")


@handles("RUN_FINISHED", "RUN_ERROR")
def usage(event: Obj) -> Block | None:
    """The run's tokens. A count that no model reported is unknown, not zero [RUN-8]."""
    totals = []
    for key, label in _TOKEN_COUNTS.items() if "usage" in event else ():
        if known := [entry[key] for entry in event["usage"] if key in entry]:
            totals.append(f"{sum(known):,} {label}")
    return NoticeBlock("tokens", ", ".join(totals)) if totals else None


@handles("CUSTOM")
def unclaimed(event: Obj) -> Block:
    return UnclaimedBlock(event["name"], event["value"])


def signoff_handlers() -> list[Handler]:
    tools: list[Handler] = [ui_action, approval, server_tool]
    return [*tools, text, reasoning, activity, state, subagent, usage, unclaimed]
