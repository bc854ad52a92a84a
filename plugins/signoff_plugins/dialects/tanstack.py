"""TanStack AI: interrupts for approvals and client tools, in a stream that bends the run order."""

import json
from dataclasses import replace

from signoff import (
    ABSENT,
    Ability,
    Call,
    Continuation,
    Decision,
    Dialect,
    EndedRun,
    Json,
    Obj,
    Pause,
    Spelling,
    UnansweredError,
    dig,
)
from signoff_plugins.dialects.common import resume_with, with_held_args
from signoff_plugins.dialects.standard import Interrupts

_BINDING = "tanstack:interruptBinding"
_PAYLOAD = "tanstack:interruptPayload"
_ECHOED_KEYS = (
    "v",
    "definitionId",
    "key",
    "batchIndex",
    "expiresAt",
    "payloadSchemaHash",
    "responseSchemaHash",
)


class TanStack(Interrupts):
    """TanStack AI's dialect, which answers approvals and client tools in one `resume`."""

    name = "tanstack"

    def recognises(self, interrupt: Obj) -> bool:
        return _kind(interrupt) is not None

    def recognises_run(self, run: EndedRun) -> bool:
        """Recognise it by any interrupt: a run that waits only for client tools has no pause."""
        return any(map(self.recognises, run.interrupts))

    def is_client_call(self, interrupt: Obj) -> bool:
        return bool(_kind(interrupt) == "client-tool-execution")

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = replace(super().pause(interrupt, run), data=interrupt)
        if pause.call and self.is_client_call(interrupt):  # declared ones never get here
            raise UnansweredError(
                f"the server waits for the client tool {pause.call.name} ({pause.call.id}). "
                "Declare it in `client_tools` or through a plugin"
            )
        if pause.call and _kind(interrupt) == "tool-approval":
            return _approval(pause, pause.call, dig(interrupt, "metadata", "input"))
        return replace(pause, value=(interrupt.get("metadata") or {}).get(_PAYLOAD, ABSENT))

    def spell(self, pause: Pause, decision: Decision) -> Json:
        """The payload for a decision. An approval's `answer` goes inside its yes, as details."""
        if _kind(pause.data) != "tool-approval" or decision.answer is ABSENT:
            return super().spell(pause, decision)
        yes = replace(decision, status="approved", answer=ABSENT)
        return super().spell(pause, yes) | {"payload": decision.answer}

    def deliver(self, continuation: Continuation) -> None:
        """Write a `resume`, which must name the paused run and answer all of its interrupts."""
        if not continuation.replies:
            return  # tool messages alone answer client tools
        continuation.parent_run_id = continuation.ended.get("runId")
        for reply in continuation.replies:
            resume_with(reply, continuation)
            if dig(reply.pause.data, "metadata", _BINDING, "definitionId"):
                continuation.resume[-1]["metadata"] = _echo(reply.pause.data)
        results = {
            m["toolCallId"]: m["content"] for m in continuation.messages if "toolCallId" in m
        }
        for interrupt in dig(continuation.ended, "outcome", "interrupts") or ():
            if self.is_client_call(interrupt) and interrupt.get("toolCallId") in results:
                continuation.add_resume(interrupt["id"], _output(results[interrupt["toolCallId"]]))

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """Move content parts to metadata: a tool message that is not text gets HTTP 400."""
        return [
            _with_parts_in_metadata(message)
            if message["role"] == "tool" and isinstance(message["content"], list)
            else message
            for message in messages
        ]

    def allows_outside_a_run(self, event: Obj, ended: Obj | None) -> bool:
        """It sends a tool's result before a resumed run starts, or after the step that called it.

        Each step that calls tools ends in a RUN_FINISHED of its own, and the run then goes on.
        """
        if event["type"] != "TOOL_CALL_RESULT" or dig(event, "metadata", "tanstack") is None:
            return False
        if ended is None:
            return True
        calls_tools = dig(ended, "metadata", "tanstack", "finishReason") == "tool_calls"
        return calls_tools and "outcome" not in ended


def _kind(interrupt: Obj) -> Json:
    return dig(interrupt, "metadata", _BINDING, "kind")


def _output(content: str | list[Obj]) -> Json:
    """A tool message's content as TanStack spells it: a text part has `content`, not `text`."""
    if isinstance(content, str):
        return content
    return [
        {"type": "text", "content": part["text"]} if part["type"] == "text" else part
        for part in content
    ]


def _with_parts_in_metadata(message: Obj) -> Obj:
    """A tool message with content parts, as TanStack's own client sends it."""
    parts = _output(message["content"])
    metadata = message.get("metadata") or {}
    own = (metadata.get("tanstack") or {}) | {"toolResult": {"id": message["id"], "content": parts}}
    return message | {"content": json.dumps(parts), "metadata": metadata | {"tanstack": own}}


def _approval(pause: Pause, call: Call, args: Json) -> Pause:
    """A `needsApproval` pause. With an approvalSchema, its yes or its no needs a `payload`."""
    yes, no = _branch(pause.schema, True), _branch(pause.schema, False)
    wants_details = dig(yes, "properties", "payload") is not None
    cannot: dict[Ability, str] = {}
    if wants_details:
        cannot["approve"] = "the tool's approvalSchema wants details. Give them as the `answer`"
    if dig(no, "properties", "payload") is not None:
        cannot["reject"] = "the tool's approvalSchema wants details of a no. Cancel it instead"
    edit_key = None if dig(yes, "properties", "editedArgs") is None else "editedArgs"
    return replace(
        pause,
        call=with_held_args(call, args),
        spelling=Spelling({"approved": True}, {"approved": False}, edit_key=edit_key),
        takes_answer=wants_details,
        schema=yes,  # only a yes is checked, and the whole schema would blame it for not being a no
        cannot=cannot,
    )


def _echo(interrupt: Obj) -> Obj:
    """A middleware's interrupt as its answer must carry it back, since the server keeps nothing."""
    metadata = interrupt["metadata"]
    request = {key: value for key, value in metadata[_BINDING].items() if key in _ECHOED_KEYS}
    request |= {"reason": interrupt["reason"], "message": interrupt.get("message", "")}
    if _PAYLOAD in metadata:
        request["payload"] = metadata[_PAYLOAD]
    return {"tanstack:interruptContinuation": request}


def _branch(schema: Obj | None, approved: bool) -> Obj | None:
    """The part of an approval's schema that describes a yes, or a no."""
    options = dig(schema, "oneOf")
    for option in options if isinstance(options, list) else ():
        if dig(option, "properties", "approved", "const") is approved:
            return dict(option)
    return None


def signoff_dialects() -> list[Dialect]:
    return [TanStack()]
