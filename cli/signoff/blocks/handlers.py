"""Offering things to block handlers, in precedence order."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar, get_args

from pydantic import BaseModel

from signoff.blocks.block import Block
from signoff.blocks.context import Context
from signoff.core.call import Call
from signoff.core.pause import Pause
from signoff.errors import PluginError, did_you_mean
from signoff.plugin_calls import first_parameter_type, name_of, wrap_plugin_errors
from signoff.protocol.shapes import EVENT_MODELS
from signoff.values import Obj

Handler: TypeAlias = Callable[..., Block | None]
"""A ToolBlock class, or a function from a call, a pause or an event to a block or None."""

_Handler = TypeVar("_Handler", bound=Handler)


def handles(*event_types: str) -> Callable[[_Handler], _Handler]:
    """Offer a handler the events of these types as dictionaries, which costs less than models."""
    for name in event_types:
        if name not in EVENT_MODELS:
            raise TypeError(f"`{name}` is no type of event{did_you_mean(name, EVENT_MODELS)}")

    def decorate(function: _Handler) -> _Handler:
        function.__dict__["event_types"] = event_types
        return function

    return decorate


@dataclass(frozen=True)
class LoadedHandler:
    """A handler, with what it asks to be offered."""

    function: Callable[..., object]
    name: str
    accepts: frozenset[type | str]
    """Call, Pause, and types of event."""
    wants_model: bool
    wants_context: bool

    @classmethod
    def of(cls, given: Any) -> "LoadedHandler":
        """`@handles`, or else the annotation of the first parameter, says what it is offered."""
        function = getattr(given, "claim", given)
        count = len(inspect.signature(function).parameters)
        event_types = getattr(function, "event_types", ())
        accepts = event_types or _accepted_by(first_parameter_type(function))
        if not accepts or count not in (1, 2) or inspect.iscoroutinefunction(function):
            raise TypeError(
                f"the handler {name_of(given)} must be a plain function whose first parameter is "
                "annotated as Call, Pause or an event class of ag_ui.core. "
                "A second one gets the Context"
            )
        return cls(function, name_of(given), frozenset(accepts), not event_types, count == 2)

    def offer(self, item: object, context: Context) -> Block | None:
        with wrap_plugin_errors(f"the handler {self.name}"):
            block = self.function(item, context) if self.wants_context else self.function(item)
        if block is None or isinstance(block, Block):
            return block
        raise PluginError(f"the handler {self.name} must return a Block or None")


class Handlers:
    """A conversation's handlers. Each method gives the block of the first to claim the item."""

    def __init__(self, handlers: Iterable[LoadedHandler]) -> None:
        self._by_kind: dict[type | str, list[LoadedHandler]] = {}
        for handler in handlers:
            for kind in handler.accepts:
                self._by_kind.setdefault(kind, []).append(handler)

    def offer(self, item: Call | Pause, context: Context) -> Block | None:
        for handler in self._by_kind.get(Call if isinstance(item, Call) else Pause, ()):
            if (block := handler.offer(item, context)) is not None:
                return block
        return None

    def offer_event(self, event: Obj, context: Context) -> Block | None:
        model = None
        for handler in self._by_kind.get(event["type"], ()):
            if handler.wants_model and model is None:
                model = _event_classes()[event["type"]].model_validate(event)
            block = handler.offer(model if handler.wants_model else event, context)
            if block is not None:
                return block
        return None


def _accepted_by(annotation: Any) -> list[type | str]:
    """What a parameter with this annotation takes. Nothing if a part of it is unknown."""
    accepted: list[type | str] = []
    for wanted in get_args(annotation) or [annotation]:
        if wanted in (Call, Pause):
            accepted.append(wanted)
            continue
        if not (isinstance(wanted, type) and issubclass(wanted, BaseModel)):
            return []
        accepted += [name for name, each in _event_classes().items() if issubclass(each, wanted)]
    return accepted


@cache
def _event_classes() -> dict[str, type[BaseModel]]:
    from ag_ui import core  # here, since only plugins' handlers need its models

    return {event_type: getattr(core, name) for event_type, name in EVENT_MODELS.items()}
