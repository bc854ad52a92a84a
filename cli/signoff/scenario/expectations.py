"""Judging a turn by what its scenario expects."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

from signoff.blocks.turn import Turn
from signoff.core.call import Call
from signoff.core.calls import CallRecord
from signoff.errors import ExpectationError, RunError
from signoff.matchers import holds
from signoff.results.turns import DecisionResult
from signoff.scenario.format import ExpectedCall, ExpectedDecision, SomeDecisions, Strict
from signoff.scenario.resolve import TurnPlan
from signoff.values import ABSENT, Json, Obj, brief, parse, result_text


def unmet(
    plan: TurnPlan, turn: Turn, state: Json, error: RunError | None, is_whole: bool
) -> Iterator[ExpectationError]:
    """What a broken turn fails to bring would only bury the cause, but its calls still count."""
    expect = plan.expect.given() if plan.expect else {}
    expect = {key: wanted for key, wanted in expect.items() if is_whole or key == "no_calls"}
    effects = turn.record.effects or []
    came = {"text": turn.text, "state": state, "error": error.agent_message if error else ABSENT}
    for key in sorted(expect):
        wanted = expect[key]
        if key == "approvals":
            met, got = _approvals(wanted, turn)
        elif key in ("calls", "no_calls"):
            met, got = _calls(wanted, turn.record.calls, forbidden=key == "no_calls")
        elif key == "effects":
            as_list = isinstance(wanted, list)
            met, got = (
                _exactly(wanted, effects, holds) if as_list else holds(wanted, effects),
                effects,
            )
        else:
            met, got = holds(wanted, came[key]), came[key]
        if not met:
            shown = "no error" if got is ABSENT else brief(got, 1000)
            written = brief(_as_written(wanted), 1000)
            if key == "no_calls":
                written = "no call" if wanted is True else f"none of {written}"
            words = f"`{key}` is not as expected\n  expected: {written}\n  got:      {shown}"
            yield ExpectationError(words, plan.place("expect", key))


def _approvals(wanted: list[ExpectedDecision] | SomeDecisions, turn: Turn) -> tuple[bool, Json]:
    made = [vars(each) for each in filter(None, map(DecisionResult.of, turn.record.answered))]
    if isinstance(wanted, SomeDecisions):
        met = _each_has_its_own(wanted.contains, made, _is_decision)
    else:
        met = _exactly(wanted, made, _is_decision)
    brief_keys = ("tool", "args", "status", "edited_args", "reason", "answer")
    listed = wanted.contains if isinstance(wanted, SomeDecisions) else wanted
    shown = {*brief_keys, *(key for each in listed for key in each.model_fields_set)}
    return met, [{k: v for k, v in each.items() if k in shown and v is not None} for each in made]


def _is_decision(wanted: ExpectedDecision, decision: Obj) -> bool:
    return all(_field_holds(key, pattern, decision[key]) for key, pattern in wanted.given().items())


def _calls(wanted: Any, records: list[CallRecord], forbidden: bool) -> tuple[bool, Json]:
    if not forbidden:
        met = _each_has_its_own(wanted, records, _is_in_some_form)
        return met, [_describe(record.call, record) for record in records]
    found = [
        _describe(call, record)
        for record in records
        for call in record.forms
        if wanted is True or any(_is_call(each, call, record, in_doubt=True) for each in wanted)
    ]
    return not found, found


def _is_in_some_form(wanted: ExpectedCall | str, record: CallRecord) -> bool:
    return any(_is_call(wanted, call, record, in_doubt=False) for call in record.forms)


def _is_call(wanted: ExpectedCall | str, call: Call, record: CallRecord, in_doubt: bool) -> bool:
    if not call.name:  # only its result came, so it could be any call
        return in_doubt
    patterns = {"tool": wanted} if isinstance(wanted, str) else wanted.given()
    came = _describe(call, record)
    return all(_field_holds(key, pattern, came[key], in_doubt) for key, pattern in patterns.items())


def _describe(call: Call, record: CallRecord) -> Obj:
    if not call.name:
        return {"unannounced call": call.id, "result": result_text(record.result)}
    return {"tool": call.name, "args": call.args, "result": result_text(record.result)}


def _field_holds(key: str, pattern: Json, value: Json, in_doubt: bool = False) -> bool:
    if key == "tool" and isinstance(pattern, str):
        return value is not None and fnmatchcase(value, pattern)
    if key == "args":
        named = (holds(each, value.get(name, ABSENT), in_doubt) for name, each in pattern.items())
        return in_doubt if value is None else all(named)
    if key == "result" and value is not None and pattern != value:
        with suppress(ValueError):  # some frameworks JSON-encode every result, even plain text
            decoded = parse(value)
            return holds(pattern, decoded, in_doubt) or (
                not isinstance(decoded, str) and holds(pattern, value)
            )
    return holds(pattern, value, in_doubt and value is not None) or (
        value is None and holds(pattern, ABSENT)
    )


def _exactly(patterns: Sequence[Any], items: Sequence[Any], fits: Callable[..., bool]) -> bool:
    return len(patterns) == len(items) and _each_has_its_own(patterns, items, fits)


def _each_has_its_own(
    patterns: Sequence[Any], items: Sequence[Any], fits: Callable[..., bool]
) -> bool:
    """Whether every pattern can be given a different item, in any order (bipartite matching)."""
    taken_by: dict[int, Any] = {}

    def place(pattern: Any, tried: set[int]) -> bool:
        free = (n for n in range(len(items)) if n not in taken_by)
        for n in chain(free, list(taken_by)):
            if n not in tried and fits(pattern, items[n]):
                tried.add(n)
                if n not in taken_by or place(taken_by[n], tried):
                    taken_by[n] = pattern
                    return True
        return False

    return all(place(pattern, set()) for pattern in patterns)


def _as_written(wanted: Any) -> Json:
    if isinstance(wanted, Strict):
        return {key: _as_written(value) for key, value in wanted if key in wanted.model_fields_set}
    return [_as_written(item) for item in wanted] if isinstance(wanted, list) else wanted
