"""Asking the plugins' deciders about a block."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from signoff.blocks.context import Context, takes_context
from signoff.blocks.interactive import InteractiveBlock
from signoff.core.decision import CALLER, Decision
from signoff.driver.open_gate import asked_decider
from signoff.errors import PluginError
from signoff.plugin_calls import (
    TookTooLong,
    first_parameter_type,
    name_of,
    run_bounded,
    wrap_plugin_errors,
)

Decider: TypeAlias = Callable[..., Decision | Awaitable[Decision | None] | None]
"""A function from a block, and optionally the Context, to a Decision or to None to pass."""


@dataclass(frozen=True)
class LoadedDecider:
    """A decider, with what it asks to be given."""

    function: Decider
    name: str
    accepts: Any
    """The class of the blocks that it is asked about, or a union of them."""
    wants_context: bool

    @classmethod
    def of(cls, function: Decider) -> "LoadedDecider":
        if not callable(function):
            raise TypeError(f"expected a function, got {function!r}")
        wanted = first_parameter_type(function)
        accepts = InteractiveBlock if wanted in (None, Any) else wanted
        return cls(function, name_of(function), accepts, takes_context(function))

    async def ask(self, block: InteractiveBlock, context: Context, seconds: float) -> object:
        """What it returns, or None for a block of a class that it is not asked about."""
        if not isinstance(block, self.accepts):
            return None
        arguments = (block, context) if self.wants_context else (block,)
        block.waiting_for = self.name
        block.changed()
        inside = asked_decider.set((self.name, block))
        try:
            return await run_bounded(partial(self.function, *arguments), seconds)
        finally:
            asked_decider.reset(inside)
            block.waiting_for = None
            block.changed()


@dataclass(frozen=True)
class Deciders:
    """A conversation's deciders, in precedence order."""

    ordered: Sequence[LoadedDecider]
    context: Context
    timeout: float
    """The seconds that all of them together have for one block."""

    async def ask(self, block: InteractiveBlock) -> Decision | None:
        """The decision of the first one that does not pass."""
        deadline = time.monotonic() + self.timeout
        for decider in self.ordered:
            with wrap_plugin_errors(f"the decider {decider.name}"):
                try:
                    decision = await decider.ask(block, self.context, deadline - time.monotonic())
                except TookTooLong:
                    raise PluginError(
                        f"the decider {decider.name} did not decide {block.label} within "
                        f"{self.timeout:g} s. To wait longer, set `decision_timeout`"
                    ) from None
            if isinstance(decision, Decision):
                # Its own name comes first, so that no decider can pass for a person.
                who = "" if decision.by == CALLER else f" ({decision.by})"
                return replace(decision, by=decider.name + who)
            if decision is not None:
                raise PluginError(
                    f"the decider {decider.name} must return a Decision, or None to pass"
                )
        return None
