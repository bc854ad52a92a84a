"""Starting the plugins of one command or library call, and stopping them at its end."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from signoff.errors import SignoffError, UsageError
from signoff.matching.syntax import OPERATORS
from signoff.plugin_calls import wrap_plugin_errors
from signoff.plugins.finding import Found, built_in_module, find
from signoff.plugins.held_open import HeldOpen
from signoff.plugins.plugin import KINDS, Plugin
from signoff.plugins.registry import Plugins, built_in_plugins
from signoff.values import Json, parse


@dataclass(frozen=True)
class _Key:
    """A plugin with its settings. The order of their keys does not make them other settings."""

    found: Found
    sorted_settings: str
    settings: Json = field(compare=False)

    @classmethod
    def of(cls, found: Found, settings: Json) -> Self:
        return cls(found, json.dumps(settings or None, sort_keys=True), settings or None)


_without_a_lifespan: dict[_Key, Plugin] = {}
"""Those that have started. They need no stopping, so they serve the whole process."""


@dataclass(frozen=True)
class Declaration:
    """The plugins that a scenario asks for."""

    names: tuple[str, ...]
    settings: bytes
    """As JSON: each plugin's settings, by its name."""
    withheld: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a name and a kind of part, which that plugin does not contribute."""
    log: Path | None = None
    is_skipped: bool = False
    """A skipped scenario enters no lifespan, which may need the very thing that it lacks."""


class PluginLoader:
    """Loads plugins, and holds their lifespans open. Use it with `async with`."""

    def __init__(self) -> None:
        self._sets: dict[Declaration, Plugins] = {}
        self._started: dict[_Key, Plugin] = {}
        self._failed: dict[_Key, UsageError] = {}
        self._lifespans: list[tuple[Plugin, HeldOpen]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        failures = await self.close()
        if failures and error is None:
            raise failures[0]

    @property
    def is_open(self) -> bool:
        """Whether some lifespan has yet to be left."""
        return bool(self._lifespans)

    async def load(self, declaration: Declaration, timeout: float) -> Plugins:
        """Start and check the plugins. Scenarios that declare the same ones share the result."""
        if not (declaration.names or declaration.log):
            return built_in_plugins()
        if declaration not in self._sets:
            self._sets[declaration] = await self._load(declaration, timeout)
        return self._sets[declaration]

    async def close(self) -> list[SignoffError]:
        """Leave every lifespan, the last first. Gives the errors of those that raised."""
        failures = []
        while self._lifespans:
            plugin, lifespan = self._lifespans.pop()
            try:
                with wrap_plugin_errors(f"the lifespan of the plugin {plugin.name}"):
                    await lifespan.leave()
            except SignoffError as error:
                failures.append(error)
        return failures

    async def _load(self, declaration: Declaration, timeout: float) -> Plugins:
        settings = parse(declaration.settings)
        keys = [_Key.of(found, settings.get(found.name)) for found in map(find, declaration.names)]
        if declaration.log:  # last, so that it has no line for an answer that a plugin stops
            keys.append(_Key.of(built_in_module("decision_log"), {"path": str(declaration.log)}))
        chosen = [self._running(key) or Plugin(key.found, key.settings) for key in keys]
        count = len(declaration.names)
        by_name = dict(zip(declaration.names, chosen[:count], strict=True))
        withheld = {(by_name[name], kind) for name, kind in declaration.withheld}
        plugins = Plugins(chosen[:count], chosen[count:], withheld)
        for key, plugin in zip(keys, chosen, strict=True):
            if declaration.is_skipped and plugins.hooks(plugin, "lifespan"):
                withheld.update((plugin, kind) for kind in KINDS)
            elif not self._running(key):
                await self._start_once(key, plugin, plugins, timeout)
        return plugins

    def _running(self, key: _Key) -> Plugin | None:
        return self._started.get(key) or _without_a_lifespan.get(key)

    async def _start_once(
        self, key: _Key, plugin: Plugin, plugins: Plugins, timeout: float
    ) -> None:
        if key in self._failed:
            raise self._failed[key]
        try:
            await self._start(plugin, plugins, timeout)
        except UsageError as error:
            self._failed[key] = error
            raise
        (self._started if plugins.hooks(plugin, "lifespan") else _without_a_lifespan)[key] = plugin

    async def _start(self, plugin: Plugin, plugins: Plugins, timeout: float) -> None:
        plugin.read_settings(plugins.hooks(plugin, "settings"))
        for hook in plugins.hooks(plugin, "lifespan"):
            with plugin.loading("in signoff_lifespan, "):
                lifespan = HeldOpen(plugin.call(hook), timeout)
                plugin.resource = await lifespan.enter()
            plugin.lifespans.append(lifespan)
            self._lifespans.append((plugin, lifespan))
        for kind in KINDS:  # now, so that a fault stops the run before anything is sent
            plugin.collect(kind, plugins.hooks(plugin, kind))
        with plugin.loading("in signoff_matchers, "):
            # Otherwise a scenario's plugin could change what the --policy file refuses.
            reserved = (*OPERATORS, "capture", *built_in_plugins().operators)
            for name, _ in plugin.parts["matchers"]:
                if not isinstance(name, str) or name in reserved:
                    raise TypeError(f"an operator cannot be named `{name}`")
