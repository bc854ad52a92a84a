"""What plugins can reach of the conversation that they serve."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from signoff.blocks.calls import CallBlock
from signoff.blocks.turn import Turn
from signoff.core.call import Call
from signoff.protocol.thread import Thread
from signoff.redaction import Redactor
from signoff.ui_actions import UIAction
from signoff.users import user_name
from signoff.values import Json


@dataclass(eq=False)
class Context:
    """A conversation, as its plugins see it. Two conversations share nothing."""

    _thread: Thread
    actions: Mapping[str, UIAction]
    block_for: Callable[[Call], CallBlock]
    """The block that the handlers made for a call."""
    turn: Turn = field(default_factory=lambda: Turn(""))
    """The turn under way, or the last one."""
    turns: list[Turn] = field(default_factory=list)
    """Every turn so far."""
    url: str = ""
    """The agent's URL."""
    is_replay: bool = False
    """Whether a recording stands in for the agent, so that no tool of the agent's really runs."""
    is_resumed: bool = False
    """Whether the conversation began in another process, and is taken up from a parked file."""
    data: dict[str, Any] = field(default_factory=dict)
    """Yours, for as long as the conversation lasts."""
    accent: str | None = None
    """A colour, as #rrggbb, for this conversation's chat line."""
    redactor: Redactor = field(default_factory=Redactor, repr=False)

    @property
    def thread_id(self) -> str:
        return self._thread.id

    @property
    def state(self) -> Json:
        """The state that is shared with the agent."""
        return self._thread.state

    @property
    def user(self) -> str:
        """The login name of whoever runs signoff."""
        return user_name()

    def redact(self, value: Json) -> Json:
        """The value with credentials and `redact` keys masked. Use it on whatever you send out."""
        return self.redactor.thoroughly(self.redactor.value, value)

    def warn(self, message: str) -> None:
        """Add a warning to the turn, for the terminal and the reports."""
        self.turn.warn(message)


def takes_context(function: Callable[..., Any]) -> bool:
    """Whether its second parameter is for the Context, rather than an option with a default."""
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2:
        return False
    second = parameters[1]
    if second.kind not in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD):
        return False
    is_named_so = second.name == "context" or "Context" in str(second.annotation)
    return is_named_so or second.default is second.empty
