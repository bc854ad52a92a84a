"""The unit of display."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Self

from signoff.values import shorten


class Block:
    """Something to show. It can change until it is `done`."""

    kind: ClassVar[str] = "block"
    done: bool = True
    withdrawn: bool = False
    """True once another block shows the same thing, such as the approval that wraps a call."""
    subagent: str | None = None
    """The name of the subagent that it came from."""
    _subscribers: tuple[Callable[[], object], ...] = ()

    @property
    def uncleaned(self) -> Self:
        """For a renderer: the block with its text unescaped, to compare or to look something up."""
        read: Callable[[], Self] | None = vars(self).get("_read_uncleaned")
        return read() if read else self

    def summary(self) -> str:
        """The block as plain text, for reports and for when no renderer draws it."""
        return type(self).__name__

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {shorten(self.summary(), 80)}>"

    def __rich_console__(self, console: Any, options: Any) -> Iterator[Any]:
        """Inside any rich renderable, a block is drawn by its own renderer."""
        yield console.draw(self)

    def subscribe(self, subscriber: Callable[[], object]) -> Callable[[], None]:
        """Call `subscriber` after each change, until the returned function is called."""

        def unsubscribe() -> None:
            self._subscribers = tuple(s for s in self._subscribers if s is not subscriber)

        self._subscribers = (*self._subscribers, subscriber)
        return unsubscribe

    def changed(self) -> None:
        for subscriber in self._subscribers:
            subscriber()

    def close(self) -> None:
        if not self.done:
            self.done = True
            self.changed()

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until a change, made on any thread, makes the condition true."""
        while True:
            change: Future[None] = Future()
            unsubscribe = self.subscribe(partial(_fire, change))
            try:
                if condition():
                    return
                await asyncio.wrap_future(change)
            finally:
                unsubscribe()


def _fire(change: "Future[None]") -> None:
    if not change.done():
        with suppress(InvalidStateError):  # another thread was first
            change.set_result(None)
