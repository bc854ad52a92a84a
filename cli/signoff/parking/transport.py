"""The transport of a parked conversation."""

from collections.abc import Callable
from datetime import datetime

from signoff.dialects.selection import Dialects
from signoff.errors import TransportError
from signoff.parking.format import Step
from signoff.parking.journal import ParkedJournal
from signoff.recording.format import frames_of
from signoff.recording.scrubbing import trimmed
from signoff.transport import ForwardingTransport, Transport


class ParkedTransport(ForwardingTransport):
    """A transport that keeps each response in the journal's current step, or replays it."""

    def __init__(self, live: Transport, journal: ParkedJournal) -> None:
        super().__init__(live)
        self.journal = journal

    def new_thread_id(self) -> str:
        return self.journal.parked.id

    def now(self) -> datetime:
        return super().now() if self.journal.replaying is None else self.journal.current_step.at

    def known_dialect(self) -> str | None:
        parked = self.journal.parked
        parked.dialect = super().known_dialect() or parked.dialect
        return parked.dialect

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        if self.journal.replaying is None:
            await self._record(self.journal.current_step, request, receive)
        else:
            self._replay(self.journal.current_step, receive)

    async def _record(self, step: Step, request: bytes, receive: Callable[[str], None]) -> None:
        driver = self.journal.driver
        step.ids_made = driver.thread.ids_made
        dialects = Dialects(driver.setup.dialects, declared=None)

        def keep(data: str) -> None:
            if (event := trimmed(data, dialects)) is not None:
                step.events.append(event)
            receive(data)

        try:
            await self.inner.run(request, keep)
            step.failure = None
        except TransportError as error:
            step.failure = error.message
            if error.was_refused or error.was_never_sent:
                self.journal.mark_undelivered()
            raise

    def _replay(self, step: Step, receive: Callable[[str], None]) -> None:
        thread = self.journal.driver.thread
        thread.ids_made = max(thread.ids_made, step.ids_made)
        for frame in frames_of(step.events):
            receive(frame)
        if step.failure:
            raise TransportError(step.failure)
