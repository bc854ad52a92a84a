"""Mastra: `requireApproval` and `suspend()`. The paused call may be only in the metadata."""

from dataclasses import replace

from signoff import ABSENT, Call, Continuation, Dialect, EndedRun, Obj, Pause, dig
from signoff_plugins.dialects.common import ignores_edits
from signoff_plugins.dialects.standard import Interrupts

_DROPS_REASONS = "Mastra's adapter drops it, although the schema has a place for one"
_DROPS_THE_STEP = (
    "Mastra would leave the calls that came with it hanging, and never ask about them. "
    "Reject it instead"
)


class Mastra(Interrupts):
    """Mastra's dialect: standard interrupts, with the call read from their metadata."""

    name = "mastra"
    cannot = {"edit": ignores_edits("Mastra")}
    results_follow = True  # a resumed run does not read the request's messages

    def recognises(self, interrupt: Obj) -> bool:
        return isinstance(dig(interrupt, "metadata", "mastra"), dict)

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        held = interrupt["metadata"]["mastra"] if self.recognises(interrupt) else {}
        name, args = held.get("toolName"), held.get("args")
        if isinstance(name, str) and args is not None:
            run = replace(run, find_call=lambda call_id: Call.of(call_id, name, args))
        pause = super().pause(interrupt, run)
        if interrupt["reason"] == "mastra:tool_approval":
            spelling = pause.spelling and replace(pause.spelling, reason_key=None)
            return replace(pause, spelling=spelling, cannot={"reason": _DROPS_REASONS})
        pause = replace(pause, value=held.get("suspendPayload", ABSENT))
        others_wait = any(call.id != interrupt.get("toolCallId") for call in run.hanging)
        if others_wait and pause.spelling:
            return replace(pause, cannot={"cancel": _DROPS_THE_STEP})
        return pause

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """Put a late result's call in the last assistant message, where alone Mastra finds it.

        The calls made since then join that message, and the text is left out.
        """
        late = {result["toolCallId"] for result in continuation.late_results}
        for start, holder in enumerate(messages):
            if any(call["id"] in late for call in holder.get("toolCalls", ())):
                since = messages[start:]
                if any(message["role"] == "user" for message in since):
                    break  # the conversation has gone on
                calls = [call for message in since for call in message.get("toolCalls", ())]
                results = [message for message in since if message["role"] == "tool"]
                return [*messages[:start], holder | {"toolCalls": calls}, *results]
        return messages


def signoff_dialects() -> list[Dialect]:
    return [Mastra()]
