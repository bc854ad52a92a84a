"""RunAgentInput bodies: a thread, plus a new message or a continuation (IN-1, IN-2, INT-2)."""

from collections.abc import Sequence

from signoff.dialects.continuation import Continuation
from signoff.dialects.dialect import Dialect
from signoff.dialects.selection import Dialects
from signoff.errors import PluginError
from signoff.plugin_calls import wrap_plugin_errors
from signoff.protocol.thread import Thread
from signoff.values import Json, Obj, dig, dump, parse


class Requests:
    """Writes one conversation's requests, and adds what they say to its history."""

    def __init__(
        self,
        thread: Thread,
        dialects: Dialects,
        tools: Sequence[Obj],
        context: Sequence[Obj],
        forwarded_props: Json,
    ) -> None:
        self._thread, self._dialects = thread, dialects
        self._tools, self._context, self._forwarded_props = tools, context, forwarded_props
        self.held_back: list[Obj] = []
        """UI results that wait for a run of their own."""

    def release_held_back(self) -> None:
        """Put the waiting results into the history, for whichever request comes next."""
        for message in self.held_back:
            self._thread.history.add(message)
        self.held_back = []

    def write(self, continuation: Continuation) -> bytes:
        """The body of the next request."""
        continuation.client_tools = {tool["name"] for tool in self._tools}
        dialect = self._dialect_to_deliver(continuation)
        if dialect and dialect.results_follow:
            self.held_back += continuation.messages
            continuation.messages = []
        else:
            continuation.late_results = self.held_back
            self.release_held_back()
        if dialect:
            with wrap_plugin_errors(f"the dialect {dialect.name}"):
                dialect.deliver(continuation)
            answers = continuation.resume or continuation.messages or continuation.forwarded_props
            if self._thread.interrupts and not answers:
                raise PluginError(f"the dialect {dialect.name} left the interrupts open [INT-2]")
        for message in continuation.messages:
            self._thread.history.add(message)
        return self._body(continuation)

    def again(self, body: bytes) -> bytes:
        """The same request as a new run, with the thread as it was when that request left."""
        request = parse(body)
        request["runId"] = self._thread.new_id()
        body = dump(request)
        self._thread.history.reconcile(request["messages"])
        self._thread.state = request.get("state")
        return body

    def _dialect_to_deliver(self, continuation: Continuation) -> Dialect | None:
        """The dialect whose interrupts this request answers, if it answers any."""
        if continuation.replies:
            return self._dialects.last_to_pause
        interrupts = dig(continuation.ended, "outcome", "interrupts") or ()
        waits_for_a_ui_action = any(map(self._dialects.is_client_call, interrupts))
        return self._dialects.recognised if waits_for_a_ui_action else None

    def _body(self, continuation: Continuation) -> bytes:
        thread = self._thread
        messages = [m for m in thread.history.messages() if m["role"] != "activity"]
        if dialect := self._dialects.recognised:
            with wrap_plugin_errors(f"the dialect {dialect.name}"):
                messages = dialect.history(messages, continuation)
        request = {
            "threadId": thread.id,
            "runId": thread.new_id(),
            "parentRunId": continuation.parent_run_id,
            "protocolVersion": "1.0",
            "state": thread.state,
            "messages": messages,
            "tools": self._tools,
            "context": self._context,
            "forwardedProps": self._forwarded_props | continuation.forwarded_props,
            "resume": continuation.resume or None,
        }
        return dump({key: value for key, value in request.items() if value is not None})
