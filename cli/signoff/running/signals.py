"""Turning Ctrl-C and the other stop signals into an orderly cancellation."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from signoff.errors import InterruptionError

_T = TypeVar("_T")

STOP_SIGNALS = tuple(
    each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")
)
"""The signals that ask a process to end. Only POSIX has SIGHUP, and only Windows has SIGBREAK.

Unhandled, they end it at once, with the terminal as it happens to be.
"""


async def unless_interrupted(work: Coroutine[Any, Any, _T]) -> _T:
    """Run the work and give its result. Raises InterruptionError if a signal cancelled it."""
    results: list[_T] = []

    async def keep_result() -> None:
        results.append(await work)

    if not await until_interrupted(keep_result(), *STOP_SIGNALS):
        raise InterruptionError("interrupted")
    return results[0]


async def until_interrupted(work: Coroutine[Any, Any, object], *more: signal.Signals) -> bool:
    """Run the work; False if a signal cancelled it. A second signal does not wait for clean-up."""
    loop, task = asyncio.get_running_loop(), asyncio.create_task(work)
    signalled = False

    def stop(*_: object) -> None:
        nonlocal signalled
        if signalled:
            raise KeyboardInterrupt
        signalled = True
        loop.call_soon_threadsafe(task.cancel)

    # A signal that was ignored on purpose, as by nohup, stays ignored. One that an outer call
    # handles is left to it, so that it stops all of that work and not only this part.
    unhandled = [number for number in more if signal.getsignal(number) is signal.SIG_DFL]
    old_handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, *unhandled)}
    try:
        await task
    except asyncio.CancelledError:
        if not signalled:
            raise
        return False
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
    return True
