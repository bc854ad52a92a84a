"""One conversation's order of deciders."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from signoff.blocks.actions import has_run_here
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.turn import Turn
from signoff.errors import ExpectationError, PluginError, PolicyError, SignoffError
from signoff.foreign import blaming, first_parameter_type, name_of, run_bounded
from signoff.pauses.decision import PERSON, Decision
from signoff.policy.rules import Rule, Subject
from signoff.values import shorten

Objection: TypeAlias = Callable[[Decision], str | None]
Person: TypeAlias = Callable[[InteractiveBlock, Objection], Awaitable[Decision]]
"""Asks about a block until the answer meets no objection."""


@dataclass(eq=False)
class Policy:
    scenario: Sequence[Rule] = ()
    binding: Sequence[Rule] = ()
    """The `--policy` file's rules. Nothing approves what they would refuse."""
    defaults: Sequence[Rule] = ()
    deciders: Sequence[tuple[str, Callable[..., Any]]] = ()
    auto: Literal["approve", "reject"] | None = None
    person: Person | None = None
    timeout: float = 300
    uses: Counter[Rule] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    _turn: Sequence[Rule] = ()
    _always: set[str] = field(default_factory=set)

    def begin_turn(self, rules: Sequence[Rule]) -> None:
        self._turn = rules

    async def decide(self, blocks: list[InteractiveBlock]) -> None:
        """Decide what can be decided. Rules go first, so nobody is asked about a doomed batch."""
        to_ask, unmatched = [], []
        for block in blocks:
            if block.decision:
                continue
            if (rule := self._use_rule(block)) is None:
                unmatched.append(block)
            elif rule.do != "ask":
                self._apply(block, rule.decision(_subject(block), block.is_question), rule)
            else:
                block.needs_decision = True
                to_ask.append(block)
        for block in unmatched:
            if not block.needs_decision:
                continue
            if decision := await self._consult(block) or self._auto(block):
                self._apply(block, decision)  # too late, if the caller has answered meanwhile
            else:
                to_ask.append(block)
        if self.person:
            asked = set(to_ask)
            await self._ask(self.person, [block for block in blocks if block in asked])
        for block in blocks:  # code can call approve() itself, and does not outrank the file
            if block.decision and (rule := self._overruling(block, block.decision)):
                raise PolicyError(
                    f"this rule refuses {block.label}, so nothing was sent", rule.place
                )

    def rule_for(self, block: InteractiveBlock) -> Rule | None:
        fresh = (rule for rule in self._rules() if not self._is_spent(rule))
        return _first(fresh, _subject(block), by_name=not block.needs_decision)

    def forbids(self, block: InteractiveBlock, decision: Decision) -> str | None:
        """Why the `--policy` file does not allow this decision; None if it does."""
        try:
            rule = self._overruling(block, decision)
        except PolicyError as unevaluable:
            return f"{unevaluable.place}: {unevaluable.message}"
        return f"{rule.place} refuses it" if rule else None

    def missing_gates(self, turn: Turn) -> Iterator[SignoffError]:
        rules = [r for r in self._rules() if not (r.do == "approve" and self._is_spent(r))]
        for block in turn.calls:
            if block.paused or block.result is None or has_run_here(block):
                continue
            subject = Subject(block.call.name, block.call)
            try:
                rule = _first(rules, subject, by_name=True)
                if rule and rule.do == "approve":
                    self.uses[rule] += rule not in self._turn
                    rule = self._refusal(subject, by_name=True)
            except PolicyError as unevaluable:
                yield unevaluable
                continue
            if rule:
                self.uses[rule] += 1
                words = f"{shorten(block.summary())} ran without any pause: its gate is gone"
                yield PolicyError(f"{words}. This rule could not stop it", rule.place)

    def unused_turn_rules(self) -> Iterator[SignoffError]:
        for rule in self._turn:
            if not self.uses[rule]:
                words = "this rule was never used: the pause that it is for did not come"
                yield ExpectationError(words, rule.place)

    def _rules(self) -> list[Rule]:
        return [*self._turn, *self.scenario, *self.binding, *self.defaults]

    def _is_spent(self, rule: Rule) -> bool:
        return rule.times != "any" and self.uses[rule] >= rule.times and rule in self._turn

    def _use_rule(self, block: InteractiveBlock) -> Rule | None:
        if rule := self.rule_for(block):
            self.uses[rule] += 1
        return rule

    def _apply(self, block: InteractiveBlock, decision: Decision, rule: Rule | None = None) -> None:
        decision = self._bind(block, decision)
        try:
            with blaming(name_of(block)):
                block.decide(decision)
        except PolicyError as error:
            error.place = rule.place if rule else None
            raise

    def _bind(self, block: InteractiveBlock, decision: Decision) -> Decision:
        """The decision, or the `--policy` file's refusal in its place."""
        rule = self._overruling(block, decision)
        if rule is None:
            return decision
        self.uses[rule] += 1
        self.warnings.append(
            f"{decision.by} would allow {block.label}, but {rule.place} refuses it"
        )
        return rule.decision(_subject(block), block.is_question)

    def _overruling(self, block: InteractiveBlock, decision: Decision) -> Rule | None:
        if decision.is_no or not self.binding:
            return None
        subject, by_name = _subject(block), not block.needs_decision
        rule = self._refusal(subject, by_name)
        if rule is None and decision.edited_args is not None:
            rule = self._refusal(subject.edited(decision.edited_args), by_name)
        return rule

    def _refusal(self, subject: Subject, by_name: bool) -> Rule | None:
        rule = _first(self.binding, subject, by_name)
        return rule if rule and rule.refuses else None

    async def _consult(self, block: InteractiveBlock) -> Decision | None:
        for plugin, decider in self.deciders:
            name = f"{plugin}:{name_of(decider)}"
            with blaming(f"the decider {name}"):
                wanted = first_parameter_type(decider)
                if wanted not in (None, Any) and not isinstance(block, wanted):
                    continue
                decision = await run_bounded(partial(decider, block), self.timeout)
            if not isinstance(decision, Decision | None):
                raise PluginError(f"the decider {name} must return a Decision, or None to pass")
            if decision:
                return replace(decision, by=name, always=False)
        return None

    def _auto(self, block: InteractiveBlock) -> Decision | None:
        if self.auto is None or block.is_question:
            return None
        return Decision("approved" if self.auto == "approve" else "rejected", by="--auto")

    async def _ask(self, person: Person, blocks: list[InteractiveBlock]) -> None:
        for block in blocks:
            objection = partial(self._objection, block)
            decision = Decision("approved", by=f"{PERSON} (always)")
            if not (block.call and block.call.name in self._always) or objection(decision):
                decision = replace(await person(block, objection), by=PERSON)
            self._apply(block, decision)
            if decision.always and decision.status == "approved" and block.call:
                self._always.add(block.call.name)

    def _objection(self, block: InteractiveBlock, decision: Decision) -> str | None:
        return self.forbids(block, decision) or block.objection(decision)


def _subject(block: InteractiveBlock) -> Subject:
    return Subject(block.label, block.call, block.message, block.value, block.hides_a_call)


def _first(rules: Iterable[Rule], subject: Subject, by_name: bool) -> Rule | None:
    """The first rule to match. Where nothing paused, only rules that name the tool count."""
    return next((r for r in rules if (r.names_a_tool or not by_name) and r.matches(subject)), None)
