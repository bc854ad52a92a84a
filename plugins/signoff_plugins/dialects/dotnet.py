"""The .NET AG-UI server: it holds calls with or without an interrupt, and needs them echoed."""

import json
from collections.abc import Iterable, Iterator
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
    SignoffError,
    Spelling,
    TransportError,
    UnansweredError,
    dig,
)
from signoff_plugins.dialects.common import resume_with
from signoff_plugins.dialects.dotnet_history import Exchange, exchanges, keep_only
from signoff_plugins.dialects.standard import Interrupts

# How an answer travels, where it is no `resume` entry.
_BY_TOOL_MESSAGE, _BY_HISTORY = "tool message", "history"
_ECHO = "toolCall"
_REJECTED = "Tool call invocation rejected."


class Dotnet(Interrupts):
    """The .NET server's dialect.

    It answers with an echo of the call, and shows the server no call that it could run unasked.
    """

    name = "dotnet"
    is_exclusive = True

    def recognises(self, interrupt: Obj) -> bool:
        return bool(interrupt["id"].startswith("ficc_"))

    def recognises_run(self, run: EndedRun) -> bool:
        by_raw_event = any(map(self.reads_raw_event, run.events))
        return by_raw_event or any(map(self.recognises, run.interrupts))

    def reads_raw_event(self, event: Obj) -> bool:
        return any(
            _held_call_id(each) or (each.get("$type") == "functionCall" and "callId" in each)
            for each in _contents(event)
        )

    def is_synthetic(self, call: Call) -> bool:
        return _request_in(call) is not None

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        wrapped = [self._wrapped_approval(c, run) for c in run.synthetic if self.is_synthetic(c)]
        if not (wrapped or run.recognised == self.name):
            return ()
        interrupts = [self.pause(interrupt, run) for interrupt in run.interrupts]
        return [*interrupts, *wrapped, *self._without_an_interrupt(run)]

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        is_approval = pause.spelling or (self.recognises(interrupt) and pause.could_gate)
        if pause.call is None or not is_approval:
            return pause
        return replace(pause, spelling=_echoing(pause.call), takes_answer=False)

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if decision.status == "cancelled" and pause.spelling:
            return pause.spelling.reject  # the server does not read the status
        if decision.edited_args is not None and pause.call:
            decision = replace(decision, edited_args=_echo(pause.call, decision.edited_args))
        return super().spell(pause, decision)

    def deliver(self, continuation: Continuation) -> None:
        for reply in continuation.replies:
            if reply.pause.data is None:
                resume_with(reply, continuation)
            elif reply.payload is not ABSENT:
                continuation.add_result(reply.pause.id, reply.payload)

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        everything = exchanges(messages)
        pending = self._pending_calls_to_send(everything, continuation)

        def is_safe(exchange: Exchange) -> bool:
            # The server runs an unanswered call that it finds, whatever `resume` says.
            if exchange.result is None:
                return exchange.call.id in pending
            # It acts on the answer to a `request_approval` each time that it sees it.
            is_the_servers_own = exchange.call.name not in continuation.client_tools
            if is_the_servers_own and self.is_synthetic(exchange.call):
                return exchange.result in continuation.messages
            return True

        return keep_only(filter(is_safe, everything), messages)

    def explain(self, error: SignoffError) -> str | None:
        if not (isinstance(error, TransportError) and error.status == 500):
            return None
        return (
            "Two kinds of .NET server answer an approval with HTTP 500. Its log tells which:\n"
            '  - "An item with the same key has already been added": Agent Framework with a '
            "session store cannot take the answer. Host the agent without that store.\n"
            '  - "does not match its original tool call", or "do not match the complete latest '
            'unresolved tool-call batch": this build wants the call in the history. '
            "`dialect: dotnet-keep` sends it, but only until a client tool has a result: from "
            "then on, other builds would run it even after a no."
        )

    def hint(self, run: EndedRun) -> str | None:
        if run.declared == self.name and not self.recognises_run(run):
            return (
                "While client tools are declared, the .NET server marks a call that needs "
                "approval only in its `rawEvent`. None came: see that nothing removes it."
            )
        return None

    def _pending_calls_to_send(
        self, history: list[Exchange], continuation: Continuation
    ) -> set[str]:
        return {
            reply.pause.id
            for reply in continuation.replies
            if reply.pause.data == _BY_HISTORY and reply.decision.status == "approved"
        }

    def _without_an_interrupt(self, run: EndedRun) -> Iterator[Pause]:
        """The calls that still wait after a success, as they can beside client tools."""
        named = {interrupt.get("toolCallId") for interrupt in run.interrupts}
        contents = (each for event in run.events for each in _contents(event))
        request_ids = {_held_call_id(each): each.get("requestId") for each in contents}
        for call in (call for call in run.hanging if call.id not in named):
            if request_id := request_ids.get(call.id):
                # Worded as the server words its interrupts, so that one rule matches both.
                message = f"Approval required for tool call: {call.name}"
                yield Pause(request_id, self, call, message, spelling=_echoing(call))
            elif run.client_calls:
                message = "The server will run this call when it gets the client tool's result."
                spelling = Spelling(ABSENT, _REJECTED)
                yield Pause(call.id, self, call, message, spelling=spelling, data=_BY_HISTORY)

    def _wrapped_approval(self, call: Call, run: EndedRun) -> Pause:
        request = _request_in(call) or {}
        name, message = request["function_name"], request.get("message")
        if name in run.client_tools:
            raise UnansweredError(
                f"the server wrapped the client tool {name} in a `request_approval` call, which "
                "has no place for its result. Make the server's approval middleware pass client "
                "tools through, or use its interrupts instead"
            )
        ids = {key: value for key, value in request.items() if key.startswith("approval_")}
        args = request.get("function_arguments") or {}
        return Pause(
            call.id,
            self,
            Call(call.id, name, args if isinstance(args, str) else json.dumps(args)),
            message if isinstance(message, str) else None,
            spelling=_yes_and_no(ids),
            data=_BY_TOOL_MESSAGE,
        )


class DotnetKeepingCalls(Dotnet):
    """The dialect for .NET builds that fail unless the echoed call is in the history."""

    name = "dotnet-keep"
    cannot = {
        "edit": "with `dialect: dotnet-keep` the server also gets the original arguments, and "
        "could run those. Leave `dialect` out, or reject the call"
    }

    def _pending_calls_to_send(
        self, history: list[Exchange], continuation: Continuation
    ) -> set[str]:
        pending = super()._pending_calls_to_send(history, continuation)
        # With a client tool's result anywhere in the history, most builds run a kept call.
        if any(each.result and each.call.name in continuation.client_tools for each in history):
            return pending
        echoed = (reply.pause.call for reply in continuation.replies if reply.pause.data is None)
        return pending | {call.id for call in echoed if call}


def _contents(event: Obj) -> list[Obj]:
    """What the server's chat client said in the update that a call came from."""
    contents = dig(event, "rawEvent", "contents") if event["type"] == "TOOL_CALL_START" else None
    return [c for c in contents if isinstance(c, dict)] if isinstance(contents, list) else []


def _held_call_id(content: Obj) -> str | None:
    call_id, request_id = dig(content, "toolCall", "callId"), content.get("requestId")
    has_ids = isinstance(call_id, str) and isinstance(request_id, str)
    return call_id if has_ids and content.get("$type") == "toolApprovalRequest" else None


def _echo(call: Call, args: Obj) -> Obj:
    return {"callId": call.id, "name": call.name, "arguments": args}


def _echoing(call: Call) -> Spelling:
    """A yes and a no that echo the call. The echo is what runs, so it also carries an edit."""
    # Without an echo, the server does not read an answer at all.
    return replace(_yes_and_no({_ECHO: _echo(call, call.args or {})}), edit_key=_ECHO)


def _yes_and_no(common: Obj) -> Spelling:
    return Spelling(common | {"approved": True}, common | {"approved": False})


def _request_in(call: Call) -> Obj | None:
    """The request that a `request_approval` call wraps, if this is one."""
    # The tutorial sends it as JSON text, and the SDK's sample as an object.
    request: Json = dig(call.args, "request") if call.name == "request_approval" else None
    if isinstance(request, str):
        with suppress(ValueError, RecursionError):
            request = json.loads(request)
    return dict(request) if isinstance(dig(request, "function_name"), str) else None


def signoff_dialects() -> list[Dialect]:
    return [Dotnet(), DotnetKeepingCalls()]
