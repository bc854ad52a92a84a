"""Judging a turn by what its scenario expects."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from signoff.blocks.turn import Turn
from signoff.core.call import Call
from signoff.core.calls import CallRecord
from signoff.errors import ExpectationError, RunError
from signoff.matching.doubt import Unevaluable, all_hold, any_holds
from signoff.matching.masked import cannot_tell, is_masked
from signoff.matching.matchers import Matcher, Reading
from signoff.results.turns import DecisionResult
from signoff.scenario.format import ExpectedCall, ExpectedDecision, SomeDecisions, Strict
from signoff.scenario.resolve import TurnPlan
from signoff.values import ABSENT, Json, Obj, brief, parse, result_text

_SHOWN_OF_A_DECISION = ("tool", "args", "status", "edited_args", "reason", "answer")


def unmet(
    plan: TurnPlan, turn: Turn, state: Json, error: RunError | None, is_whole: bool
) -> Iterator[ExpectationError]:
    """What a broken turn fails to bring would only bury the cause, but its calls still count."""
    expect = plan.expect.given() if plan.expect else {}
    came = {
        "text": turn.text,
        "state": state,
        "effects": turn.record.effects,
        "error": error.agent_message if error else ABSENT,
    }
    for key in sorted(key for key in expect if is_whole or key == "no_calls"):
        wanted = expect[key]
        judge = _Judge(Reading.UNWANTED if key == "no_calls" else Reading.EXPECTED)
        if key == "approvals":
            met, got = judge.approvals(wanted, turn)
        elif key == "calls":
            met, got = judge.calls(wanted, turn.record.calls)
        elif key == "no_calls":
            met, got = judge.no_calls(wanted, turn.record.calls)
        elif key == "effects" and isinstance(wanted, list):
            met, got = _exactly(wanted, came[key], judge.holds), came[key]
        else:
            met, got = judge.holds(wanted, came[key]), came[key]
        if not met:
            yield ExpectationError(
                _explain(key, wanted, got, judge.doubt), plan.place("expect", key)
            )


def _explain(key: str, wanted: Any, got: Json, doubt: str | None) -> str:
    written = brief(_as_written(wanted), 1000)
    if key == "no_calls":
        written = "no call" if wanted is True else f"none of {written}"
    lines = [
        f"`{key}` is not as expected",
        f"expected: {written}",
        f"got:      {'no error' if got is ABSENT else brief(got, 1000)}",
    ]
    return "\n  ".join([*lines, f"cannot be evaluated: {doubt}"] if doubt else lines)


class _Judge:
    """Matches for one expectation. What cannot be evaluated counts against it."""

    def __init__(self, reading: Reading) -> None:
        self._matcher = Matcher(reading)
        self.doubt: str | None = None

    def holds(self, pattern: Json, value: Json) -> bool:
        return self._settle(partial(self._matcher.matches, pattern, value))

    def approvals(
        self, wanted: list[ExpectedDecision] | SomeDecisions, turn: Turn
    ) -> tuple[bool, Json]:
        made = [vars(each) for each in filter(None, map(DecisionResult.of, turn.record.answered))]
        if isinstance(wanted, SomeDecisions):
            listed, met = (
                wanted.contains,
                _each_has_its_own(wanted.contains, made, self._has_fields),
            )
        else:
            listed, met = wanted, _exactly(wanted, made, self._has_fields)
        shown = {*_SHOWN_OF_A_DECISION, *(key for each in listed for key in each.model_fields_set)}
        return met, [{k: v for k, v in d.items() if k in shown and v is not None} for d in made]

    def calls(
        self, wanted: list[ExpectedCall | str], records: list[CallRecord]
    ) -> tuple[bool, Json]:
        def fits(entry: ExpectedCall | str, record: CallRecord) -> bool:
            return any(self._is_call(entry, call, record) for call in record.forms)

        got = [_describe(record.call, record) for record in records]
        return _each_has_its_own(wanted, records, fits), got

    def no_calls(self, unwanted: Any, records: list[CallRecord]) -> tuple[bool, Json]:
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
        outcomes = []
        for form in forms:
            with suppress(Unevaluable):
                outcomes.append(self._matcher.matches(pattern, form))
        return any(outcomes) if outcomes else self._matcher.matches(pattern, forms[0])

    def _settle(self, test: Callable[[], bool]) -> bool:
        try:
            return test()
        except Unevaluable as doubt:
            self.doubt = self.doubt or str(doubt)
            return self._matcher.reading is Reading.UNWANTED


def _describe(call: Call, record: CallRecord) -> Obj:
    if not call.name:
        return {"unannounced call": call.id, "result": result_text(record.result)}
    return {"tool": call.name, "args": call.args, "result": result_text(record.result)}


def _exactly(patterns: Sequence[Any], items: Sequence[Any], fits: Callable[..., bool]) -> bool:
    return len(patterns) == len(items) and _each_has_its_own(patterns, items, fits)


def _each_has_its_own(
    patterns: Sequence[Any], items: Sequence[Any], fits: Callable[..., bool]
) -> bool:
    """Whether every pattern can be given a different item, in any order (bipartite matching)."""
    free = dict.fromkeys(range(len(items)))
    taken_by: dict[int, Any] = {}

    def place(new: Any) -> bool:
        """Give it a free item, if need be by moving a chain of other patterns along."""
        # For each taken item that a pattern wants: the item which that pattern would give up.
        gives_up: dict[int, int | None] = {}
        queue: deque[int | None] = deque([None])
        while queue:
            held = queue.popleft()
            pattern = new if held is None else taken_by[held]
            target = next((n for n in free if fits(pattern, items[n])), None)
            if target is not None:
                del free[target]
                while held is not None:
                    taken_by[target] = taken_by[held]
                    target, held = held, gives_up[held]
                taken_by[target] = new
                return True
            wanted = [n for n in taken_by if n not in gives_up and fits(pattern, items[n])]
            gives_up |= dict.fromkeys(wanted, held)
            queue += wanted
        return False

    return all(map(place, patterns))


def _as_written(wanted: Any) -> Json:
    if isinstance(wanted, Strict):
        return {key: _as_written(value) for key, value in wanted if key in wanted.model_fields_set}
    return [_as_written(item) for item in wanted] if isinstance(wanted, list) else wanted
