"""Entering a plugin's async context manager now, and leaving it later."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from signoff.errors import describe
from signoff.plugin_calls import TookTooLong, run_bounded

_SECONDS_TO_CLEAN_UP = 10


class HeldOpen:
    """A context manager that a task of its own keeps open.

    Many libraries must be left in the task that entered them, and cancel that task if they fail.
    It is always left as if nothing had gone wrong, so that its clean-up runs without a `finally`
    and it cannot swallow an error.
    """

    def __init__(self, manager: object, timeout: float) -> None:
        """`timeout` bounds entering it, and leaving it unless that is too short to clean up."""
        if not isinstance(manager, AbstractAsyncContextManager):
            raise TypeError(f"expected an async context manager, got {manager!r}")
        self._timeout = timeout
        self._entered: asyncio.Future[object] = asyncio.Future()
        self._leaving = asyncio.Event()
        self._task = asyncio.create_task(self._hold(manager))

    async def enter(self, may_be_queued: Callable[[], bool] = lambda: False) -> object:
        """Wait until it is entered, and give what it yielded.

        The time limit starts anew for as long as it may be waiting for its turn at a lock.
        """
        try:
            while True:
                try:
                    return await run_bounded(self._until_entered, self._timeout)
                except TookTooLong:
                    if not may_be_queued():
                        raise
        except BaseException:
            self._task.cancel()
            await asyncio.wait([self._task], timeout=_SECONDS_TO_CLEAN_UP)
            raise

    @property
    def has_ended(self) -> bool:
        """It ends before it is left if a task that it started fails."""
        return self._task.done()

    async def leave(self) -> None:
        """Raises what the plugin raised since it was entered."""
        self._leaving.set()
        await run_bounded(self._until_left, max(self._timeout, _SECONDS_TO_CLEAN_UP))

    async def _hold(self, manager: AbstractAsyncContextManager[object]) -> None:
        try:
            async with manager as value:
                self._entered.set_result(value)
                await self._leaving.wait()
        except SystemExit as stop:  # it would end the event loop
            raise RuntimeError(describe(stop)) from None
        except BaseExceptionGroup as group:
            raise _first_in(group) from group

    async def _until_entered(self) -> object:
        either: list[asyncio.Future[Any]] = [self._entered, self._task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self._entered.done():
            await self._task
        return self._entered.result()

    async def _until_left(self) -> None:
        try:
            await asyncio.shield(self._task)
        except asyncio.CancelledError:
            # A Ctrl-C that happens to come now must not cut the clean-up short.
            await asyncio.wait([self._task], timeout=_SECONDS_TO_CLEAN_UP)
            self._task.cancel()
            raise


def _first_in(error: BaseException) -> BaseException:
    """A task group wraps its error in words that say nothing."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
