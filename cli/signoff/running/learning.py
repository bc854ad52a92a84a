"""Learning the values under `redact` keys as they arrive."""

from collections.abc import Callable
from contextlib import suppress

from signoff.redaction import Redactor
from signoff.redaction.wire import masked_wire
from signoff.transport import ForwardingTransport, Transport
from signoff.values import dig, parse


class LearningTransport(ForwardingTransport):
    """A transport that shows each event to the redactor before anything else sees it.

    The agent can echo a value that a later event has overwritten, so the end state is not enough.
    """

    def __init__(self, inner: Transport, redactor: Redactor) -> None:
        super().__init__(inner)
        self._redactor = redactor

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        def learn_and_receive(data: str) -> None:
            if self._redactor.may_name_a_key(data):
                self._learn(data)
            receive(data)

        await self.inner.run(request, learn_and_receive)

    def _learn(self, data: str) -> None:
        with suppress(ValueError):  # the receiver says what is wrong with it
            event = parse(data)
            if not isinstance(dig(event, "delta"), str):  # a piece of text has no keys yet
                masked_wire(event, self._redactor)
