"""What an `effects` list proves: which call each entry belongs to, and whether it may have run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby
from operator import itemgetter
from typing import Generic, TypeVar

from signoff.core.calls import CallRecord
from signoff.core.gates import Gate, gates_by_call
from signoff.core.mentions import Mentions, WordIndex, argument_values
from signoff.core.states import CallState
from signoff.core.turns import TurnRecord
from signoff.errors import PolicyError, TransportError
from signoff.values import ABSENT, Json, Obj, brief

_T = TypeVar("_T")
_SETTLE_IT = "If this is as it should be, list the turn's entries in `expect.effects`"


def added(before: list[Json], after: list[Json]) -> list[Json]:
    if len(after) < len(before):
        raise TransportError(
            "the `effects` list shrank, so what ran cannot be told. It must only grow"
        )
    return after[len(before) :]


class CallIndex(Generic[_T]):
    """Calls by tool and argument values, to look up those that an entry fits best."""

    def __init__(self) -> None:
        self._by_tool: defaultdict[str, list[_T]] = defaultdict(list)
        self._by_value: defaultdict[str, list[_T]] = defaultdict(list)
        self._tools, self._values = WordIndex(), WordIndex()
        self._places: defaultdict[_T, list[tuple[str, int]]] = defaultdict(list)
        """Where each owner stands in `_by_tool`."""

    def add(self, owner: _T, tool: str, args: Obj | None) -> None:
        self._places[owner].append((tool, len(self._by_tool[tool])))
        self._by_tool[tool].append(owner)
        if tool:
            self._tools.add(tool)
        for value in argument_values(args):
            self._by_value[value].append(owner)
            self._values.add(value)

    def best_for(self, entry: Json) -> list[_T]:
        """Of the calls whose tool it names, if any, those with most of their values in it.

        Empty if it has neither a tool's name nor a value.
        """
        mentions = Mentions(entry)
        scores: Counter[_T] = Counter()
        for value in self._values.mentioned_in(mentions):
            scores.update(self._by_value[value])
        tools = self._tools.mentioned_in(mentions)
        if not (tools or scores):  # a key such as `status` is more often just a key
            tools = self._tools.mentioned_in(Mentions(entry, with_keys=True))
        if not tools:
            best = max(scores.values(), default=0)
            return [owner for owner, score in scores.items() if score == best]
        for _, equals in groupby(scores.most_common(), key=itemgetter(1)):
            if fitting := self._calls_to(tools, among=(owner for owner, _ in equals)):
                return fitting
        return [owner for tool in tools for owner in self._by_tool[tool]]

    def _calls_to(self, tools: list[str], among: Iterable[_T]) -> list[_T]:
        """Those owners whose tool is one of these, by tool and then as they were added."""
        places = [place for owner in among for place in self._places[owner] if place[0] in tools]
        places.sort(key=lambda place: (tools.index(place[0]), place[1]))
        return [self._by_tool[tool][position] for tool, position in places]


class _Verdict(Enum):
    """What was decided about the call that an entry may belong to."""

    APPROVED = auto()
    REFUSED = auto()
    MAYBE_REFUSED = auto()
    """A pause that may have been about it got a no."""
    NOT_ASKED = auto()


@dataclass(eq=False)
class _Owner:
    """A call that an entry can belong to."""

    record: CallRecord
    verdict: _Verdict
    history: str = ""
    """Why it must not have run, in words."""
    entries: list[Json] = field(default_factory=list)

    @property
    def must_not_run(self) -> bool:
        return self.verdict in (_Verdict.REFUSED, _Verdict.MAYBE_REFUSED)


def check_effects(turns: Sequence[TurnRecord], is_sound: bool) -> Iterator[PolicyError]:
    """Hold the last turn's entries against its calls, and against the earlier turns' refusals."""
    turn = turns[-1]
    entries = [*turn.late_effects, *(turn.effects or ())]
    if turn.effects is None and not entries:
        return
    is_settled = turn.expects_key("effects")

    index: CallIndex[_Owner] = CallIndex()
    owners = [owner for each in (turns if entries else [turn]) for owner in _owners(each, index)]
    this_turn = set(turn.calls)
    # An entry with nothing to go by could be any of these calls'.
    anyone = [
        owner
        for owner in owners
        if not owner.record.runs_here and (owner.record in this_turn or owner.must_not_run)
    ]
    # The entries that leave the least choice go first, so that no other takes their call.
    fits = sorted(
        ((entry, index.best_for(entry)) for entry in entries),
        key=lambda fit: len(fit[1]) or len(owners) + 1,
    )
    for entry, best in fits:
        equals = best or anyone
        if owner := _accounts_for_one_more(equals, this_turn):
            owner.entries.append(entry)
            if not is_settled and _has_other_arguments(entry, owner):
                message = (
                    f"{owner.record.call.summary} was approved, but its entry has other values"
                )
                yield PolicyError(f"{message}: {brief(entry)}\n  {_SETTLE_IT}")
        elif best and all(each.verdict is _Verdict.REFUSED for each in best):
            yield PolicyError(f"{best[0].history}, but it ran: {brief(entry)}")
        elif not is_settled:
            yield from _surplus(entry, equals, this_turn)

    if is_sound and turn.effects is not None and not is_settled:
        ran = {owner.record for owner in owners if owner.entries}
        yield from _approved_without_an_entry(turn, ran)


def _owners(turn: TurnRecord, index: CallIndex[_Owner]) -> Iterator[_Owner]:
    covering = gates_by_call(turn.gates)
    for record in turn.calls:
        owner, name = _owner(record, covering.get(record, [])), record.call.name
        index.add(owner, name, record.final_args)
        yield owner
        if record.approval and record.approval.edited_args is not None:
            original = _Owner(record, _Verdict.REFUSED, f"{record.call.summary} was edited")
            index.add(original, name, record.call.args)
            yield original


def _owner(record: CallRecord, gates: list[Gate]) -> _Owner:
    stops = [g for g in gates if not (g.sent and g.is_yes)]
    if record.state is CallState.COMPLETED or not stops:
        is_approved = any(gate.status == "approved" for gate in gates) and not record.runs_here
        return _Owner(record, _Verdict.APPROVED if is_approved else _Verdict.NOT_ASKED)
    stop = stops[0]
    status = stop.status if stop.sent else "never answered"
    is_its_only_gate = gates == stops and stop.server_calls == [record]
    if stop.call or is_its_only_gate:
        return _Owner(record, _Verdict.REFUSED, f"{record.call.name} was {status}")
    history = f"{stop.label}, which may be about {record.call.name}, was {status}"
    return _Owner(record, _Verdict.MAYBE_REFUSED, history)


def _accounts_for_one_more(equals: list[_Owner], this_turn: set[CallRecord]) -> _Owner | None:
    """Approved calls account for one entry each. So do ungated ones, if no refused call could."""
    free = [owner for owner in equals if not owner.entries and owner.record in this_turn]
    for owner in free:
        if owner.verdict is _Verdict.APPROVED:
            return owner
    if any(owner.must_not_run for owner in equals):
        return None
    return free[0] if free else None


def _has_other_arguments(entry: Json, owner: _Owner) -> bool:
    """Whether an entry has an approved call's argument names, but none of its values."""
    args, approval = owner.record.final_args, owner.record.approval
    if owner.verdict is not _Verdict.APPROVED or (approval and approval.answer is not ABSENT):
        return False
    has_names = isinstance(entry, dict) and not entry.keys().isdisjoint(args)
    return has_names and not Mentions(entry).among(argument_values(args))


def _surplus(
    entry: Json, equals: list[_Owner], this_turn: set[CallRecord]
) -> Iterator[PolicyError]:
    """What is wrong with an entry that no call accounts for. An ungated call may leave many."""
    refused = [owner for owner in equals if owner.must_not_run]
    approved = [owner for owner in equals if owner.verdict is _Verdict.APPROVED]
    if refused:
        yield PolicyError(
            f"{refused[0].history}, and it may have run: signoff cannot tell whose effect this "
            f"is: {brief(entry)}\n  Put the tool's name and arguments in each entry. {_SETTLE_IT}"
        )
    elif approved:
        record = approved[0].record
        when = "" if record in this_turn else " in an earlier turn"
        yield PolicyError(
            f"{record.call.summary} was approved once{when}, but it ran again: {brief(entry)}\n"
            f"  {_SETTLE_IT}"
        )


def _approved_without_an_entry(turn: TurnRecord, ran: set[CallRecord]) -> Iterator[PolicyError]:
    for gate in turn.answered:
        calls = gate.server_calls
        all_allowed = bool(calls) and all(call.state is CallState.COMPLETED for call in calls)
        runs_a_tool = not (gate.pause and gate.pause.answer_is_result)
        if gate.status == "approved" and all_allowed and runs_a_tool and ran.isdisjoint(calls):
            name = calls[0].call.summary if len(calls) == 1 else gate.label
            yield PolicyError(
                f"{name} was approved, but `effects` has no entry for it, so it may not have run\n"
                f"  {_SETTLE_IT}"
            )
