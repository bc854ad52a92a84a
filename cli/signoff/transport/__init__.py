"""How a request reaches an agent, and its frames come back."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import UTC, datetime
from uuid import uuid4

from signoff.values import Json


class Transport(ABC):
    """One conversation's line to its agent: live, recorded or replayed."""

    @abstractmethod
    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        """Send a request, once, and pass on the data of each frame as it arrives."""

    @abstractmethod
    async def read_effects(self, thread_id: str) -> list[Json]:
        """What the agent's tools have really done so far."""

    def now(self) -> datetime:
        """The time by which interrupts expire."""
        return datetime.now(UTC)

    def clock(self) -> float:
        """The seconds by which the agent's runs are timed."""
        return time.monotonic()

    def new_thread_id(self) -> str:
        return str(uuid4())

    def known_dialect(self) -> str | None:
        """The dialect that a gateway has shown the agent to speak, if one has."""
        return None


class ForwardingTransport(Transport):
    """The base of a transport that stands in front of another."""

    def __init__(self, inner: Transport) -> None:
        self.inner = inner

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        await self.inner.run(request, receive)

    async def read_effects(self, thread_id: str) -> list[Json]:
        return await self.inner.read_effects(thread_id)

    def now(self) -> datetime:
        return self.inner.now()

    def clock(self) -> float:
        return self.inner.clock()

    def new_thread_id(self) -> str:
        return self.inner.new_thread_id()

    def known_dialect(self) -> str | None:
        return self.inner.known_dialect()
