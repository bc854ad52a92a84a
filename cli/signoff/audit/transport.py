"""The audit's transport, which can send one request twice."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from signoff.audit.probes import Delivery
from signoff.errors import SignoffError
from signoff.redaction import Redactor
from signoff.scenario.resolve import Scenario
from signoff.transport import ForwardingTransport, Transport


class RepeatingTransport(ForwardingTransport):
    """A live transport that can send its next request twice, as a careless client would."""

    def __init__(self, live: Transport, timeout: float) -> None:
        super().__init__(live)
        self._timeout = timeout
        self.delivery: Delivery = "once"
        """How to send the next request."""
        self.requests: list[bytes] = []

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        delivery, self.delivery = self.delivery, "once"
        self.requests.append(request)
        duplicate = None
        if delivery == "at once":
            duplicate = asyncio.create_task(self._send_duplicate(request))
        try:
            await self.inner.run(request, receive)
        finally:
            if duplicate:
                await duplicate
        if delivery == "twice":
            await self._send_duplicate(request)

    async def _send_duplicate(self, request: bytes) -> None:
        """Send a request and ignore the response. A sound server may well refuse it."""
        with suppress(SignoffError, TimeoutError):
            async with asyncio.timeout(self._timeout):
                await self.inner.run(request, lambda data: None)


def repeating_transport(
    scenario: Scenario, redactor: Redactor, live: Callable[[], Transport]
) -> Transport:
    """The TransportFactory of an audit's Session."""
    return RepeatingTransport(live(), scenario.setup.timeout)
