"""What recording a scenario and replaying it have in common."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

from signoff.errors import PluginError, ProtocolError, SetupError, TransportError
from signoff.recording.format import Recording, RequestSummary
from signoff.recording.index import RecordingIndex
from signoff.redaction import Redactor
from signoff.redaction.wire import masked_wire
from signoff.running.session import RecordedTransport
from signoff.scenario.resolve import Scenario
from signoff.transport import Transport
from signoff.values import Obj

ERRORS_BY_KIND = {
    error.kind: error for error in (TransportError, ProtocolError, PluginError, SetupError)
}


class RecordingTransport(RecordedTransport):
    """A transport with a recording, which is that of one scenario or of one of its cases."""

    _recording: Recording

    def __init__(
        self,
        index: RecordingIndex,
        scenario: Scenario,
        redactor: Redactor,
        live: Callable[[], Transport],
    ) -> None:
        self._index, self._scenario, self._redactor = index, scenario, redactor
        self._file = Path(scenario.file)
        self._case = None if scenario.case is None else scenario.name
        self._sent: set[str] = set()
        self._open(live)

    @abstractmethod
    def _open(self, live: Callable[[], Transport]) -> None:
        """Begin the recording, or read it."""

    def new_thread_id(self) -> str:
        return self._recording.thread_id

    def _summarise(self, request: Obj) -> RequestSummary:
        """The request with only those tool results that signoff sends for the first time."""
        ours = f"{self.new_thread_id()}-"
        fresh = [
            message
            for message in request["messages"]
            if message["role"] == "tool"
            if message["id"].startswith(ours) and message["id"] not in self._sent
        ]
        self._sent.update(message["id"] for message in fresh)
        return RequestSummary.of(request, fresh, self._scenario.setup.forwarded_props)

    def _masked(self, summary: RequestSummary) -> RequestSummary:
        return RequestSummary(**masked_wire(dict(summary), self._redactor))
