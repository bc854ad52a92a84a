"""Google ADK: a call to `adk_request_confirmation`, with or without an interrupt for it."""

from collections.abc import Iterable

from signoff import (
    ABSENT,
    Call,
    Continuation,
    Decision,
    Dialect,
    EndedRun,
    Json,
    Obj,
    Pause,
    Spelling,
    dig,
    without_calls,
)
from signoff_plugins.dialects.common import ignores_edits, resume_with
from signoff_plugins.dialects.standard import Interrupts

# Anything but a plain false can read as yes, so nothing is ever added to a no.
_SPELLING = Spelling({"confirmed": True}, {"confirmed": False}, edit_key="payload")
_PLACEHOLDER = '{"error": "This tool call requires confirmation, please approve or reject."}'


class Adk(Interrupts):
    """ADK's dialect. It answers by `resume` if there is an interrupt, else by a tool message."""

    name = "adk"
    cannot = {"edit": ignores_edits("ADK")}

    def is_synthetic(self, call: Call) -> bool:
        if call.name != "adk_request_confirmation":
            return False
        original = dig(call.args, "originalFunctionCall")
        return all(isinstance(dig(original, key), str) for key in ("id", "name"))

    def is_placeholder(self, result: Json) -> bool:
        return bool(result == _PLACEHOLDER)

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        requests = list(filter(self.is_synthetic, run.synthetic))
        by_call = {each.get("toolCallId") or each["id"]: each for each in run.interrupts}
        pauses = [self._confirmation(call, by_call.pop(call.id, None)) for call in requests]
        if not pauses:
            return super().pauses(run)
        return [*pauses, *(self.pause(other, run) for other in by_call.values())]

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if decision.status == "cancelled" and _by_tool_message(pause):
            return _SPELLING.reject  # a tool message has no way to cancel
        return super().spell(pause, decision)

    def deliver(self, continuation: Continuation) -> None:
        for reply in continuation.replies:
            if _by_tool_message(reply.pause):
                content = "" if reply.payload is ABSENT else reply.payload
                continuation.add_result(reply.pause.id, content)
            else:
                resume_with(reply, continuation)

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """Move the answers to the very end: ADK acts only on the last run of adjacent ones."""
        asked = {reply.pause.data["call"] for reply in continuation.replies if reply.pause.data}
        if not asked:
            return messages
        calls = [call for message in messages for call in message.get("toolCalls", ())]
        requests = [call for call in calls if call["id"] in asked]
        if not requests:
            return messages
        answers = [message for message in messages if message.get("toolCallId") in asked]
        others = [message for message in messages if message.get("toolCallId") not in asked]
        asking = {"id": requests[0]["id"], "role": "assistant", "toolCalls": requests}
        return [*without_calls(others, lambda call: call["id"] in asked), asking, *answers]

    def _confirmation(self, request: Call, interrupt: Obj | None) -> Pause:
        original = dig(request.args, "originalFunctionCall")
        hint = dig(request.args, "toolConfirmation", "hint")
        return Pause(
            interrupt["id"] if interrupt else request.id,
            self,
            Call.of(original["id"], original["name"], original.get("args") or {}),
            hint if isinstance(hint, str) else None,
            spelling=_SPELLING,
            expires_at=dig(interrupt, "expiresAt"),
            data={"call": request.id, "by_tool_message": interrupt is None},
        )


def _by_tool_message(pause: Pause) -> bool:
    return bool(dig(pause.data, "by_tool_message"))


def signoff_dialects() -> list[Dialect]:
    return [Adk()]
