"""Who decides a gate: rules, then deciders, then `--auto`, then a person."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from signoff.blocks.interactive import InteractiveBlock
from signoff.core.call import Call
from signoff.core.decision import PERSON, PERSON_ALWAYS, Decision
from signoff.core.rule import Doubt, Rule
from signoff.core.rules import Rules
from signoff.driver.open_gate import OpenGate
from signoff.errors import PluginError, PolicyError
from signoff.plugin_calls import first_parameter_type, name_of, run_bounded, wrap_plugin_errors
from signoff.values import same

Objection: TypeAlias = Callable[[Decision], str | None]
Person: TypeAlias = Callable[[InteractiveBlock, Objection], Awaitable[Decision]]
"""Asks about a block until the answer meets no objection."""


@dataclass(frozen=True)
class _Always:
    """A person's yes to later calls like this one."""

    call: Call
    may_vary: Sequence[str]

    def covers(self, call: Call) -> bool:
        fixed = [
            {name: value for name, value in (each.args or {}).items() if name not in self.may_vary}
            for each in (self.call, call)
        ]
        return call.name == self.call.name and same(*fixed)


@dataclass(eq=False)
class Policy:
    """One conversation's deciders. They only propose: the core has the last word."""

    rules: Rules
    deciders: Sequence[tuple[str, Callable[..., Any]]] = ()
    auto: Literal["approve", "reject"] | None = None
    person: Person | None = None
    timeout: float = 300
    warnings: list[str] = field(default_factory=list)
    _always: list[_Always] = field(default_factory=list)

    async def decide(self, batch: list[OpenGate]) -> None:
        """Decide what can be decided. Rules go first, so nobody is asked about a doomed batch."""
        undecided = [each for each in batch if each.gate.decision is None]
        unmatched = [each for each in undecided if not self._follow_rule(each)]
        for each in unmatched:
            if each.gate.needs_decision:
                decision = await self._ask_deciders(each.block) or self._auto(each)
                if decision:
                    self._submit(each, decision)  # too late, if the caller has answered meanwhile
        for each in undecided:
            if self.person and each.gate.needs_decision and each.gate.decision is None:
                await self._ask_person(self.person, each)

    def _follow_rule(self, open_gate: OpenGate) -> bool:
        """False if no rule matches."""
        try:
            rule = self.rules.rule_for(open_gate.gate)
        except Doubt as doubt:
            self._leave_to_person(open_gate, doubt)
            return True
        if rule is None:
            return False
        self.rules.uses[rule] += 1
        if rule.do == "ask":
            open_gate.leave_to_person(rule.place)
        else:
            self._submit(open_gate, rule.decision(open_gate.gate), rule)
        return True

    def _submit(self, open_gate: OpenGate, decision: Decision, rule: Rule | None = None) -> None:
        """Where the `--policy` file would stop a yes, its own rule applies instead."""
        gate = open_gate.gate
        try:
            overruling = self.rules.overruling(gate, decision)
        except Doubt as doubt:
            self._leave_to_person(open_gate, doubt)
            return
        if overruling:
            self.rules.uses[overruling] += 1
            if overruling.do == "ask":
                open_gate.leave_to_person(overruling.place)
                return
            self.warnings.append(
                f"{decision.by} would allow {gate.label}, but {overruling.place} refuses it"
            )
            rule, decision = overruling, overruling.decision(gate)
        try:
            open_gate.decide(decision)
        except PolicyError as error:
            error.place = rule.place if rule else None
            raise

    def _leave_to_person(self, open_gate: OpenGate, doubt: Doubt) -> None:
        if self.person is None:
            raise doubt
        open_gate.leave_to_person(doubt.place, doubt.message)

    async def _ask_deciders(self, block: InteractiveBlock) -> Decision | None:
        for plugin, decider in self.deciders:
            name = f"{plugin}:{name_of(decider)}"
            with wrap_plugin_errors(f"the decider {name}"):
                wanted = first_parameter_type(decider)
                if wanted not in (None, Any) and not isinstance(block, wanted):
                    continue
                decision = await run_bounded(partial(decider, block), self.timeout)
            if not isinstance(decision, Decision | None):
                raise PluginError(f"the decider {name} must return a Decision, or None to pass")
            if decision:
                return replace(decision, by=name)
        return None

    def _auto(self, open_gate: OpenGate) -> Decision | None:
        if self.auto is None or open_gate.gate.is_question:
            return None
        return Decision("approved" if self.auto == "approve" else "rejected", by="--auto")

    async def _ask_person(self, person: Person, open_gate: OpenGate) -> None:
        def objection(decision: Decision) -> str | None:
            return open_gate.objection(replace(decision, by=PERSON))

        call, always = open_gate.gate.call, Decision("approved", by=PERSON_ALWAYS)
        is_covered = call is not None and any(each.covers(call) for each in self._always)
        if is_covered and not (open_gate.block.doubt or objection(always)):
            self._submit(open_gate, always)
            return
        decision = replace(await person(open_gate.block, objection), by=PERSON)
        self._submit(open_gate, decision)
        if call and decision.always and decision.status == "approved" and not decision.says_more:
            self._always.append(_Always(call, decision.may_vary))
