"""Builders for the events that a scripted agent sends."""

import re
from collections.abc import Iterable, Sequence
from uuid import uuid4

from signoff.values import Json, Obj, as_text

APPROVAL_SCHEMA: Obj = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "reason": {"type": "string"},
        "editedArgs": {"type": "object"},
    },
    "required": ["approved"],
}


def says(text: str, message_id: str | None = None, *, reasoning: bool = False) -> list[Obj]:
    """A message, streamed word by word."""
    kind = "REASONING_MESSAGE" if reasoning else "TEXT_MESSAGE"
    ids = {"messageId": message_id or str(uuid4())}
    words = re.findall(r"\s*\S+\s*|\s+", text)
    return [
        {"type": f"{kind}_START", **ids, "role": "reasoning" if reasoning else "assistant"},
        *({"type": f"{kind}_CONTENT", **ids, "delta": word} for word in words),
        {"type": f"{kind}_END", **ids},
    ]


def calls(tool: str, args: Json, call_id: str = "call-1") -> list[Obj]:
    """A tool call. Text for `args` is sent as it is."""
    return [
        {"type": "TOOL_CALL_START", "toolCallId": call_id, "toolCallName": tool},
        {"type": "TOOL_CALL_ARGS", "toolCallId": call_id, "delta": as_text(args)},
        {"type": "TOOL_CALL_END", "toolCallId": call_id},
    ]


def returns(result: Json, call_id: str = "call-1") -> list[Obj]:
    """A server tool's result."""
    ids = {"messageId": f"result-{call_id}", "toolCallId": call_id}
    return [{"type": "TOOL_CALL_RESULT", **ids, "content": as_text(result)}]


def approval(call_id: str = "call-1", **fields: Json) -> Obj:
    """An interrupt that asks for a call's approval, for `pauses`."""
    interrupt = {"id": f"approve-{call_id}", "reason": "tool_call", "toolCallId": call_id}
    return interrupt | {"responseSchema": APPROVAL_SCHEMA} | fields


def pauses(*interrupts: Obj) -> list[Obj]:
    """The end of a run that waits for these interrupts."""
    outcome = {"type": "interrupt", "interrupts": list(interrupts)}
    return [{"type": "RUN_FINISHED", "outcome": outcome}]


def fails(message: str) -> list[Obj]:
    """The end of a run that failed."""
    return [{"type": "RUN_ERROR", "message": message}]


def whole_run(request: Obj, events: Iterable[Obj | Sequence[Obj]]) -> list[Obj]:
    """Put events, and lists of them, between RUN_STARTED and RUN_FINISHED."""
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    run: list[Obj] = [{"type": "RUN_STARTED"}]
    for each in events:
        run += [each] if isinstance(each, dict) else each
    if run[-1]["type"] not in ("RUN_FINISHED", "RUN_ERROR"):
        run.append({"type": "RUN_FINISHED"})
    return [e | ids if e["type"] in ("RUN_STARTED", "RUN_FINISHED") else e for e in run]
