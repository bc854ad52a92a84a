"""The pluggy manager, which finds and checks the hooks of a set of plugins."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import Any, cast

import pluggy

from signoff.errors import did_you_mean
from signoff.plugins.hooks import NAMES, PREFIX, Hooks


class Manager(pluggy.PluginManager):
    """A pluggy manager that takes a hook by its name, so that authors need no decorator.

    signoff calls each plugin's hook itself: each has settings of its own, and an error must name
    the plugin at fault.
    """

    def __init__(self) -> None:
        super().__init__("signoff")
        self.add_hookspecs(Hooks)

    def implementations(self, plugin: object, hook: str) -> list[pluggy.HookImpl]:
        """One plugin's functions for a hook, which is named without its prefix."""
        caller: pluggy.HookCaller = getattr(self.hook, PREFIX + hook)
        return [each for each in reversed(caller.get_hookimpls()) if each.plugin is plugin]

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        function = getattr(plugin, name)
        marked = super().parse_hookimpl_opts(plugin, name)
        if not (marked or name in NAMES or (inspect.isroutine(function) and _is_nearly(name))):
            return None
        hook = (marked and marked.get("specname")) or name
        if hook not in NAMES:
            raise TypeError(f"`{hook}` is not a hook{did_you_mean(hook, NAMES)}")
        if marked and (marked.get("wrapper") or marked.get("hookwrapper")):
            raise TypeError(f"`{name}` must be a plain function, not a wrapper")
        _check_kind_of_function(function, hook)
        # Without tryfirst and trylast, since only the declared order counts.
        return cast(pluggy.HookimplOpts, {"specname": hook})


@cache
def _is_nearly(name: str) -> bool:
    """Whether it is meant for a hook. A misspelt one would leave a guard out in silence."""
    return name.startswith(PREFIX) or bool(
        name.startswith("s") and get_close_matches(name, NAMES, cutoff=0.9)
    )


def _check_kind_of_function(function: Callable[..., Any], hook: str) -> None:
    if not callable(function):
        raise TypeError(f"`{hook}` must be a function")
    is_async = inspect.iscoroutinefunction(function)
    yields = inspect.isasyncgenfunction(function) or inspect.isgeneratorfunction(function)
    if hook in ("signoff_lifespan", "signoff_conversation"):
        if is_async or yields:
            raise TypeError(
                f"`{hook}` must return an async context manager. Write it as an `async def` "
                "with one `yield`, under `@contextlib.asynccontextmanager`"
            )
    elif hook == "signoff_decided":
        inner = inspect.unwrap(function)
        if inspect.isasyncgenfunction(inner) or inspect.isgeneratorfunction(inner):
            raise TypeError(f"`{hook}` must not yield, or it would never run")
    elif is_async or inspect.isasyncgenfunction(function):
        raise TypeError(f"`{hook}` must be a plain function. Await things in `signoff_lifespan`")
