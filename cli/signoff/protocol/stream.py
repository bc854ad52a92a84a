"""One response, frame by frame, through every stage of the protocol (PRO-1)."""

import re
from collections.abc import Callable

from signoff.errors import ProtocolError, TransportError
from signoff.protocol.chunks import ChunkExpander
from signoff.protocol.decode import Decoder
from signoff.protocol.sequence import AllowsOutsideARun, SequenceChecker
from signoff.protocol.thread import Reducer, Thread
from signoff.protocol.violation import Violation, Warn
from signoff.values import Obj, dump, parse, plural

TIMED_OUT = "the run did not end"
_ID_KEYS = ("toolCallId", "messageId", "stepName", "subagentRunId", "runId")


class Stream:
    """One response. It takes each frame, updates the thread, and hands the event to `deliver`."""

    def __init__(
        self,
        thread: Thread,
        deliver: Callable[[Obj], None],
        warn: Callable[[str], None],
        allows_outside_a_run: AllowsOutsideARun = lambda event, ended: False,
    ) -> None:
        self._thread = thread
        self._deliver = deliver
        self._warn: Warn = lambda rule, message: warn(f"{message} [{rule}]")
        self._decoder = Decoder(self._warn)
        self._decode = self._decoder.decode
        self._expand = ChunkExpander().expand
        self._sequence = SequenceChecker(allows_outside_a_run)
        self._check = self._sequence.check
        self._apply = Reducer(thread, self._warn).apply
        self._position = 0
        self._patched = False

    def feed(self, data: str) -> None:
        self._position += 1
        decoded = None
        try:
            if (decoded := self._decode(data)) is not None:
                for event in self._expand(decoded):
                    self._check(event)
                    if event["type"] in _INSPECTED:
                        self._inspect(event)
                    self._apply(event)
                    self._deliver(event)
        except Violation as violation:
            where = f"event {self._position}{_name(decoded, data)}"
            raise ProtocolError(f"{where}: {violation}") from None

    def close(self) -> None:
        """Call when the response has ended, however it ended."""
        if self._patched:
            self._bound_nesting()

    def finish(self, failure: TransportError | None = None) -> None:
        """Raise unless the response held a whole run. `failure` is how it broke off, if it did."""
        phase = self._sequence.phase
        if phase == "failed":
            return  # the RUN_ERROR is the cause, whatever became of the connection after it
        if phase != "finished" and failure is None:
            events = plural(self._position, "event")
            failure = TransportError(
                f"the stream was cut after {events}, before the run ended [HTTP-5]"
            )
        if failure is None:
            return
        message = failure.message
        # Told by its words, since those are all that a recording keeps of a failure.
        if phase == "finished" and message.startswith(TIMED_OUT):
            left_open = "the server sent RUN_FINISHED, but did not close the stream"
            message = message.replace(TIMED_OUT, left_open)
            message += ". It must, because until then an error may follow [RUN-4]"
        if self._decoder.dropped_error:
            message += f"\n  The server had sent {self._decoder.dropped_error}"
        raise TransportError(message, failure.status) from failure

    def _inspect(self, event: Obj) -> None:
        if event["type"] == "RUN_STARTED":
            version = event.get("protocolVersion", "1.0")
            numbers = re.fullmatch(r"(\d{1,9})\.(\d{1,9})", version)
            if not numbers or tuple(map(int, numbers.groups())) > (1, 0):
                self._warn("VER-2", f"the server speaks AG-UI {version}; signoff reads 1.0")
        elif event["type"] == "RUN_FINISHED":
            seen = set()
            for interrupt in event.get("outcome", {}).get("interrupts", ()):
                if interrupt["id"] in seen:
                    raise Violation("INT-1", f"two interrupts have the id {interrupt['id']}")
                seen.add(interrupt["id"])
        else:
            self._patched = True

    def _bound_nesting(self) -> None:
        """Patches can nest deeper than any one event may, until nothing can be serialised."""
        activities = [m for m in self._thread.history.messages() if m["role"] == "activity"]
        try:
            parse(dump([self._thread.state, *activities]))
        except ValueError:
            self._thread.state = None
            for activity in activities:
                activity["content"] = {}
            raise ProtocolError("patches nested a value more than 200 deep [limit]") from None


_INSPECTED = frozenset({"RUN_STARTED", "RUN_FINISHED", "STATE_DELTA", "ACTIVITY_DELTA"})


def _name(event: Obj | None, data: str) -> str:
    """An event's type and id, as far as they can be told."""
    try:
        event = event or dict(parse(data))
        ids = [event[key] for key in _ID_KEYS if isinstance(event.get(key), str)]
        return f" ({' '.join([event['type'], *ids[:1]]):.200})"
    except (ValueError, TypeError, KeyError):
        return ""
