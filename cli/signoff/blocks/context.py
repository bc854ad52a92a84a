"""What plugins can reach of the conversation that they serve."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from signoff.blocks.turn import Turn
from signoff.protocol.thread import Thread
from signoff.values import Json

if TYPE_CHECKING:
    from signoff.blocks.actions import UIAction
    from signoff.blocks.calls import CallBlock
    from signoff.pauses.call import Call


@dataclass(eq=False)
class Context:
    """One per conversation; two conversations share nothing."""

    _thread: Thread
    actions: Mapping[str, UIAction]
    timeout: float
    block_for: Callable[[Call], CallBlock]
    """The block that the handlers made for a call."""
    turn: Turn = field(default_factory=lambda: Turn(""))
    data: dict[str, Any] = field(default_factory=dict)
    """Yours, for as long as the conversation lasts."""
    accent: str | None = None
    """A colour, as #rrggbb, for this conversation's chat line."""

    @property
    def thread_id(self) -> str:
        return self._thread.id

    @property
    def state(self) -> Json:
        """The state that is shared with the agent."""
        return self._thread.state

    def warn(self, message: str) -> None:
        self.turn.warn(message)
