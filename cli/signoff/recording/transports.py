"""The two transports that stand in front of, or in for, a live one."""

import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from signoff.attachments import without_bytes
from signoff.dialects.selection import Dialects
from signoff.errors import (
    ExpectationError,
    PluginError,
    PolicyError,
    ProtocolError,
    ReplayError,
    SetupError,
    SignoffError,
    TransportError,
    UsageError,
)
from signoff.files import check_writable, write_atomically
from signoff.matching.masked import UNKNOWN
from signoff.recording.comparing import agrees, diff, start_of
from signoff.recording.format import CommandOutcome, Exchange, Failure, Recording, RequestSummary
from signoff.recording.index import RecordingIndex, reference
from signoff.recording.scrubbing import scrubbed, trimmed
from signoff.redaction import MASK, Redactor
from signoff.redaction.wire import masked_wire
from signoff.results.model import Problem, status_of
from signoff.running.session import RecordedTransport, TransportFactory
from signoff.running.shell import Finished
from signoff.scenario.plans import Command
from signoff.scenario.resolve import Scenario
from signoff.transport import Transport
from signoff.values import Json, Obj, brief, map_text, parse

_ERRORS = {error.kind: error for error in (TransportError, ProtocolError, PluginError, SetupError)}


class _RecordingTransport(RecordedTransport):
    def __init__(self, scenario: Scenario, redactor: Redactor) -> None:
        self._scenario, self._redactor = scenario, redactor
        self._sent: set[str] = set()

    def _summarise(self, request: Obj) -> RequestSummary:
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
        self._path = index.to_write(Path(scenario.file), _case_of(scenario))
        owner = reference(Path(scenario.file), self._path)
        self._recording = Recording(
            scenario=owner, thread_id=self._live.new_thread_id(), start=start_of(scenario)
        )

    def new_thread_id(self) -> str:
        return self._recording.thread_id

    def known_dialect(self) -> str | None:
        self._recording.dialect = self._live.known_dialect()
        return self._recording.dialect

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        parsed = parse(request)
        exchange = Exchange(at=datetime.now(UTC), request=self._summarise(parsed))
        self._recording.tools = parsed["tools"]
        self._recording.exchanges.append(exchange)
        started, elapsed_ms, in_client = time.monotonic(), 0, False
        attachments = self._scenario.attachments

        def keep(data: str) -> None:
            nonlocal elapsed_ms, in_client
            if (event := trimmed(data, self._dialects)) is not None:
                exchange.events.append(without_bytes(event, attachments))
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

    async def outcome_of(
        self, command: Command, values: dict[str, str], live: Callable[[], Awaitable[Finished]]
    ) -> Finished:
        try:
            finished = await live()
        except SetupError as error:
            self._recording.commands.append(
                CommandOutcome(run=command.text, values=values, failure=error.message)
            )
            raise
        self._recording.commands.append(
            CommandOutcome(run=command.text, values=values, **vars(finished))
        )
        return finished

    def conclude(self, errors: Sequence[SignoffError], warn: Callable[[str], None]) -> None:
        if self._path in self._index.failures:
            return
        if status_of([Problem.of(error) for error in errors]) == "error" and self._path.exists():
            warn(f"{self._path} was not replaced, because this run ended in an error")
            return
        recording = self._redactor.thoroughly(self._redacted, self._recording)
        text = recording.as_text()
        if MASK in text:
            raw = self._recording
            kept = {"exchanges", "effects", "commands"}
            if all(getattr(recording, part) == getattr(raw, part) for part in kept):
                recording.is_masked = False
            else:
                recording.problems = [error.kind for error in errors]
            text = recording.as_text()
        write_atomically(self._path, text)
        if errors:
            self._index.failures.add(self._path)

    def _redacted(self, raw: Recording) -> Recording:
        redactor, recording = self._redactor, raw.model_copy()
        recording.start = masked_wire(raw.start, redactor)
        recording.tools = masked_wire(raw.tools, redactor)
        recording.exchanges = [exchange.model_copy() for exchange in raw.exchanges]
        for exchange in recording.exchanges:
            exchange.request = self._masked(exchange.request)
            exchange.events = scrubbed(exchange.events, redactor)
            exchange.failure = exchange.failure and self._masked_failure(exchange.failure)
        recording.effects = [
            self._masked_failure(each) if isinstance(each, Failure) else redactor.value(each)
            for each in raw.effects
        ]
        recording.commands = [
            each.model_copy(update={k: redactor.value(v) for k, v in each if k != "status"})
            for each in raw.commands
        ]
        return recording

    def _masked_failure(self, failure: Failure) -> Failure:
        return Failure(kind=failure.kind, message=self._redactor.text(failure.message))

    def _failure(self, error: BaseException) -> Failure:
        if isinstance(error, SignoffError) and error.kind in _ERRORS:
            return Failure.model_validate({"kind": error.kind, "message": error.message})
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
        self._path = index.to_read(Path(scenario.file), _case_of(scenario))
        try:
            self._recording = Recording.read(self._path)
        except UsageError as error:
            raise ReplayError(error.message) from None
        self._played, self._seconds = 0, 0.0
        self._commands = list(self._recording.commands)
        self._readings = iter(self._recording.effects)
        self._check_start()

    def _check_start(self) -> None:
        recorded = self._recording.start
        start = masked_wire(start_of(self._scenario), self._redactor)
        if recorded is not None and not agrees(recorded, start):
            headline = f"the scenario starts otherwise than {self._path} did; record it again"
            raise ReplayError(f"{headline}\n{diff(recorded, start)}")

    def _with_unknowns(self, text: str) -> str:
        """Recorded text, with each mask in the form that makes matchers doubt."""
        if not self._recording.is_masked or MASK not in text:
            return text
        self._redactor.add(UNKNOWN)  # so that it is an ordinary mask again in what is written
        return text.replace(MASK, UNKNOWN)

    def new_thread_id(self) -> str:
        return self._recording.thread_id

    def known_dialect(self) -> str | None:
        return self._recording.dialect

    def now(self) -> datetime:
        """The moment that the recorded answer was sent, so nothing expires that did not then."""
        exchanges = self._recording.exchanges[: self._played + 1]
        return exchanges[-1].at if exchanges else super().now()

    def clock(self) -> float:
        return self._seconds

    async def outcome_of(
        self, command: Command, values: dict[str, str], live: Callable[[], Awaitable[Finished]]
    ) -> Finished:
        # A replay is not told the environment, so what would come from there can be anything.
        unknown = dict.fromkeys(self._scenario.vars.incomplete & values.keys(), MASK)
        asked = [command.text, values | unknown]
        outcome = next((c for c in self._commands if agrees([c.run, c.values], asked)), None)
        if outcome is None:
            words = f"{self._path} does not have what this command gave; record it again"
            raise ReplayError(words, command.place)
        self._commands.remove(outcome)
        if outcome.failure:
            raise SetupError(outcome.failure, command.place)
        return Finished(outcome.status, self._with_unknowns(outcome.output), outcome.details)

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        parsed = parse(request)
        sent = self._masked(self._summarise(parsed)).as_written()
        if self._played == len(self._recording.exchanges):
            raise ReplayError(f"{self._path} ends before this request: {brief(sent)}")
        exchange = self._recording.exchanges[self._played]
        self._played += 1
        self._seconds += sum(exchange.pace_ms) / 1000
        recorded = self._masked(exchange.request).as_written()
        tools = masked_wire(parsed["tools"], self._redactor)
        if not agrees(self._recording.tools, tools):
            sent["tools"], recorded["tools"] = tools, self._recording.tools
        if not agrees(recorded, sent):
            headline = f"request {self._played} differs from the one in {self._path}"
            raise ReplayError(f"{headline}\n{diff(recorded, sent)}")
        for frame in exchange.frames():
            receive(self._with_unknowns(frame))
        if exchange.failure:
            raise _ERRORS[exchange.failure.kind](exchange.failure.message)

    async def read_effects(self, thread_id: str) -> list[Json]:
        reading = next(self._readings, None)
        if reading is None:
            raise ReplayError(f"{self._path} has no further reading of the `effects` list")
        if isinstance(reading, Failure):
            raise _ERRORS[reading.kind](reading.message)
        return [map_text(entry, self._with_unknowns) for entry in reading]

    def conclude(self, errors: Sequence[SignoffError], warn: Callable[[str], None]) -> None:
        if not errors and (left := self._recording.exchanges[self._played :]):
            first = brief(left[0].request.as_written())
            raise ReplayError(f"{self._path} has {len(left)} left unplayed, starting with {first}")
        self._compare_verdicts(errors, warn)

    def _compare_verdicts(
        self, errors: Sequence[SignoffError], warn: Callable[[str], None]
    ) -> None:
        """Matchers doubt a mask. Plugins and the check of `effects` take it for a value."""
        live = self._recording.problems
        why = f"{self._path} has masked values, so a replay cannot tell"
        if live and PolicyError.kind in live and not errors:
            raise ReplayError(
                f"the live run had a `policy` problem. {why} whether that is gone. Record it again"
            )
        if live == [] and any(not isinstance(error, ExpectationError) for error in errors):
            warn(f"the live run passed. {why} whether it would fail now. Run it live")


def _case_of(scenario: Scenario) -> str | None:
    return None if scenario.case is None else scenario.name


def transports_for(
    suite: Sequence[Path], record: Path | None, replay: Path | None
) -> TransportFactory:
    if record:
        check_writable(record, folder=True)
        return partial(Recorder, RecordingIndex(record, suite))
    if replay is None or not replay.is_dir():
        raise UsageError(f"{replay}: there is no such folder of recordings")
    return partial(Replayer, RecordingIndex(replay, suite))
