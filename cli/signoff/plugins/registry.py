"""The plugins of a scenario in precedence order, and what they contribute."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import pluggy

from signoff.blocks.handlers import Handlers
from signoff.dialects.dialect import Dialect
from signoff.driver.deciders import LoadedDecider
from signoff.driver.observers import Observer
from signoff.matching.operators import Operators
from signoff.plugins.finding import built_in
from signoff.plugins.held_open import HeldOpen
from signoff.plugins.hooks import NAMES
from signoff.plugins.manager import Manager
from signoff.plugins.parts import Renderer, Reporter
from signoff.plugins.plugin import Plugin
from signoff.transport.gateway import Gateway
from signoff.ui_actions import UIAction

if TYPE_CHECKING:
    import httpx


class Plugins:
    """A set of plugins: the declared ones in order, then the built-in ones. The first wins."""

    def __init__(
        self,
        declared: Sequence[Plugin],
        last: Sequence[Plugin] = (),
        withheld: Collection[tuple[Plugin, str]] = (),
    ) -> None:
        """`withheld` has pairs of a plugin and a kind of part, which it does not contribute."""
        self.declared = list(declared)
        self.ordered = [*declared, *_built_in(), *last]
        self.withheld = withheld
        self._manager = Manager()
        for plugin in reversed(self.ordered):  # pluggy puts the last to be registered first
            with plugin.loading():
                self._manager.register(plugin.module, f"{plugin.name} ({plugin.origin})")
                if plugin in declared and not self._manager.get_hookcallers(plugin.module):
                    raise TypeError(f"it defines none of the hooks {', '.join(NAMES)}")

    def hooks(self, plugin: Plugin, name: str) -> list[pluggy.HookImpl]:
        """A plugin's functions for the hook `signoff_NAME`."""
        return self._manager.implementations(plugin.module, name)

    def parts(self, plugin: Plugin, kind: str) -> list[Any]:
        """What one plugin contributes of a kind."""
        if (plugin, kind) in self.withheld:
            return []
        return plugin.collect(kind, self.hooks(plugin, kind))

    @cached_property
    def has_lifespans(self) -> bool:
        return any(self.hooks(plugin, "lifespan") for plugin in self.declared)

    @property
    def lifespans(self) -> list[tuple[str, HeldOpen]]:
        """Those that were entered, each with the name of its plugin."""
        return [(plugin.name, each) for plugin in self.declared for each in plugin.lifespans]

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
            for decider in self.parts(plugin, "deciders")
        ]

    @cached_property
    def operators(self) -> Operators:
        return dict(self._by_name("matchers").values())

    @cached_property
    def contested_operators(self) -> set[str]:
        """The names that more than one plugin gives an operator."""
        counts = Counter(part.name for part in self._all("matchers"))
        return {name for name, count in counts.items() if count > 1}

    @cached_property
    def auth(self) -> "httpx.Auth | None":
        return next(iter(self._all("auth")), None)

    @cached_property
    def observers(self) -> list[Observer]:
        return [Observer(name, hook) for name, hook in self._ready_to_call("decided")]

    @cached_property
    def conversation_hooks(self) -> list[tuple[str, Callable[..., Any]]]:
        """Each with the name of its plugin."""
        return self._ready_to_call("conversation")

    def _all(self, kind: str) -> list[Any]:
        return [part for plugin in self.ordered for part in self.parts(plugin, kind)]

    def _by_name(self, kind: str) -> dict[str, Any]:
        winners: dict[str, Any] = {}
        for part in self._all(kind):
            winners.setdefault(part.name, part)
        return winners

    def _ready_to_call(self, name: str) -> list[tuple[str, Callable[..., Any]]]:
        return [
            (plugin.name, partial(plugin.call, hook))
            for plugin in self.ordered
            for hook in self.hooks(plugin, name)
        ]


@cache
def built_in_plugins() -> Plugins:
    """The set of a scenario that declares none."""
    return Plugins(())


@cache
def _built_in() -> list[Plugin]:
    return [Plugin(found) for found in built_in()]
