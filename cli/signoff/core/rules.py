"""A conversation's rules: the order in which they apply, and what the `--policy` file binds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import chain, product
from typing import TypeAlias

from signoff.core.call import Call
from signoff.core.calls import CallRecord
from signoff.core.decision import Decision
from signoff.core.gates import Gate
from signoff.core.rule import Doubt, KnownNames, Rule
from signoff.core.rule_index import index_of
from signoff.core.states import CallState
from signoff.matching.operators import Operators
from signoff.values import Json, Obj, mappings_in, merge_patch, same

_KeysByTool: TypeAlias = dict[str, set[str]]


@dataclass(eq=False)
class Rules:
    """One conversation's rules, in the order in which they apply."""

    scenario: Sequence[Rule] = ()
    policy_files: Sequence[Sequence[Rule]] = ()
    """Those of each `--policy`. Nothing approves what one would refuse, or leave to a person."""
    defaults: Sequence[Rule] = ()
    gated: Sequence[Rule] = ()
    """The calls that must pause."""
    operators: Operators = field(default_factory=dict)
    turn: Sequence[Rule] = field(init=False)
    uses: Counter[Rule] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.begin_turn(())

    def begin_turn(self, rules: Sequence[Rule]) -> None:
        self.turn = rules
        self.standing = [*self.scenario, *chain(*self.policy_files), *self.defaults]
        every = [*rules, *self.standing, *self.gated]
        keys_for = cache(partial(_keys_for, *_keys_by_tool(every)))
        self._known = KnownNames({rule.tool for rule in every}, keys_for, self.operators)
        self._turn_index, self._unspent_index = index_of(rules), index_of(rules)
        self._standing_index, self._gated_index = index_of(self.standing), index_of(self.gated)
        self._policy_indexes = [index_of(each) for each in self.policy_files]

    def rule_for(self, gate: Gate) -> Rule | None:
        """The first rule that matches and is not used up. Raises Doubt if that cannot be told."""
        standing = self._standing_index
        return self._first_unspent(gate) or self._first(standing.candidates(gate), gate)

    def closest(self, gate: Gate) -> str | None:
        """For a gate that no rule matches: which rule came closest, and where it missed."""
        nearest: tuple[int, str] | None = None
        for rule in (*self.turn, *self.standing):
            misses = rule.misses(gate, self._known)
            if "tool" in misses and not _is_similar(rule.tool, gate.call):
                continue
            distance = len(misses) + (100 if "tool" in misses else 0)
            why = "; ".join(misses.values()) or "it matches, but is used up. Give it more `times`"
            if nearest is None or distance < nearest[0]:
                nearest = distance, f"{rule.place} came closest to {gate.label}: {why}"
        return nearest and nearest[1]

    def unused_turn_rules(self) -> list[Rule]:
        return [rule for rule in self.turn if not self.uses[rule]]

    def overruling(self, gate: Gate, decision: Decision) -> Rule | None:
        """The rule of the `--policy` file that stops what this decision would let run.

        Raises Doubt if one might. A person can pass a rule that asks, and can settle a doubt.
        """
        if decision.is_no or not self.policy_files:
            return None
        for index, outcome in product(self._policy_indexes, _outcomes(gate, decision)):
            rules = index.candidates(outcome)
            if decision.is_by_a_person:
                rule = self._certain_refusal(rules, outcome)
            else:
                rule = self._obstacle(rules, outcome)
            if rule:
                return rule
        return None

    def forbids(self, gate: Gate, decision: Decision) -> str | None:
        """Why the `--policy` file does not allow this decision. None if it does."""
        try:
            rule = self.overruling(gate, decision)
        except Doubt as doubt:
            return f"{doubt.place}: {doubt.message}"
        if rule is None:
            return None
        return f"{rule.place} refuses it" if rule.refuses else f"{rule.place} leaves it to a person"

    def gating(self, call: Call) -> Rule | None:
        """The `gated` entry that names this call. Raises Doubt if one might."""
        gate = Gate(call, needs_decision=False)
        entries = self._gated_index.candidates(gate)
        return next((entry for entry in entries if entry.matches(gate, self._known)), None)

    def demanding_a_pause(self, call: Call) -> Rule | None:
        """The rule by which this call, which ran without a pause, should have had one."""
        gate = Gate(call, needs_decision=False)
        turn = list(self._turn_index.candidates(gate))
        awaited = (r for r in turn if self.uses[r] < (1 if r.times == "any" else r.times))
        in_force = [r for r in turn if not (r.allows and self._is_used_up(r))]
        binding = (self._obstacle(index.candidates(gate), gate) for index in self._policy_indexes)
        return (
            self.gating(call)
            or self._first(awaited, gate)
            or self._obstacle(chain(in_force, self._standing_index.candidates(gate)), gate)
            or next(filter(None, binding), None)
        )

    def stopping_the_change(self, record: CallRecord, changed: Call) -> Rule | None:
        """The rule that would have stopped an approved call, had it been proposed in this form."""
        approved = Call.of(record.call.id, record.call.name, record.final_args)
        before = [Gate(record.call), Gate(approved)]
        for rules in (*self.policy_files, [*self.turn, *self.standing]):
            # A refusal that also matches what was approved was no obstacle then, either.
            new = (r for r in rules if r.allows or not any(self._may_match(r, g) for g in before))
            if rule := self._obstacle(new, Gate(changed)):
                return rule
        return None

    def matching_ungated(self, records: Iterable[CallRecord]) -> Iterator[Rule]:
        """For each call that ran without a gate, the first standing rule that names it."""
        for record in records:
            if record.state is CallState.UNGATED:
                gate = Gate(record.call, needs_decision=False)
                with suppress(Doubt):
                    if rule := self._first(self._standing_index.candidates(gate), gate):
                        yield rule

    def _first_unspent(self, gate: Gate) -> Rule | None:
        """The turn's first match that is not used up. Those that are leave the index on the way."""
        spent = []
        try:
            for rule in self._unspent_index.candidates(gate):
                if self._is_used_up(rule):
                    spent.append(rule)
                elif self._matches(rule, gate):
                    return rule
            return None
        finally:
            for rule in spent:
                self._unspent_index.remove(rule)

    def _is_used_up(self, rule: Rule) -> bool:
        return rule.times != "any" and self.uses[rule] >= rule.times

    def _matches(self, rule: Rule, gate: Gate) -> bool:
        """Where nobody would be asked, only rules that name the tool count."""
        return (gate.needs_decision or rule.names_a_tool) and rule.matches(gate, self._known)

    def _may_match(self, rule: Rule, gate: Gate) -> bool:
        try:
            return self._matches(rule, gate)
        except Doubt:
            return True

    def _first(self, rules: Iterable[Rule], gate: Gate) -> Rule | None:
        return next((rule for rule in rules if self._matches(rule, gate)), None)

    def _obstacle(self, rules: Iterable[Rule], gate: Gate) -> Rule | None:
        """The first match, unless it approves. Doubt about an approval matters only before one."""
        doubt = None
        for rule in rules:
            try:
                if not self._matches(rule, gate):
                    continue
            except Doubt as error:
                if not rule.allows:
                    raise
                doubt = doubt or error
                continue
            if doubt and not rule.allows:
                raise doubt
            return None if rule.allows else rule
        return None

    def _certain_refusal(self, rules: Iterable[Rule], gate: Gate) -> Rule | None:
        """The rule of the `--policy` file that refuses, however any doubt before it is settled."""
        for rule in rules:
            if not rule.refuses and self._may_match(rule, gate):
                return None
            with suppress(Doubt):
                if self._matches(rule, gate):
                    return rule
        return None


def _keys_by_tool(rules: Iterable[Rule]) -> tuple[_KeysByTool, _KeysByTool]:
    """The keys that the rules name: by tool, and by glob of tools."""
    by_name: _KeysByTool = defaultdict(set)
    by_glob: _KeysByTool = defaultdict(set)
    for rule in rules:
        tool = rule.tool or "*"
        keys = by_name[tool] if set(tool).isdisjoint("*?[") else by_glob[tool]
        keys.update(*mappings_in([rule.args, rule.value]))
    return by_name, by_glob


def _keys_for(by_name: _KeysByTool, by_glob: _KeysByTool, tool: str) -> set[str]:
    covering = (keys for glob, keys in by_glob.items() if fnmatchcase(tool, glob))
    return by_name.get(tool, set()).union(*covering)


def _is_similar(tool: str | None, call: Call | None) -> bool:
    return call is not None and SequenceMatcher(None, tool or "", call.name).ratio() >= 0.8


def _outcomes(gate: Gate, decision: Decision) -> Iterator[Gate]:
    """The gate as proposed, and as it would be with each set of arguments that could run."""
    yield gate
    proposed: Json = gate.call.args if gate.call else gate.value
    if decision.edited_args is not None:
        yield _with_args(gate, decision.edited_args)
    # Each server has its own place for arguments in an answer, so every mapping in it counts.
    for mapping in mappings_in(decision.answer):
        yield _with_args(gate, merge_patch(proposed, mapping))


def _with_args(gate: Gate, args: Obj) -> Gate:
    if gate.call is None:
        return replace(gate, value=args) if isinstance(gate.value, dict) else gate
    value = gate.value
    if isinstance(value, dict):  # a framework's value can repeat the arguments
        value = {key: args if same(item, gate.call.args) else item for key, item in value.items()}
    return replace(gate, call=Call.of(gate.call.id, gate.call.name, args), value=value)
