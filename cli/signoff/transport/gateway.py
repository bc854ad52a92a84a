"""Gateways: servers that stand in front of agents, and whose own URL does not take a run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from signoff.values import Json, Obj

Ask: TypeAlias = Callable[[str, Json], Awaitable[Json]]
"""Posts JSON to a URL, or with None gets it. Gives the JSON answer, whatever its status."""


@dataclass(frozen=True)
class Route:
    """How to send runs to one agent behind a gateway."""

    url: str
    wrap: Callable[[Obj], Json] | None = None
    """Puts a RunAgentInput into the gateway's own envelope."""
    dialect: str | None = None
    """The dialect that the gateway's own description proves this agent to speak."""


class Gateway:
    """One kind of gateway. Subclasses keep no state: conversations share them."""

    name: ClassVar[str]

    def turned_away(self, status: int, body: Json) -> bool:
        """Whether this 400 or 404 is how it answers a run sent to its own URL, running nothing."""
        return False

    async def route(self, url: str, agent: str | None, ask: Ask) -> Route | None:
        """The route to the agent, or None if the URL is not such a gateway. It must run nothing."""
        return None
