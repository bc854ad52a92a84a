"""Offering things to block handlers, in precedence order."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, get_args

from ag_ui.core import BaseEvent

from signoff.blocks.block import Block
from signoff.blocks.context import Context
from signoff.core.call import Call
from signoff.core.pause import Pause
from signoff.errors import PluginError
from signoff.plugin_calls import first_parameter_type, name_of, wrap_plugin_errors
from signoff.protocol.shapes import EVENT_MODELS
from signoff.values import Obj

Handler: TypeAlias = Callable[..., Block | None]
"""A ToolBlock class, or a function from a call, a pause or an event to a block or None."""


@dataclass(frozen=True)
class LoadedHandler:
    """A handler, with what it asks to be offered."""

    function: Callable[..., object]
    name: str
    accepts: tuple[type, ...]
    wants_context: bool

    @classmethod
    def of(cls, given: Any) -> "LoadedHandler":
        """The annotation of the first parameter says what the handler is offered."""
        function = getattr(given, "claim", given)
        parameters = list(inspect.signature(function).parameters)
        hint = first_parameter_type(function)
        accepts = get_args(hint) or (hint,)
        known = all(
            isinstance(t, type) and issubclass(t, Call | Pause | BaseEvent) for t in accepts
        )
        if not known or len(parameters) > 2 or inspect.iscoroutinefunction(function):
            raise TypeError(
                f"the handler {name_of(given)} must be a plain function whose first parameter is "
                "annotated as Call, Pause or an event class of ag_ui.core. "
                "A second one gets the Context"
            )
        return cls(function, name_of(given), accepts, wants_context=len(parameters) == 2)


class Handlers:
    def __init__(self, handlers: Iterable[LoadedHandler]) -> None:
        self._all = list(handlers)
        self._by_type: dict[type, list[LoadedHandler]] = {}

    def offer_event(self, event: Obj, context: Context) -> Block | None:
        model = EVENT_MODELS[event["type"]]
        return self.offer(model.model_validate(event), context) if self._for(model) else None

    def offer(self, item: object, context: Context) -> Block | None:
        """The block of the first handler to claim the item."""
        for handler in self._for(type(item)):
            with wrap_plugin_errors(f"the handler {handler.name}"):
                block = handler.function(*(item, context)[: 1 + handler.wants_context])
            if isinstance(block, Block):
                return block
            if block is not None:
                raise PluginError(f"the handler {handler.name} must return a Block or None")
        return None

    def _for(self, item_type: type) -> list[LoadedHandler]:
        if item_type not in self._by_type:
            self._by_type[item_type] = [h for h in self._all if issubclass(item_type, h.accepts)]
        return self._by_type[item_type]
