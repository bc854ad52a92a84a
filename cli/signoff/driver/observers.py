"""Telling the plugins' `signoff_decided` hooks of each decision, before it is sent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from signoff.blocks.context import Context
from signoff.core.decision import UNPROMPTED, Decision
from signoff.core.gates import Gate
from signoff.driver.open_gate import OpenGate
from signoff.plugin_calls import run_bounded, wrap_plugin_errors


@dataclass(frozen=True, eq=False)
class Observer:
    """A plugin's `signoff_decided`."""

    plugin: str
    hook: Callable[..., object]


@dataclass
class Observers:
    """A conversation's observers, and what each has heard."""

    ordered: Sequence[Observer]
    context: Context
    timeout: float
    check_plugins: Callable[[], None] = lambda: None
    """Raises if a plugin has failed in the background."""
    _heard: dict[tuple[Observer, Gate], Decision] = field(default_factory=dict)

    async def tell(self, batch: Sequence[OpenGate]) -> None:
        """Raises PluginError if one of them does, and then the batch must not be sent."""
        self.check_plugins()
        for observer in self.ordered:
            for each in batch:
                await self._tell_once(observer, each)

    async def _tell_once(self, observer: Observer, open_gate: OpenGate) -> None:
        gate, decision = open_gate.gate, open_gate.gate.decision
        if decision is None or decision.by == UNPROMPTED:
            return
        if self._heard.get((observer, gate)) == decision:  # a retry brings the batch again
            return
        hook = partial(
            observer.hook, block=open_gate.block, decision=decision.isolated(), context=self.context
        )
        with wrap_plugin_errors(f"nothing was sent, since signoff_decided of {observer.plugin}"):
            await run_bounded(hook, self.timeout)
        self._heard[observer, gate] = decision
