"""The hooks. A plugin is a module with functions of these names.

Each is called once, before anything is sent, and returns a list. The host runs what they return
in the declared order, which pluggy's own call order could not guarantee.
"""

from collections.abc import Callable, Iterable
from typing import Any

import pluggy

PREFIX = "signoff_"

_spec = pluggy.HookspecMarker("signoff")


@_spec
def signoff_settings() -> Any:
    """A pydantic model. The other hooks get an instance of it as `settings`."""


@_spec
def signoff_handlers(settings: Any) -> Iterable[Callable[..., Any]] | None:
    """Block handlers and ToolBlock classes."""


@_spec
def signoff_actions(settings: Any) -> Iterable[Any] | None:
    """Functions decorated with `@ui_action`."""


@_spec
def signoff_renderers(settings: Any) -> Iterable[Any] | None:
    """Renderer instances."""


@_spec
def signoff_dialects(settings: Any) -> Iterable[Any] | None:
    """Dialect instances."""


@_spec
def signoff_gateways(settings: Any) -> Iterable[Any] | None:
    """Gateway instances."""


@_spec
def signoff_deciders(settings: Any) -> Iterable[Callable[..., Any]] | None:
    """Functions from an interactive block to a Decision, or to None to pass."""


@_spec
def signoff_reporters(settings: Any) -> Iterable[Any] | None:
    """Reporter instances."""


@_spec
def signoff_auth(settings: Any) -> Any:
    """An httpx.Auth for the agent's origin. The first plugin to give one wins."""


NAMES = [name for name in list(globals()) if name.startswith(PREFIX)]
