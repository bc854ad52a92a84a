"""The .NET AG-UI server: interrupts that need the call echoed, and `request_approval` calls."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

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
from signoff_plugins.dialects.standard import Interrupts

_BY_TOOL_MESSAGE, _BY_HISTORY = "tool message", "history"
_REJECTED = "Tool call invocation rejected."


class Dotnet(Interrupts):
    name = "dotnet"

    def recognises(self, interrupt: Obj) -> bool:
        return bool(interrupt["id"].startswith("ficc_"))

    def is_synthetic(self, call: Call) -> bool:
        return _request_in(call) is not None

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        others = [self._disguised(call) for call in run.synthetic if self.is_synthetic(call)]
        others += self._riding_with_a_client_call(run)
        if not others:
            return super().pauses(run)
        return [*(self.pause(interrupt, run) for interrupt in run.interrupts), *others]

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        if pause.call is None or pause.spelling is None:
            return pause
        # Without the echo, the server reads the answer as neither yes nor no.
        call = pause.call
        echo = {"toolCall": {"callId": call.id, "name": call.name, "arguments": call.args or {}}}
        return replace(pause, spelling=_yes_and_no(echo))

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if decision.status == "cancelled" and pause.spelling:
            return pause.spelling.reject  # the server does not read the status
        return super().spell(pause, decision)

    def deliver(self, continuation: Continuation) -> None:
        for reply in continuation.replies:
            if reply.pause.data is None:
                cancelled = reply.decision.status == "cancelled"
                continuation.add_resume(reply.pause.id, reply.payload, cancelled)
            elif reply.payload is not ABSENT:
                continuation.add_result(reply.pause.id, reply.payload)

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """The server can approve any unanswered call in the history by itself."""
        safe = {message.get("toolCallId") for message in messages}
        safe |= {
            r.pause.call.id for r in continuation.replies if r.pause.call and self._keeps(r.pause)
        }
        return without_calls(messages, lambda call: call["id"] not in safe)

    def hint(self, run: EndedRun) -> str | None:
        if run.declared == self.name:
            return "The .NET server does not pause for approval while client tools are declared."
        return None

    def _riding_with_a_client_call(self, run: EndedRun) -> list[Pause]:
        """Once it has a client tool's result, the server runs the other calls of the batch,
        gated or not. So they are decided here, before it gets one."""
        marked = any(event.get("parentMessageId") == "" for event in run.events)
        if not (run.client_calls and (marked or run.recognised == self.name)):
            return []
        named = {interrupt.get("toolCallId") for interrupt in run.interrupts}
        message = "The server will run this call when it gets the client tool's result."
        return [
            Pause(
                call.id, self, call, message, spelling=Spelling(ABSENT, _REJECTED), data=_BY_HISTORY
            )
            for call in run.hanging
            if call.id not in named
        ]

    def _keeps(self, pause: Pause) -> bool:
        return bool(pause.data == _BY_HISTORY)

    def _disguised(self, call: Call) -> Pause:
        request = _request_in(call) or {}
        ids = {key: value for key, value in request.items() if key.startswith("approval_")}
        message, args = request.get("message"), request.get("function_arguments") or {}
        arguments = args if isinstance(args, str) else json.dumps(args)
        return Pause(
            call.id,
            self,
            Call(call.id, request["function_name"], arguments),
            message if isinstance(message, str) else None,
            spelling=_yes_and_no(ids),
            data=_BY_TOOL_MESSAGE,
        )


class DotnetKeepingCalls(Dotnet):
    """For revisions of the server that fail unless the echoed call is in the history."""

    name = "dotnet-keep"

    def _keeps(self, pause: Pause) -> bool:
        return True


def _yes_and_no(echo: Obj) -> Spelling:
    return Spelling(echo | {"approved": True}, echo | {"approved": False})


def _request_in(call: Call) -> Obj | None:
    """The tutorial sends the request as JSON text, and the SDK's sample as an object."""
    request: Json = dig(call.args, "request") if call.name == "request_approval" else None
    if isinstance(request, str):
        with suppress(ValueError, RecursionError):
            request = json.loads(request)
    return dict(request) if isinstance(dig(request, "function_name"), str) else None


def signoff_dialects() -> list[Dialect]:
    return [Dotnet(), DotnetKeepingCalls()]
