"""A gate that waits, with the block that shows it."""

import threading
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace

from signoff.blocks.interactive import InteractiveBlock
from signoff.core.authorize import authorize, objection, refusal
from signoff.core.decision import CALLER, Decision
from signoff.core.gates import Gate
from signoff.core.rules import Rules
from signoff.errors import Place
from signoff.plugin_calls import name_of, wrap_plugin_errors

_deciding = threading.Lock()
asked_decider: ContextVar[tuple[str, InteractiveBlock] | None] = ContextVar("decider", default=None)
"""While a decider runs: its name, and the block that it was asked about."""


@dataclass(eq=False)
class OpenGate:
    """A gate that waits. It takes decisions from any thread, and keeps its block up to date."""

    gate: Gate
    block: InteractiveBlock
    rules: Rules

    def __post_init__(self) -> None:
        self.block.forward_decisions(self._decide_for_the_caller)
        self._show()

    def objection(self, decision: Decision) -> str | None:
        """Why this decision could not be honoured. None if it could."""
        with self._asking_the_dialect():
            why = objection(self.gate, decision, self.rules)
        return why or self._blocks_objection(decision)

    def decide(self, decision: Decision) -> bool:
        """False if it is decided already. Raises PolicyError if it cannot be honoured."""
        if self.gate.decision is None and (why := self._blocks_objection(decision)):
            raise refusal(self.gate, decision, why)
        with _deciding, self._asking_the_dialect():
            is_first = authorize(self.gate, decision, self.rules)
        if is_first:
            self._show()
        return is_first

    async def until_decided(self) -> None:
        await self.block.until(lambda: self.gate.decision)

    def refuse(self, noes: Sequence[Decision]) -> None:
        """Decide with the first of these noes that can be honoured."""
        self.decide(next((no for no in noes if not self.objection(no)), noes[0]))

    def leave_to_person(self, rule: Place | None, doubt: str | None = None) -> None:
        """This rule says `ask`, or with a `doubt`, cannot be evaluated."""
        self.gate.needs_decision, self.gate.asked_by = True, rule
        self.block.doubt = doubt and f"{rule}: {doubt}"
        self._show()

    def reopen(self) -> None:
        """Drop a decision that was never sent."""
        self.restore(None)

    def restore(self, decision: Decision | None) -> None:
        """Put back a decision that another process has sent. As history, it is not checked."""
        self.gate.decision = decision
        self._show()

    def _decide_for_the_caller(self, decision: Decision) -> bool:
        name, its_block = asked_decider.get() or (CALLER, self.block)
        # Otherwise a decider could go before the deciders and the `ask` rules that precede it.
        if its_block is not self.block:
            raise RuntimeError("a decider can decide only the block that it is asked about")
        return self.decide(replace(decision, by=name))

    def _blocks_objection(self, decision: Decision) -> str | None:
        with wrap_plugin_errors(name_of(self.block)):
            return self.block.objection(decision)

    def _asking_the_dialect(self) -> wrap_plugin_errors:
        """The core calls no other plugin code."""
        return wrap_plugin_errors(
            f"the dialect {name_of(self.gate.pause and self.gate.pause.dialect)}"
        )

    def _show(self) -> None:
        decision = self.gate.decision
        self.block.decision = decision.isolated() if decision else None
        self.block.needs_decision = self.gate.needs_decision
        self.block.changed()
