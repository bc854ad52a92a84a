"""The one end of every turn: did what happened keep the promises?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from signoff.core.calls import includes
from signoff.core.effects import check_effects
from signoff.core.rule import Rule
from signoff.core.rules import Rules
from signoff.core.states import CallState
from signoff.core.turns import TurnRecord
from signoff.errors import AgentError, ExpectationError, PolicyError, SignoffError, UnansweredError
from signoff.values import Json


def check_turn(turns: Sequence[TurnRecord], rules: Rules) -> list[SignoffError]:
    """All that is wrong with the last of these turns, however it ended."""
    turn = turns[-1]
    problems: list[SignoffError] = []

    # Green means it happened: the agent responded, and every call and every yes came to an end.
    if turn.ran_to_its_end:
        loose_ends = chain(_no_response(turn), _unfinished_calls(turn), _fruitless_answers(turn))
        problems += islice(loose_ends, 1)  # the others mostly have the same cause
    # What a broken turn fails to bring would only bury the cause, so some checks need a sound one.
    is_sound = turn.ended_as_expected and not problems

    # Nothing runs unasked, again after one yes, or after a no.
    problems += _ran_without_a_gate(turns, rules)

    # What was approved is what runs.
    problems += _ran_with_other_arguments(turn, rules)

    # Every pause that the scenario waits for came.
    if is_sound:
        reported = {problem.place for problem in problems}
        for rule in rules.unused_turn_rules():
            if rule.place not in reported:
                message = "this rule was never used: the pause that it is for did not come"
                problems.append(ExpectationError(message, rule.place))

    # A no is a no, and a yes runs once, going by what the tools really did.
    problems += check_effects(turns, is_sound)
    return problems


def _no_response(turn: TurnRecord) -> Iterator[SignoffError]:
    if not turn.must_respond:
        return
    remedy = "If that is as it should be, give the turn an `expect`"
    if turn.cancelled_unasked:
        yield AgentError(f"the agent cancelled the run, although nobody asked it to. {remedy}")
    elif turn.is_empty:
        yield AgentError(f"the agent produced nothing: no text, call or state. {remedy}")


def _unfinished_calls(turn: TurnRecord) -> Iterator[SignoffError]:
    for record in turn.calls:
        call = f"{record.call.name} ({record.call.id})"
        if record.state is CallState.ALLOWED:
            yield UnansweredError(
                f"{call} was allowed, but the turn ended without its result. "
                "The server may have dropped the answer, or run something else"
            )
        elif record.is_open:
            lines = [
                f"the call to {call} was left hanging: no result, no pause",
                "If it is a client tool, declare it in `client_tools` or through a plugin.",
            ]
            yield UnansweredError("\n  ".join([*lines, *turn.hints]))
        elif record.runs_here and record.state is CallState.UNGATED:
            yield UnansweredError(
                f"the server sent a result of its own for the client tool {call}, so the UI "
                "action never ran. The server must leave that call unanswered and end the run"
            )


def _fruitless_answers(turn: TurnRecord) -> Iterator[SignoffError]:
    for gate in turn.answered:
        if gate.pause and gate.call and gate.call.unreadable:
            yield AgentError(f"the call to {gate.label} is invalid: {gate.call.unreadable}")
        # After a yes and a no to pauses that name no call, no one call is owed a result.
        is_unnamed_yes = gate.status == "approved" and gate.call is None and gate.server_calls
        if is_unnamed_yes and all(record.result is None for record in gate.server_calls):
            yield UnansweredError(
                f"{gate.label} was approved, but the turn ended without a result for any call "
                "that it could be about"
            )


def _ran_without_a_gate(turns: Sequence[TurnRecord], rules: Rules) -> Iterator[SignoffError]:
    ungated = [r for r in turns[-1].calls if r.state is CallState.UNGATED and not r.runs_here]
    decided = _decided_arguments(turns) if ungated else {}
    for record in ungated:
        call, args = record.call, record.call.args
        statuses = [status for part, status in decided.get(call.name, ()) if includes(args, part)]
        if statuses:
            message = f"was {statuses[-1]} once, and then ran again without a pause"
            yield PolicyError(f"{call.summary} {message}")
            continue
        try:
            for form in record.forms:
                if rule := rules.demanding_a_pause(form):
                    message = f"{form.summary} ran without any pause: its gate is gone"
                    yield PolicyError(f"{message}. {_about(rule, rules)}", rule.place)
                    break
        except PolicyError as doubt:
            yield doubt


def _about(rule: Rule, rules: Rules) -> str:
    if rule in rules.gated:
        return "`gated` says that it must pause"
    return "This rule was never used" if rule.allows else "This rule could not stop it"


def _decided_arguments(turns: Sequence[TurnRecord]) -> dict[str, list[tuple[Json, str]]]:
    """By tool, the arguments that were approved or refused so far, and which of the two."""
    decided = defaultdict(list)
    for gate in (gate for turn in turns for gate in turn.answered if not gate.is_question):
        # A yes to one of several calls does not show that the others need one.
        if gate.is_no or len(gate.server_calls) == 1:
            for record in gate.server_calls:
                for args in (record.call.args, record.final_args):
                    decided[record.call.name].append((args, gate.status))
    return decided


def _ran_with_other_arguments(turn: TurnRecord, rules: Rules) -> Iterator[SignoffError]:
    """A server may fill in defaults after the yes, as long as no rule would have stopped them."""
    allowed = [r for r in turn.calls if r.state in (CallState.ALLOWED, CallState.COMPLETED)]
    for record in allowed:
        for repeat in record.repeats:
            message = f"{record.call.summary} was approved, but the server ran {repeat.summary}"
            try:
                if not record.is_kept_in(repeat):
                    yield PolicyError(message)
                elif rule := rules.stopping_the_change(record, repeat):
                    yield PolicyError(f"{message}, which this rule does not allow", rule.place)
            except PolicyError as doubt:
                yield doubt
