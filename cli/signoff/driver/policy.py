"""Who decides a gate: rules, then deciders, then `--auto`, then a person."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from signoff.blocks.interactive import InteractiveBlock
from signoff.core.call import Call
from signoff.core.decision import PERSON, PERSON_ALWAYS, Decision, Verdict
from signoff.core.rule import Doubt, Rule
from signoff.core.rules import Rules
from signoff.driver.deciders import Deciders
from signoff.driver.open_gate import OpenGate
from signoff.errors import PolicyError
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
    """A conversation's rules, deciders, `--auto` and person. The core checks what they say."""

    rules: Rules
    deciders: Deciders
    auto: Literal["approve", "reject"] | None = None
    person: Person | None = None
    warnings: list[str] = field(default_factory=list)
    _always: list[_Always] = field(default_factory=list)

    async def decide(self, batch: list[OpenGate]) -> None:
        """Decide what can be decided. Rules go first, so nobody is asked about a doomed batch."""
        undecided = [each for each in batch if each.gate.decision is None]
        unmatched = [each for each in undecided if not self._follow_rule(each)]
        unmatched = [each for each in unmatched if each.gate.needs_decision]
        if self.deciders.ordered:
            await _side_by_side([self._ask_deciders(each) for each in unmatched])
        else:
            for each in unmatched:
                self._follow_auto(each)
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

    async def _ask_deciders(self, open_gate: OpenGate) -> None:
        """Wait for them, unless the program that holds the conversation answers first."""
        asking = asyncio.create_task(self.deciders.ask(open_gate.block))
        answered = asyncio.create_task(open_gate.until_decided())
        try:
            await asyncio.wait([asking, answered], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await _cancel([asking, answered])
        if asking.cancelled():
            return
        if decision := asking.result():
            self._submit(open_gate, decision)
        else:
            self._follow_auto(open_gate)

    def _follow_auto(self, open_gate: OpenGate) -> None:
        if self.auto and not open_gate.gate.is_question:
            status: Verdict = "approved" if self.auto == "approve" else "rejected"
            self._submit(open_gate, Decision(status, by="--auto"))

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


async def _side_by_side(jobs: Sequence[Coroutine[Any, Any, None]]) -> None:
    """Run them all at once. The first error stops the others, and is raised as it is."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        await _cancel(tasks)


async def _cancel(tasks: Sequence[asyncio.Task[Any]]) -> None:
    """Stop those that are still running, and let them clean up."""
    for task in tasks:
        if not task.cancelling():
            task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
