"""The transport that stands in front of a live one, and writes a recording."""

import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime

from signoff.attachments import without_bytes
from signoff.dialects.selection import Dialects
from signoff.errors import (
    SetupError,
    SignoffError,
)
from signoff.files import write_atomically
from signoff.recording.base import ERRORS_BY_KIND, RecordingTransport
from signoff.recording.comparing import start_of
from signoff.recording.format import CommandOutcome, Exchange, Failure, Recording
from signoff.recording.index import reference
from signoff.recording.scrubbing import scrubbed, trimmed
from signoff.redaction import MASK
from signoff.redaction.wire import masked_wire
from signoff.results.model import Problem, status_of
from signoff.running.shell import Finished
from signoff.scenario.plans import Command
from signoff.transport import Transport
from signoff.values import Json, parse


class Recorder(RecordingTransport):
    """Passes everything on to a live transport, and writes what it saw, masked, at the end."""

    def _open(self, live: Callable[[], Transport]) -> None:
        self._live = live()
        self._dialects = Dialects(self._scenario.setup.dialects, declared=None)
        self._path = self._index.to_write(self._file, self._case)
        self._recording = Recording(
            scenario=reference(self._file, self._path),
            thread_id=self._live.new_thread_id(),
            start=start_of(self._scenario),
        )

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
        ended_in_an_error = status_of([Problem.of(error) for error in errors]) == "error"
        if ended_in_an_error and self._path.exists():
            warn(f"{self._path} was not replaced, because this run ended in an error")
            return
        recording = self._redactor.thoroughly(self._redacted, self._recording)
        text = recording.as_text()
        if MASK in text:
            parts = ("exchanges", "effects", "commands")
            masks_are_the_agents_own = all(
                getattr(recording, part) == getattr(self._recording, part) for part in parts
            )
            if masks_are_the_agents_own:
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
        if isinstance(error, SignoffError) and error.kind in ERRORS_BY_KIND:
            return Failure.model_validate({"kind": error.kind, "message": error.message})
        # Only a timeout cancels a request and still leads to a recording.
        message = f"the run did not end within {self._scenario.setup.timeout:g} s"
        return Failure(kind="transport", message=message)
