"""Blocks that only show something."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from signoff.blocks.block import Block
from signoff.values import Json, Obj, brief, copy_of


class TextBlock(Block):
    """A message. `async for piece in block` follows it as it streams."""

    kind = "text"

    def __init__(self, message_id: str, role: str = "assistant") -> None:
        self.id = message_id
        self.role = role
        self.pieces: list[str] = []
        self.done = False
        self.continues: TextBlock | None = None
        """The block that began this message, if the server closed it and opened it again."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def summary(self) -> str:
        return self.text

    async def __aiter__(self) -> AsyncIterator[str]:
        seen = 0

        def has_news() -> bool:
            return self.done or len(self.pieces) > seen

        while seen < len(self.pieces) or not self.done:
            await self.until(has_news)
            fresh, seen = self.pieces[seen:], len(self.pieces)
            if fresh:
                yield "".join(fresh)


class ReasoningBlock(TextBlock):
    """The model's reasoning, which streams like a message."""

    kind = "reasoning"


@dataclass(eq=False)
class ActivityBlock(Block):
    """Progress that the agent updates in place."""

    activity_type: str
    content: Obj

    kind = "activity"
    done = False

    def close(self) -> None:
        self.content = copy_of(self.content)  # a later turn's patches change the original in place
        super().close()

    def summary(self) -> str:
        return f"{self.activity_type} {brief(self.content)}"


@dataclass(eq=False)
class StateBlock(Block):
    """Changes to the shared state: each changed path with its new value."""

    changes: dict[str, Json]

    kind = "state"
    done = False

    @cached_property
    def state(self) -> Json:
        """A copy of the whole state after these changes. It is made when it is first read."""
        read: Callable[[], Json] = vars(self).get("_read_state", dict)
        return read()

    def take_state_from(self, read: Callable[[], Json]) -> None:
        """The driver calls this each time that a handler returns the block."""
        self._read_state = read
        vars(self).pop("state", None)

    def summary(self) -> str:
        shown = [f"{path} = {brief(value, 60)}" for path, value in islice(self.changes.items(), 5)]
        more = len(self.changes) - len(shown)
        return ", ".join(shown) + (f" and {more:,} more" if more else "")


@dataclass(eq=False)
class NoticeBlock(Block):
    """A line about the run itself: a subagent, an error, token usage."""

    topic: str
    text: str
    is_error: bool = False

    kind = "notice"

    def summary(self) -> str:
        return f"{self.topic}: {self.text}"


@dataclass(eq=False)
class UnclaimedBlock(Block):
    """A CUSTOM event that no handler knew."""

    name: str
    value: Json

    kind = "event"

    def summary(self) -> str:
        return f"{self.name} {brief(self.value)}"
