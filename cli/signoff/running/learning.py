"""Learning the values under `redact` keys as they arrive."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from signoff.redaction import Redactor
from signoff.redaction.wire import masked_wire
from signoff.transport import Transport
from signoff.values import Json, dig, parse


class LearningTransport(Transport):
    """A transport that shows each event to the redactor before anything else sees it.

    The agent can echo a value that a later event has overwritten, so the end state is not enough.
    """

    def __init__(self, inner: Transport, redactor: Redactor) -> None:
        self._inner, self._redactor = inner, redactor

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        def learn(data: str) -> None:
            with suppress(ValueError):  # `receive` says what is wrong with it
                event = parse(data)
                if not isinstance(dig(event, "delta"), str):  # a piece of text has no keys yet
                    masked_wire(event, self._redactor)
            receive(data)

        await self._inner.run(request, learn)

    async def read_effects(self, thread_id: str) -> list[Json]:
        return await self._inner.read_effects(thread_id)

    def now(self) -> datetime:
        return self._inner.now()

    def new_thread_id(self) -> str:
        return self._inner.new_thread_id()
