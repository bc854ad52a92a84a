"""The two transports that stand in front of, or in for, a live one."""

import difflib
import glob
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from signoff.dialects.selection import Dialects
from signoff.errors import (
    PluginError,
    ProtocolError,
    ReplayError,
    SignoffError,
    TransportError,
    UsageError,
)
from signoff.files import check_writable, write_atomically
from signoff.recording.format import Exchange, Failure, Recording, RequestSummary
from signoff.recording.index import RecordingIndex, reference
from signoff.recording.scrubbing import scrubbed, trimmed
from signoff.redaction import MASK, Redactor
from signoff.running.session import TransportFactory
from signoff.scenario.resolve import Scenario
from signoff.transport import Transport
from signoff.values import Json, Obj, brief, dump, parse, same

_ERRORS = {error.kind: error for error in (TransportError, ProtocolError, PluginError)}


class _RecordingTransport(Transport):
    def __init__(self, scenario: Scenario, redactor: Redactor) -> None:
        self._scenario, self._redactor = scenario, redactor
        self._sent: set[str] = set()

    def _summarise(self, request: Obj) -> RequestSummary:
        ours = f"{request['threadId']}-"
        fresh = [
            message
            for message in request["messages"]
            if message["role"] == "tool"
            if message["id"].startswith(ours) and message["id"] not in self._sent
        ]
        self._sent.update(message["id"] for message in fresh)
        return RequestSummary.of(request, fresh, self._scenario.setup.forwarded_props)

    def _masked(self, summary: RequestSummary) -> RequestSummary:
        return RequestSummary(**{key: self._redactor.value(value) for key, value in summary})


class Recorder(_RecordingTransport):
    def __init__(
        self,
        index: RecordingIndex,
        scenario: Scenario,
        redactor: Redactor,
        live: Callable[[], Transport],
    ) -> None:
        super().__init__(scenario, redactor)
        self._live, self._index = live(), index
        self._dialects = Dialects(scenario.setup.dialects, declared=None)
        self._path = index.to_write(Path(scenario.file))
        owner = reference(Path(scenario.file), self._path)
        self._recording = Recording(scenario=owner, thread_id=self._live.new_thread_id())

    def new_thread_id(self) -> str:
        return self._recording.thread_id

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        parsed = parse(request)
        exchange = Exchange(at=datetime.now(UTC), request=self._summarise(parsed))
        self._recording.tools = parsed["tools"]
        self._recording.exchanges.append(exchange)
        started, elapsed_ms, in_client = time.monotonic(), 0, False

        def keep(data: str) -> None:
            nonlocal elapsed_ms, in_client
            if (event := trimmed(data, self._dialects)) is not None:
                exchange.events.append(event)
                exchange.pace_ms.append(int((time.monotonic() - started) * 1000) - elapsed_ms)
                elapsed_ms += exchange.pace_ms[-1]
            in_client = True
            receive(data)
            in_client = False

        try:
            await self._live.run(request, keep)
        except BaseException as error:
            if not in_client:  # what the client makes of a frame, it will make of it again
                exchange.failure = self._failure(error)
            raise

    async def read_effects(self, thread_id: str) -> list[Json]:
        try:
            reading = await self._live.read_effects(thread_id)
        except BaseException as error:
            self._recording.effects.append(self._failure(error))
            raise
        self._recording.effects.append(reading)
        return reading

    def finish(self, passed: bool) -> None:
        if self._path not in self._index.failures:
            recording = self._redactor.thoroughly(self._redacted, self._recording)
            write_atomically(self._path, recording.as_text())
        if not passed:
            self._index.failures.add(self._path)

    def _redacted(self, recording: Recording) -> Recording:
        recording.tools = self._redactor.value(recording.tools)
        for exchange in recording.exchanges:
            exchange.request = self._masked(exchange.request)
            exchange.events = scrubbed(exchange.events, self._redactor)
        recording.effects = [self._redactor.value(reading) for reading in recording.effects]
        return recording

    def _failure(self, error: BaseException) -> Failure:
        if isinstance(error, SignoffError) and error.kind in _ERRORS:
            message = self._redactor.text(error.message)
            return Failure.model_validate({"kind": error.kind, "message": message})
        # Only a timeout cancels a request and still leads to a recording.
        words = f"the run did not end within {self._scenario.setup.timeout:g} s"
        return Failure(kind="transport", message=words)


class Replayer(_RecordingTransport):
    def __init__(
        self,
        index: RecordingIndex,
        scenario: Scenario,
        redactor: Redactor,
        live: Callable[[], Transport],
    ) -> None:
        super().__init__(scenario, redactor)
        self._path = index.to_read(Path(scenario.file))
        try:
            self._recording = Recording.read(self._path)
        except UsageError as error:
            raise ReplayError(error.message) from None
        self._played = 0
        self._readings = iter(self._recording.effects)

    def new_thread_id(self) -> str:
        return self._recording.thread_id

    def now(self) -> datetime:
        """The moment that the recorded answer was sent, so nothing expires that did not then."""
        exchanges = self._recording.exchanges[: self._played + 1]
        return exchanges[-1].at if exchanges else super().now()

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        parsed = parse(request)
        sent = self._masked(self._summarise(parsed)).as_written()
        if self._played == len(self._recording.exchanges):
            raise ReplayError(f"{self._path} ends before this request: {brief(sent)}")
        exchange = self._recording.exchanges[self._played]
        self._played += 1
        recorded = self._masked(exchange.request).as_written()
        tools = self._redactor.value(parsed["tools"])
        if not _agrees(self._recording.tools, tools):
            sent["tools"], recorded["tools"] = tools, self._recording.tools
        if not _agrees(recorded, sent):
            headline = f"request {self._played} differs from the one in {self._path}"
            raise ReplayError(f"{headline}\n{_diff(recorded, sent)}")
        for frame in exchange.frames():
            receive(frame)
        if exchange.failure:
            raise _ERRORS[exchange.failure.kind](exchange.failure.message)

    async def read_effects(self, thread_id: str) -> list[Json]:
        reading = next(self._readings, None)
        if reading is None:
            raise ReplayError(f"{self._path} has no further reading of the `effects` URL")
        if isinstance(reading, Failure):
            raise _ERRORS[reading.kind](reading.message)
        return reading

    def finish(self, passed: bool) -> None:
        if passed and (left := self._recording.exchanges[self._played :]):
            first = brief(left[0].request.as_written())
            raise ReplayError(f"{self._path} has {len(left)} left unplayed, starting with {first}")


def _agrees(recorded: Json, sent: Json) -> bool:
    """A replay is not told the secrets, so what was masked stands for any text."""
    if isinstance(recorded, dict) and isinstance(sent, dict):
        return recorded.keys() == sent.keys() and all(
            _agrees(v, sent[k]) for k, v in recorded.items()
        )
    if isinstance(recorded, list) and isinstance(sent, list):
        return len(recorded) == len(sent) and all(map(_agrees, recorded, sent))
    if isinstance(recorded, str) and isinstance(sent, str) and MASK in recorded:
        return fnmatchcase(sent, "?*".join(map(glob.escape, recorded.split(MASK))))
    return same(recorded, sent)


def _diff(recorded: Obj, sent: Obj) -> str:
    before, after = (dump(each, indent=2).decode().split("\n") for each in (recorded, sent))
    lines = difflib.unified_diff(before, after, "recorded", "sent", lineterm="", n=4)
    return "\n".join(f"  {line}" for line in lines if not line.startswith("@@"))


def transports_for(
    suite: Sequence[Path], record: Path | None, replay: Path | None
) -> TransportFactory:
    if record:
        check_writable(record, folder=True)
        return partial(Recorder, RecordingIndex(record, suite))
    if replay is None or not replay.is_dir():
        raise UsageError(f"{replay}: there is no such folder of recordings")
    return partial(Replayer, RecordingIndex(replay, suite))
