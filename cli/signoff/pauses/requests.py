"""RunAgentInput bodies: a thread, plus a new message or a continuation (IN-1, IN-2, INT-2)."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from signoff.errors import PluginError
from signoff.foreign import blaming
from signoff.pauses.continuation import Continuation
from signoff.pauses.dialect import Dialect
from signoff.protocol.thread import Thread
from signoff.values import Json, Obj, dump, parse


class Requests:
    def __init__(
        self, thread: Thread, tools: Sequence[Obj], context: Sequence[Obj], forwarded_props: Json
    ) -> None:
        self._thread = thread
        self._tools, self._context, self._forwarded_props = tools, context, forwarded_props
        self._dialects: dict[Dialect, None] = {}
        self._held_back: list[Obj] = []

    @property
    def has_held_back(self) -> bool:
        """Whether UI results wait for a run of their own."""
        return bool(self._held_back)

    def shape_with(self, dialects: Iterable[Dialect]) -> None:
        """Let these dialects shape the history from now on."""
        self._dialects.update(dict.fromkeys(dialects))

    def keep_held_back(self) -> None:
        """Put the waiting results into the history, for whichever request comes next."""
        for message in self._held_back:
            self._thread.history.add(message)
        self._held_back = []

    def say(self, text: str) -> bytes:
        self.keep_held_back()
        continuation = Continuation(self._thread.new_id, lambda: datetime.now(UTC))
        continuation.add_message(text)
        return self.continue_with(continuation)

    def continue_with(self, continuation: Continuation) -> bytes:
        dialect = continuation.replies[0].pause.dialect if continuation.replies else None
        if dialect is not None and dialect.results_follow:
            self._held_back += continuation.messages
            continuation.messages = []
        else:
            self.keep_held_back()
        if dialect is not None:
            self.shape_with([dialect])
            with blaming(f"the dialect {dialect.name}"):
                dialect.deliver(continuation)
            if self._thread.interrupts and not (
                continuation.resume or continuation.messages or continuation.forwarded_props
            ):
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

    def _body(self, continuation: Continuation) -> bytes:
        thread = self._thread
        messages = [m for m in thread.history.messages() if m["role"] != "activity"]
        for dialect in self._dialects:
            with blaming(f"the dialect {dialect.name}"):
                messages = dialect.history(messages, continuation)
        props = self._forwarded_props
        request = {
            "threadId": thread.id,
            "runId": thread.new_id(),
            "protocolVersion": "1.0",
            "state": thread.state,
            "messages": messages,
            "tools": self._tools,
            "context": self._context,
            "forwardedProps": props | continuation.forwarded_props,
            "resume": continuation.resume or None,
        }
        return dump({key: value for key, value in request.items() if value is not None})
