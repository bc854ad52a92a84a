"""A list of rules, indexed so that a call is tried only against those that might match it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from heapq import merge
from itertools import groupby
from typing import TypeAlias

from signoff.core.gates import Gate
from signoff.core.rule import Rule
from signoff.matching.literals import keys_of_pattern, keys_of_value

_FEW = 8
"""Trying this many rules is quicker than looking them up."""

_Bucket: TypeAlias = dict[Rule, None]
"""A set of rules that keeps their order."""


class RuleIndex:
    """Files each rule under one argument that it spells out, such as `path: a.txt`.

    It only leaves out rules that clearly miss in every reading, so it changes no decision.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._positions = {rule: n for n, rule in enumerate(dict.fromkeys(rules))}
        self._unfiled: _Bucket = {}
        self._by_argument: defaultdict[tuple[str, bool], _Bucket] = defaultdict(dict)
        """By the argument's name, and whether the rule has text for it rather than a number."""
        self._by_value: defaultdict[tuple[str, Hashable], _Bucket] = defaultdict(dict)
        self._buckets_of: dict[Rule, list[_Bucket]] = {}

        literals = {rule: _literals(rule) if len(rules) > _FEW else {} for rule in rules}
        counts = Counter(literal for each in literals.values() for literal in each.items())
        for rule, own in literals.items():
            buckets = [self._unfiled]
            if own:
                name, keys = min(own.items(), key=counts.__getitem__)  # the most telling one
                is_text = isinstance((rule.args or {})[name], str)
                buckets = [self._by_argument[name, is_text]]
                buckets += [self._by_value[name, key] for key in keys]
            self._buckets_of[rule] = buckets
            for bucket in buckets:
                bucket[rule] = None

    def candidates(self, gate: Gate) -> Iterator[Rule]:
        """The rules that might match, or be in doubt, in their order."""
        if not self._by_argument:
            return iter(self._unfiled)
        args = (gate.call.args if gate.call and gate.call.name else None) or {}
        buckets = [self._unfiled]
        for (name, is_text), every in self._by_argument.items():
            value = args.get(name)
            keys = keys_of_value(value) if isinstance(value, str) == is_text else None
            if keys is None:
                buckets.append(every)
            else:
                buckets += [self._by_value.get((name, key), {}) for key in keys]
        in_order = merge(*buckets, key=self._positions.__getitem__)
        return (rule for rule, _ in groupby(in_order))

    def remove(self, rule: Rule) -> None:
        for bucket in self._buckets_of.pop(rule):
            del bucket[rule]


_EMPTY = RuleIndex(())


def index_of(rules: Sequence[Rule]) -> RuleIndex:
    """Most lists of rules are empty, and can share one index."""
    return RuleIndex(rules) if rules else _EMPTY


def _literals(rule: Rule) -> dict[str, frozenset[Hashable]]:
    """The lookup keys of each argument that the rule gives as plain text or a number."""
    if rule.waits_for:  # its arguments are not filled in yet
        return {}
    keys = {name: keys_of_pattern(pattern) for name, pattern in (rule.args or {}).items()}
    return {name: each for name, each in keys.items() if each}
