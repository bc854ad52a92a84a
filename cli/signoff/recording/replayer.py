"""The transport that stands in for a live one, and plays a recording."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime

from signoff.errors import (
    ExpectationError,
    PolicyError,
    ReplayError,
    SetupError,
    SignoffError,
    UsageError,
)
from signoff.matching.masked import UNKNOWN
from signoff.recording.base import ERRORS_BY_KIND, RecordingTransport
from signoff.recording.comparing import agrees, diff, start_of
from signoff.recording.format import Failure, Recording
from signoff.redaction import MASK
from signoff.redaction.wire import masked_wire
from signoff.running.shell import Finished
from signoff.scenario.plans import Command
from signoff.transport import Transport
from signoff.values import Json, brief, map_text, parse


class Replayer(RecordingTransport):
    """Answers from a recording, and raises ReplayError if the scenario sends something else."""

    def _open(self, live: Callable[[], Transport]) -> None:
        self._path = self._index.to_read(self._file, self._case)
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
            message = f"{self._path} does not have what this command gave; record it again"
            raise ReplayError(message, command.place)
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
            raise ERRORS_BY_KIND[exchange.failure.kind](exchange.failure.message)

    async def read_effects(self, thread_id: str) -> list[Json]:
        reading = next(self._readings, None)
        if reading is None:
            raise ReplayError(f"{self._path} has no further reading of the `effects` list")
        if isinstance(reading, Failure):
            raise ERRORS_BY_KIND[reading.kind](reading.message)
        return [map_text(entry, self._with_unknowns) for entry in reading]

    def conclude(self, errors: Sequence[SignoffError], warn: Callable[[str], None]) -> None:
        if not errors and (left := self._recording.exchanges[self._played :]):
            first = brief(left[0].request.as_written())
            raise ReplayError(f"{self._path} has {len(left)} left unplayed, starting with {first}")
        self._compare_verdicts(errors, warn)

    def _compare_verdicts(
        self, errors: Sequence[SignoffError], warn: Callable[[str], None]
    ) -> None:
        """Complain if masks may have given the replay another verdict than the live run had.

        Matchers doubt a mask, but plugins and the check of `effects` take it for a value.
        """
        live_problems = self._recording.problems
        why = f"{self._path} has masked values, so a replay cannot tell"
        if PolicyError.kind in (live_problems or ()) and not errors:
            raise ReplayError(
                f"the live run had a `policy` problem. {why} whether that is gone. Record it again"
            )
        if live_problems == [] and any(not isinstance(error, ExpectationError) for error in errors):
            warn(f"the live run passed. {why} whether it would fail now. Run it live")
