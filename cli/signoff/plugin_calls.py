"""Calling code that plugins supply, without letting it stall or crash the host."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from itertools import takewhile
from traceback import walk_tb
from typing import Annotated, Any, TypeGuard, get_args, get_origin

from signoff.errors import InternalError, PluginError, SignoffError, UsageError, describe


class TookTooLong(TimeoutError):
    """Plugin code ran out of the time that signoff gave it."""


def name_of(code: object) -> str:
    name = str(getattr(code, "__qualname__", None) or type(code).__name__)
    return name.rpartition("<locals>.")[2]


def first_parameter_type(function: Callable[..., Any]) -> Any:
    """Its annotation, by which a handler or a decider says what it is to be offered."""
    first = next(iter(inspect.signature(function, eval_str=True).parameters.values()), None)
    if first is None or first.annotation is first.empty:
        return None
    is_annotated = get_origin(first.annotation) is Annotated
    return get_args(first.annotation)[0] if is_annotated else first.annotation


def is_a_fault(error: BaseException | None) -> TypeGuard[BaseException]:
    """Whether plugin code failed. `exit()` and `pytest.fail()` do not raise an Exception."""
    return not isinstance(error, asyncio.CancelledError | KeyboardInterrupt | GeneratorExit | None)


class wrap_plugin_errors:
    """A context manager that reports what is raised inside it as this plugin code's fault."""

    def __init__(self, culprit: str) -> None:
        self._culprit = culprit

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # A UsageError says that nothing was sent, which is no longer so.
        passes = isinstance(error, SignoffError) and not isinstance(error, UsageError)
        if is_a_fault(error) and not passes:
            if not _involves_a_plugin(error):
                raise InternalError(error) from error
            raise PluginError(f"{self._culprit} raised {describe(error)}") from error


def _involves_a_plugin(error: BaseException) -> bool:
    """False if only our own code, and libraries that it called, were running."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    ours = list(takewhile(lambda name: name.startswith(("signoff.", "signoff_plugins.")), modules))
    if not any(name.startswith(("signoff_plugins.", "signoff.core.")) for name in ours):
        return True
    # The core calls a dialect's methods, and only the built-in dialects are ours.
    return len(ours) < len(modules) and ours[-1] == "signoff.core.authorize"


async def run_bounded(function: Callable[[], Any], seconds: float) -> Any:
    """Run a sync or async function. A sync one gets a thread, so other scenarios go on."""
    try:
        async with asyncio.timeout(seconds) as limit:
            is_async = inspect.iscoroutinefunction(function)
            result = function() if is_async else await _in_thread(function)
            return await result if inspect.isawaitable(result) else result
    except TimeoutError:
        if limit.expired():
            raise TookTooLong(f"no result within {seconds:g} s") from None
        raise
    except SystemExit as stop:
        raise RuntimeError(f"it called exit({stop.code})") from None
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("something that it waited for was cancelled") from None
    except BaseException as error:
        if isinstance(error, Exception) or not is_a_fault(error):
            raise
        raise RuntimeError(describe(error)) from error


async def _in_thread(function: Callable[[], Any]) -> Any:
    # Not an executor's thread: those are joined at exit, so one that hangs would hang signoff.
    future: Future[Any] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                can_be_awaited = isinstance(error, Exception) and type(error) is not StopIteration
                future.set_exception(error if can_be_awaited else RuntimeError(describe(error)))

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return await asyncio.wrap_future(future)
