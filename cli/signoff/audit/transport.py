"""The audit's transport, which can send one request twice."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from signoff.audit.probes import Delivery
from signoff.errors import SignoffError, TransportError
from signoff.redaction import Redactor
from signoff.scenario.resolve import Scenario
from signoff.transport import ForwardingTransport, Transport

_BUSY_STATUSES = (408, 429, 502, 503, 504, 529)


class RepeatingTransport(ForwardingTransport):
    """A live transport that can send its next request twice, as a careless client would."""

    def __init__(self, live: Transport, timeout: float) -> None:
        super().__init__(live)
        self._timeout = timeout
        self.delivery: Delivery = "once"
        """How to send the next request."""
        self.requests: list[bytes] = []
        self.met_a_busy_server = False
        """Whether any request, a duplicate included, timed out or was turned away for load."""

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        delivery, self.delivery = self.delivery, "once"
        self.requests.append(request)
        duplicate = None
        if delivery == "at once":
            duplicate = asyncio.create_task(self._send_duplicate(request))
        try:
            await self._send(request, receive)
        except asyncio.CancelledError:
            if duplicate:  # or Ctrl-C would wait for it
                duplicate.cancel()
            raise
        finally:
            if duplicate:
                await duplicate
        if delivery == "twice":
            await self._send_duplicate(request)

    async def _send_duplicate(self, request: bytes) -> None:
        """Send a request and ignore the response. A sound server may well refuse it."""
        with suppress(SignoffError, TimeoutError):
            async with asyncio.timeout(self._timeout):
                await self._send(request, lambda data: None)

    async def _send(self, request: bytes, receive: Callable[[str], None]) -> None:
        try:
            await self.inner.run(request, receive)
        except TransportError as error:
            self.met_a_busy_server |= error.status in _BUSY_STATUSES
            raise
        except asyncio.CancelledError:  # which is how a timeout arrives here
            self.met_a_busy_server = True
            raise


def repeating_transport(
    scenario: Scenario, redactor: Redactor, live: Callable[[], Transport]
) -> Transport:
    """The TransportFactory of an audit's Session."""
    return RepeatingTransport(live(), scenario.setup.timeout)
