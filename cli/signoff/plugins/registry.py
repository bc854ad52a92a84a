"""The plugins of a scenario in precedence order, and what they contribute."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Any, cast

import httpx
import pluggy
from pydantic import TypeAdapter, ValidationError

from signoff.blocks.handlers import Handlers, LoadedHandler
from signoff.dialects.dialect import Dialect
from signoff.driver.deciders import LoadedDecider
from signoff.errors import UsageError, describe, did_you_mean
from signoff.plugins import hooks
from signoff.plugins.actions import action_of
from signoff.plugins.finding import Found, built_in, find
from signoff.plugins.parts import Renderer, Reporter
from signoff.schemas import explain
from signoff.transport.gateway import Gateway
from signoff.ui_actions import UIAction
from signoff.values import Json, dump, parse


def _instance_of(expected: type) -> Callable[[Any], Any]:
    def check(part: Any) -> Any:
        if not isinstance(part, expected):
            raise TypeError(f"expected an instance of {expected.__name__}, got {part!r}")
        return part

    return check


_PARTS: dict[str, Callable[[Any], Any]] = {
    "handlers": LoadedHandler.of,
    "actions": action_of,
    "renderers": _instance_of(Renderer),
    "dialects": _instance_of(Dialect),
    "gateways": _instance_of(Gateway),
    "deciders": LoadedDecider.of,
    "reporters": _instance_of(Reporter),
    "auth": _instance_of(httpx.Auth),
}
KINDS = tuple(_PARTS)


class _Manager(pluggy.PluginManager):
    """Takes a hook by its name, so that authors need no decorator."""

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        marked = super().parse_hookimpl_opts(plugin, name)
        function = getattr(plugin, name)
        looks_like_one = name.startswith(hooks.PREFIX) or (
            name.startswith("s") and get_close_matches(name, hooks.NAMES, cutoff=0.9)
        )
        if not (marked or (looks_like_one and inspect.isroutine(function))):
            return None
        hook = (marked and marked.get("specname")) or name
        if hook not in hooks.NAMES:
            raise TypeError(f"`{hook}` is not a hook{did_you_mean(hook, hooks.NAMES)}")
        wraps = marked and (marked.get("wrapper") or marked.get("hookwrapper"))
        if wraps or inspect.iscoroutinefunction(function):
            raise TypeError(f"`{name}` must be a plain function that returns a list")
        return cast(pluggy.HookimplOpts, {"specname": hook})  # without tryfirst and trylast


class Plugin:
    """Has a pluggy manager to itself, which keeps it from reordering or wrapping the others."""

    def __init__(self, found: Found, settings: Json = None) -> None:
        self.name, self.origin = found.name, found.origin
        self._parts: dict[str, list[Any]] = {}
        self._manager = _Manager("signoff")
        self._manager.add_hookspecs(hooks)
        try:
            self._manager.register(found.module, found.name)
            if not self._manager.get_hookcallers(found.module):
                raise TypeError(f"it defines none of the hooks {', '.join(hooks.NAMES)}")
            self._settings = self._read_settings(settings)
        except Exception as error:
            raise self._fault(error) from error

    def parts(self, kind: str) -> list[Any]:
        if kind not in self._parts:
            try:
                given = getattr(self._manager.hook, hooks.PREFIX + kind)(settings=self._settings)
                listed = given if kind == "auth" else [part for each in given for part in each]
                parts = self._parts[kind] = list(map(_PARTS[kind], listed))
                if kind in ("actions", "dialects", "gateways", "reporters"):
                    _refuse_repeats([part.name for part in parts], kind)
            except (Exception, SystemExit) as error:
                raise self._fault(error, f"in {hooks.PREFIX}{kind}, ") from error
        return self._parts[kind]

    def without(self, kinds: Sequence[str]) -> "Plugin":
        """The same plugin, contributing no parts of these kinds."""
        if not kinds:
            return self
        rest = copy.copy(self)
        rest._parts = self._parts | {kind: [] for kind in kinds}
        return rest

    def _read_settings(self, given: Json) -> Any:
        for model in self._manager.hook.signoff_settings():
            try:
                return TypeAdapter(model).validate_python(given or {}, extra="forbid")
            except ValidationError as error:
                raise TypeError(f"its settings are invalid: {explain(error)}") from None
        if given is not None:
            raise TypeError("it takes no settings")
        return None

    def _fault(self, error: BaseException, where: str = "") -> UsageError:
        plain = isinstance(error, TypeError | pluggy.PluginValidationError)
        cause = " ".join(str(error).split()) if plain else describe(error)
        return UsageError(f"the plugin {self.name} ({self.origin}) cannot be used: {where}{cause}")


class Plugins:
    """Declared plugins in the order declared, then the built-in ones. The first always wins."""

    def __init__(self, declared: Sequence[Plugin]) -> None:
        self.declared = list(declared)
        self.ordered = [*declared, *_built_in()]

    def _all(self, kind: str) -> list[Any]:
        return [part for plugin in self.ordered for part in plugin.parts(kind)]

    def _by_name(self, kind: str) -> dict[str, Any]:
        winners: dict[str, Any] = {}
        for part in self._all(kind):
            winners.setdefault(part.name, part)
        return winners

    @cached_property
    def handlers(self) -> Handlers:
        return Handlers(self._all("handlers"))

    @cached_property
    def actions(self) -> dict[str, UIAction]:
        return self._by_name("actions")

    @cached_property
    def dialects(self) -> list[Dialect]:
        return list(self._by_name("dialects").values())

    @cached_property
    def gateways(self) -> list[Gateway]:
        return list(self._by_name("gateways").values())

    @cached_property
    def renderers(self) -> list[Renderer[Any]]:
        return self._all("renderers")

    @cached_property
    def reporters(self) -> dict[str, Reporter]:
        return self._by_name("reporters")

    @cached_property
    def deciders(self) -> list[LoadedDecider]:
        return [
            replace(decider, name=f"{plugin.name}:{decider.name}")
            for plugin in self.declared
            for decider in plugin.parts("deciders")
        ]

    @cached_property
    def auth(self) -> httpx.Auth | None:
        return next(iter(self._all("auth")), None)


def load_plugins(
    names: Sequence[str],
    settings: Mapping[str, Json],
    withheld: frozenset[tuple[str, str]] = frozenset(),
) -> Plugins:
    """Load and check plugins. Scenarios that declare the same ones share the result.

    `withheld` has pairs of a name and a kind of part, which that plugin does not contribute.
    """
    return _load(tuple(dict.fromkeys(names)), dump(settings), withheld)


@cache
def _load(
    names: tuple[str, ...], settings_json: bytes, withheld: frozenset[tuple[str, str]]
) -> Plugins:
    settings = parse(settings_json)
    plugins = []
    for name in names:
        found = find(name)
        plugin = _plugin(found, dump(settings.get(found.name)))
        plugins.append(plugin.without([kind for kind in KINDS if (name, kind) in withheld]))
    return Plugins(plugins)


@cache
def _plugin(found: Found, settings_json: bytes) -> Plugin:
    plugin = Plugin(found, parse(settings_json))
    for kind in KINDS:  # now, so that a fault stops the run before anything is sent
        plugin.parts(kind)
    return plugin


@cache
def _built_in() -> list[Plugin]:
    return [Plugin(found) for found in built_in()]


def _refuse_repeats(names: list[str], kind: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise TypeError(f"two {kind} are named {name}")
