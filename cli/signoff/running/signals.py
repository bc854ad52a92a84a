"""Ctrl-C and its relatives as an orderly cancellation."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from signoff.errors import InterruptionError

_T = TypeVar("_T")

STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
"""Left to themselves, these end the process at once, with the terminal as it happens to be."""


async def unless_interrupted(work: Coroutine[Any, Any, _T]) -> _T:
    """The work's result. If a signal comes, it cleans up, and InterruptionError is raised."""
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
    numbers = [signal.SIGINT, *(n for n in more if signal.getsignal(n) is signal.SIG_DFL)]
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        await task
    except asyncio.CancelledError:
        if not signalled:
            raise
        return False
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return True
