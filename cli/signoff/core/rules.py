"""Rules: what one matches and decides, and the order in which a conversation's rules apply."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal

from signoff.core.call import Call
from signoff.core.calls import CallRecord
from signoff.core.decision import Decision, Verdict
from signoff.core.gates import Gate
from signoff.core.states import CallState
from signoff.errors import Place, PolicyError
from signoff.matchers import Unevaluable, all_hold, matches, matches_keys
from signoff.values import ABSENT, Json, Obj, merge_patch, same

_VERDICTS: dict[str | None, Verdict] = {
    "approve": "approved",
    "reject": "rejected",
    "cancel": "cancelled",
    None: "answered",
}


@dataclass(frozen=True, eq=False)
class Rule:
    place: Place
    do: Literal["approve", "reject", "cancel", "ask", "fail"] | None = None
    tool: str | None = None
    args: Obj | None = None
    message: Json = ABSENT
    value: Json = ABSENT
    reason: str | None = None
    edit: Obj | None = None
    answer: Json = ABSENT
    times: int | Literal["any"] = 1

    @property
    def names_a_tool(self) -> bool:
        return bool(self.tool and self.tool.strip("*"))

    @property
    def refuses(self) -> bool:
        return self.do in ("reject", "cancel", "fail")

    def matches(self, gate: Gate) -> bool:
        """Raises PolicyError if that cannot be told."""
        try:
            return all_hold(self._conditions(gate))
        except Unevaluable as why:
            words = f"this rule cannot be evaluated for {gate.label}: {why}"
            raise PolicyError(words, self.place) from None

    def decision(self, gate: Gate) -> Decision:
        if self.do == "fail":
            because = f": {self.reason}" if self.reason else ""
            raise PolicyError(f"this rule says fail for {gate.label}{because}", self.place)
        status = _VERDICTS[self.do]
        if gate.is_question and status == "approved" and self.answer is not ABSENT:
            status = "answered"
        proposed = gate.call and gate.call.args
        edited = None if self.edit is None else merge_patch(proposed, self.edit)
        return Decision(status, self.reason, edited, self.answer, by=str(self.place))

    def _conditions(self, gate: Gate) -> Iterator[Callable[[], bool]]:
        if self.tool is not None or self.args is not None:
            yield lambda: self._matches_call(gate)
        if self.message is not ABSENT:
            yield lambda: matches(self.message, ABSENT if gate.message is None else gate.message)
        if self.value is not ABSENT:
            yield lambda: matches(self.value, gate.value)

    def _matches_call(self, gate: Gate) -> bool:
        call = gate.call
        if call is None and gate.server_calls:
            raise Unevaluable(
                "the pause names no call, so it may or may not be about this tool. "
                "Match it by `message` or `value`, in a rule that comes before this one"
            )
        if call is None:
            return False
        if not call.name:
            raise Unevaluable(
                "the server sent its result, but never the call, so any tool may have run"
            )
        if self.tool is not None and not fnmatchcase(call.name, self.tool):
            return False
        if self.args is not None and call.unreadable:
            raise Unevaluable(call.unreadable)
        return self.args is None or matches_keys(self.args, call.args or {})


@dataclass(eq=False)
class Rules:
    """One conversation's rules, in the order in which they apply."""

    turn: Sequence[Rule] = ()
    scenario: Sequence[Rule] = ()
    policy_file: Sequence[Rule] = ()
    """Those of `--policy`. Nothing approves what they would refuse."""
    defaults: Sequence[Rule] = ()
    uses: Counter[Rule] = field(default_factory=Counter)

    @property
    def standing(self) -> list[Rule]:
        return [*self.scenario, *self.policy_file, *self.defaults]

    def rule_for(self, gate: Gate) -> Rule | None:
        """The first rule that matches and is not used up."""
        left = (rule for rule in self.turn if not self._is_used_up(rule))
        return _first(left, gate) or _first(self.standing, gate)

    def unused_turn_rules(self) -> list[Rule]:
        return [rule for rule in self.turn if not self.uses[rule]]

    def overruling(self, gate: Gate, decision: Decision) -> Rule | None:
        """The rule of the `--policy` file that refuses what this decision would let run."""
        if decision.is_no or not self.policy_file:
            return None
        for outcome in _outcomes(gate, decision):
            rule = _first(self.policy_file, outcome)
            if rule and rule.refuses:
                return rule
        return None

    def forbids(self, gate: Gate, decision: Decision) -> str | None:
        """Why the `--policy` file does not allow this decision. None if it does."""
        try:
            rule = self.overruling(gate, decision)
        except PolicyError as doubt:
            return f"{doubt.place}: {doubt.message}"
        return f"{rule.place} refuses it" if rule else None

    def demanding_a_pause(self, call: Call) -> Rule | None:
        """The rule by which this call, which ran without a pause, should have had one."""
        gate = Gate(call, needs_decision=False)
        if not call.name:  # with no telling what ran, a rule that approves settles nothing
            return _first([*self.turn, *(r for r in self.standing if r.do != "approve")], gate)
        awaited = (r for r in self.turn if self.uses[r] < (1 if r.times == "any" else r.times))
        if rule := _first(awaited, gate):
            return rule
        in_force = [r for r in self.turn if r.do != "approve" or not self._is_used_up(r)]
        for rules in ([*in_force, *self.standing], self.policy_file):
            rule = _first(rules, gate)
            if rule and rule.do != "approve":
                return rule
        return None

    def stopping_the_change(self, record: CallRecord, changed: Call) -> Rule | None:
        """The rule that would have stopped an approved call, had it been proposed in this form."""
        before = [
            Gate(record.call),
            Gate(Call.of(record.call.id, record.call.name, record.final_args)),
        ]
        for rules in (self.policy_file, [*self.turn, *self.standing]):
            # A refusal that also matches what was approved was no obstacle then, either.
            relevant = (r for r in rules if r.do == "approve" or not any(map(r.matches, before)))
            rule = _first(relevant, Gate(changed))
            if rule and rule.do != "approve":
                return rule
        return None

    def matching_ungated(self, records: Iterable[CallRecord]) -> Iterator[Rule]:
        """For each call that ran without a gate, the first standing rule that names it."""
        for record in records:
            if record.state is CallState.UNGATED:
                with suppress(PolicyError):  # its turn has failed over that
                    if rule := _first(self.standing, Gate(record.call, needs_decision=False)):
                        yield rule

    def _is_used_up(self, rule: Rule) -> bool:
        return rule.times != "any" and self.uses[rule] >= rule.times


def _first(rules: Iterable[Rule], gate: Gate) -> Rule | None:
    """The first rule to match. Where nobody would be asked, only rules that name the tool count."""
    for rule in rules:
        if (gate.needs_decision or rule.names_a_tool) and rule.matches(gate):
            return rule
    return None


def _outcomes(gate: Gate, decision: Decision) -> Iterator[Gate]:
    """The gate as proposed, and as it would be with each set of arguments that could run."""
    yield gate
    proposed = gate.call.args if gate.call else gate.value
    if decision.edited_args is not None:
        yield _with_args(gate, decision.edited_args)
    # Each server has its own place for arguments in an answer, so every mapping in it counts.
    for mapping in _mappings_in(decision.answer):
        yield _with_args(gate, merge_patch(proposed, mapping))


def _with_args(gate: Gate, args: Obj) -> Gate:
    if gate.call is None:
        return replace(gate, value=args) if isinstance(gate.value, dict) else gate
    value = gate.value
    if isinstance(value, dict):  # a framework's value can repeat the arguments
        value = {key: args if same(item, gate.call.args) else item for key, item in value.items()}
    return replace(gate, call=Call.of(gate.call.id, gate.call.name, args), value=value)


def _mappings_in(value: Json) -> Iterator[Obj]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _mappings_in(item)
