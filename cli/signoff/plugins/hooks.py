"""The hooks. A plugin is a module with functions of these names.

A function takes only the parameters that it wants. `settings` is an instance of the plugin's own
settings model, and `resource` is what its lifespan yielded.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Protocol

import pluggy

from signoff.blocks.context import Context
from signoff.blocks.handlers import Handler
from signoff.blocks.interactive import InteractiveBlock
from signoff.core.decision import Decision
from signoff.dialects.dialect import Dialect
from signoff.driver.deciders import Decider
from signoff.matching.operators import Operator, Test
from signoff.plugins.actions import Action
from signoff.plugins.parts import Renderer, Reporter
from signoff.transport.gateway import Gateway

if TYPE_CHECKING:
    import httpx

PREFIX = "signoff_"

_spec = pluggy.HookspecMarker("signoff")


class Hooks(Protocol):
    """Every hook, in the order of its first call."""

    @_spec
    def signoff_settings(self) -> type[object]:
        """A pydantic model for the plugin's settings."""

    @_spec
    def signoff_lifespan(self, settings: Any) -> AbstractAsyncContextManager[object]:
        """Entered once for a command or a library call, and left however that ends."""

    @_spec
    def signoff_handlers(self, settings: Any, resource: Any) -> Iterable[Handler]:
        """Block handlers and ToolBlock classes."""

    @_spec
    def signoff_actions(
        self, settings: Any, resource: Any
    ) -> Iterable[Action | Callable[..., object]]:
        """Tools that run here: `Action`s, and functions decorated with `@ui_action`."""

    @_spec
    def signoff_renderers(self, settings: Any, resource: Any) -> Iterable[Renderer[Any]]:
        """How to draw blocks, and how to ask a person about them."""

    @_spec
    def signoff_dialects(self, settings: Any, resource: Any) -> Iterable[Dialect]:
        """The ways in which servers pause and must be answered."""

    @_spec
    def signoff_gateways(self, settings: Any, resource: Any) -> Iterable[Gateway]:
        """Servers that stand in front of agents."""

    @_spec
    def signoff_deciders(self, settings: Any, resource: Any) -> Iterable[Decider]:
        """Policies in code, asked about each pause that no rule decides."""

    @_spec
    def signoff_matchers(self, settings: Any, resource: Any) -> Mapping[str, Test | Operator]:
        """Operators for rules and expectations, by name."""

    @_spec
    def signoff_reporters(self, settings: Any, resource: Any) -> Iterable[Reporter]:
        """Formats for `--report`."""

    @_spec
    def signoff_auth(self, settings: Any, resource: Any) -> "httpx.Auth | None":
        """Credentials for the agent's origin. The first plugin to give some wins."""

    @_spec
    def signoff_conversation(
        self, context: Context, settings: Any, resource: Any
    ) -> AbstractAsyncContextManager[object]:
        """Entered around each conversation. An AssertionError on leaving fails the scenario."""

    @_spec
    def signoff_decided(
        self,
        block: InteractiveBlock,
        decision: Decision,
        context: Context,
        settings: Any,
        resource: Any,
    ) -> Awaitable[None] | None:
        """Hears each decision before it is sent. If it raises, nothing is sent."""


NAMES = [name for name in vars(Hooks) if name.startswith(PREFIX)]
