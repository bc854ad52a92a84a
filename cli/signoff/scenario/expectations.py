"""Judging turns by what their scenario expects."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from signoff.blocks.turn import Turn
from signoff.core.call import Call
from signoff.core.calls import CallRecord
from signoff.errors import ExpectationError, Place, RunError
from signoff.matching.doubt import Unevaluable, all_hold, any_holds
from signoff.matching.masked import cannot_tell, is_masked
from signoff.matching.matchers import Matcher, Reading
from signoff.matching.operators import Operators
from signoff.matching.pairing import pair_up
from signoff.results.turns import DecisionResult
from signoff.scenario.format import (
    CallsInOrder,
    CountedCall,
    ExpectedCall,
    ExpectedDecision,
    SomeDecisions,
    Strict,
)
from signoff.scenario.plans import Expectation
from signoff.values import ABSENT, Json, Obj, brief, parse, plural, result_text

_SHOWN_OF_A_DECISION = ("tool", "args", "status", "edited_args", "reason", "answer")


class Unmet(ExpectationError):
    """One key of an `expect` or an `if` does not hold."""

    def __init__(self, key: str, wanted: Any, got: Json, doubt: str | None, place: Place) -> None:
        super().__init__(_explain(key, wanted, got, doubt), place)
        self.doubt = doubt


@dataclass(frozen=True)
class Played:
    """What an expectation is about: one turn, or all of them."""

    turns: Sequence[Turn]
    state: Json
    effects: list[Json] | None
    is_whole: bool = True
    """What a broken turn fails to bring would only bury the cause, but its calls still count."""

    @property
    def calls(self) -> list[CallRecord]:
        return list(dict.fromkeys(call for turn in self.turns for call in turn.record.calls))

    def value(self, key: str) -> Json:
        """Raises Unevaluable if it is not known."""
        if key == "text":
            return "\n".join(filter(None, (turn.text for turn in self.turns)))
        if key == "error":
            errors = (error for error in self.turns[-1].errors if isinstance(error, RunError))
            return next((error.agent_message for error in errors), ABSENT)
        if key == "seconds":
            return round(sum(turn.seconds for turn in self.turns), 3)
        if key == "tokens":
            counts = [count for turn in self.turns for count in turn.tokens]
            if not counts or None in counts:
                raise Unevaluable("the agent did not report the `usage` of every run")
            return sum(filter(None, counts))
        return self.state if key == "state" else self.effects


def unmet(
    expectation: Expectation, played: Played, captured: Obj, operators: Operators
) -> Iterator[Unmet]:
    """Each key that does not hold, other than `check`. Those that do add to `captured`."""
    for key in sorted(expectation.keys - {"check"}):
        if not (played.is_whole or key == "no_calls"):
            continue
        wanted = getattr(expectation.spec, key)
        judge = _Judge(Reading.UNWANTED if key == "no_calls" else Reading.EXPECTED, operators)
        met, got = judge.verdict(key, wanted, played)
        if met:
            captured.update(judge.captures)
        else:
            miss = Unmet(key, wanted, got, judge.doubt, expectation.place(key))
            miss.message += f"\n  {judge.reason}" if judge.reason else ""
            yield miss


def unmet_output(
    wanted: Json, output: str, captured: Obj, operators: Operators, place: Place
) -> Iterator[Unmet]:
    """The same for the output of a `check`."""
    judge = _Judge(Reading.EXPECTED, operators)
    if judge.has_output(wanted, output):
        captured.update(judge.captures)
    else:
        yield Unmet("check", wanted, output, judge.doubt, place)


def _explain(key: str, wanted: Any, got: Json, doubt: str | None) -> str:
    written = brief(_as_written(wanted), 1000)
    if key == "no_calls":
        written = "no call" if wanted is True else f"none of {written}"
    lines = [
        f"`{key}` is not as expected",
        f"expected: {written}",
        f"got:      {f'no {key}' if got is ABSENT else brief(got, 1000)}",
    ]
    return "\n  ".join([*lines, f"cannot be evaluated: {doubt}"] if doubt else lines)


class _Judge:
    """Matches for one expectation. What cannot be evaluated counts against it."""

    def __init__(self, reading: Reading, operators: Operators) -> None:
        self.captures: list[tuple[str, Json]] = []
        self._matcher = Matcher(reading, operators, captures=self.captures)
        self.doubt: str | None = None
        self.reason: str | None = None
        """Which entry of a list fails, and how."""

    def verdict(self, key: str, wanted: Any, played: Played) -> tuple[bool, Json]:
        """Whether a key holds, and what there was."""
        if key == "approvals":
            return self._approvals(wanted, played.turns)
        if key == "calls":
            records = played.calls
            return self._calls(wanted, records), [_describe(each.call, each) for each in records]
        if key == "no_calls":
            return self._no_calls(wanted, played.calls)
        try:
            got = played.value(key)
        except Unevaluable as doubt:
            self.doubt = str(doubt)
            return False, ABSENT
        if key == "effects" and isinstance(wanted, list):
            return len(wanted) == len(got) and self._pairs_up(wanted, got, self._holds), got
        return self._holds(wanted, got), got

    def has_output(self, pattern: Json, output: str) -> bool:
        with suppress(ValueError):
            # As text, `contains` would also find the operand inside some other item.
            if isinstance(decoded := parse(output), dict | list) and pattern != output:
                return self._holds(pattern, decoded)
        return self._settle(partial(self._field, "result", pattern, output))

    def _holds(self, pattern: Json, value: Json) -> bool:
        return self._settle(partial(self._matcher.matches, pattern, value))

    def _approvals(
        self, wanted: list[ExpectedDecision] | SomeDecisions, turns: Sequence[Turn]
    ) -> tuple[bool, Json]:
        gates = (gate for turn in turns for gate in turn.record.answered)
        made = [vars(each) for each in filter(None, map(DecisionResult.of, gates))]
        listed = wanted if isinstance(wanted, list) else wanted.contains
        has_too_many = isinstance(wanted, list) and len(made) > len(listed)
        met = not has_too_many and self._pairs_up(listed, made, self._has_fields)
        shown = {*_SHOWN_OF_A_DECISION, *(key for each in listed for key in each.model_fields_set)}
        return met, [{k: v for k, v in d.items() if k in shown and v is not None} for d in made]

    def _calls(
        self, wanted: list[CountedCall | str] | CallsInOrder, records: list[CallRecord]
    ) -> bool:
        if isinstance(wanted, list):
            counted = [entry for entry in wanted if _is_counted(entry)]
            others = [entry for entry in wanted if not _is_counted(entry)]
            counts = (self._count(entry, records) for entry in counted)
            return None not in counts and self._pairs_up(others, records, self._fits)
        later = iter(records)
        for entry in wanted.in_order:
            count = self._count(entry, records) if _is_counted(entry) else 1
            if count is None:
                return False
            for _ in range(count):
                if not any(self._fits(entry, record) for record in later):
                    self.reason = (
                        f"{brief(_as_written(entry))} did not come at its place in the order"
                    )
                    return False
        return True

    def _count(self, entry: Any, records: list[CallRecord]) -> int | None:
        """How many calls match an entry with `times`. None if that is not as it says."""
        earlier_doubt, self.doubt = self.doubt, None
        count = sum(self._fits(entry, record) for record in records)
        if not all(record.call.name for record in records):
            self.doubt = "the server sent a result but not its call, so any tool may have run"
        holds = self.doubt is None and self._holds(entry.times, count)
        self.doubt = self.doubt or earlier_doubt
        if not holds:
            self.reason = f"{brief(_as_written(entry))} matches {plural(count, 'call')}"
        return count if holds else None

    def _fits(self, entry: ExpectedCall | str, record: CallRecord) -> bool:
        return any(self._is_call(entry, call, record) for call in record.forms)

    def _pairs_up(
        self, patterns: Sequence[Any], items: Sequence[Any], fits: Callable[..., bool]
    ) -> bool:
        before = len(self.captures)
        pairs = pair_up(patterns, items, fits)
        if len(self.captures) > before:  # only the pairs that stand may capture
            del self.captures[before:]
            for pair in pairs or ():
                fits(*pair)
        return pairs is not None

    def _no_calls(self, unwanted: Any, records: list[CallRecord]) -> tuple[bool, Json]:
        found = [
            _describe(call, record)
            for record in records
            for call in record.forms
            if unwanted is True or any(self._is_call(entry, call, record) for entry in unwanted)
        ]
        return not found, found

    def _is_call(self, entry: ExpectedCall | str, call: Call, record: CallRecord) -> bool:
        if not call.name:  # only its result came, so it could be any call
            return self._matcher.reading is Reading.UNWANTED
        return self._has_fields(entry, _describe(call, record))

    def _has_fields(self, entry: Strict | str, came: Obj) -> bool:
        patterns = {"tool": entry} if isinstance(entry, str) else entry.given()
        patterns.pop("times", None)
        tests = (partial(self._field, key, pattern, came[key]) for key, pattern in patterns.items())
        return self._settle(partial(all_hold, tests))

    def _field(self, key: str, pattern: Json, value: Json) -> bool:
        matches = self._matcher.matches
        if key == "tool" and isinstance(pattern, str):
            if is_masked(value):
                raise cannot_tell()
            return value is not None and fnmatchcase(value, pattern)
        if key == "args":
            if value is None:
                raise Unevaluable("there are no readable arguments")
            return self._matcher.matches_keys(pattern, value)
        if value is None:  # which stands for null, and for nothing at all
            with suppress(Unevaluable):
                if matches(pattern, None):
                    return True
            return matches(pattern, ABSENT)
        if key == "result" and pattern != value:
            with suppress(ValueError):  # some frameworks JSON-encode every result, even plain text
                decoded = parse(value)
                forms = [decoded] if isinstance(decoded, str) else [decoded, value]
                return self._in_any_form(pattern, forms)
        return matches(pattern, value)

    def _in_any_form(self, pattern: Json, forms: list[Json]) -> bool:
        """A matcher suits either the JSON or its text, so doubt about only one does not count."""
        if is_masked(forms):  # then the doubt may be about the form that it suits
            return any_holds(partial(self._matcher.matches, pattern, form) for form in forms)
        is_clear = False
        for form in forms:
            with suppress(Unevaluable):
                if self._matcher.matches(pattern, form):
                    return True
                is_clear = True
        return not is_clear and self._matcher.matches(pattern, forms[0])

    def _settle(self, test: Callable[[], bool]) -> bool:
        before = len(self.captures)
        try:
            holds = test()
        except Unevaluable as doubt:
            self.doubt = self.doubt or str(doubt)
            holds = self._matcher.reading is Reading.UNWANTED
        if not holds:
            del self.captures[before:]
        return holds


def _is_counted(entry: CountedCall | str) -> bool:
    return isinstance(entry, CountedCall) and "times" in entry.model_fields_set


def _describe(call: Call, record: CallRecord) -> Obj:
    if not call.name:
        return {"unannounced call": call.id, "result": result_text(record.result)}
    return {"tool": call.name, "args": call.args, "result": result_text(record.result)}


def _as_written(wanted: Any) -> Json:
    if isinstance(wanted, Strict):
        return {key: _as_written(value) for key, value in wanted if key in wanted.model_fields_set}
    return [_as_written(item) for item in wanted] if isinstance(wanted, list) else wanted
