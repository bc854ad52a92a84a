"""The one end of every turn: did what happened keep the promises?"""

from collections.abc import Iterator, Sequence
from itertools import islice

from signoff.core.calls import CallRecord
from signoff.core.effects import check_effects
from signoff.core.gates import Gate
from signoff.core.rules import Rules
from signoff.core.states import CallState
from signoff.core.turns import TurnRecord
from signoff.errors import AgentError, ExpectationError, PolicyError, SignoffError, UnansweredError


def check_turn(turns: Sequence[TurnRecord], rules: Rules) -> list[SignoffError]:
    """All that is wrong with the last of these turns, however it ended."""
    turn = turns[-1]
    problems: list[SignoffError] = []

    # Green means it happened: the agent responded, and every call came to an end.
    if turn.ran_to_its_end:
        problems += _no_response(turn)
        problems += islice(_unfinished_calls(turn), 1)  # the others mostly have the same cause
    is_whole = turn.ended_as_expected and not problems

    # Nothing runs unasked, and nothing runs twice on one yes.
    problems += _ran_without_a_gate(turns, rules)

    # What was approved is what runs.
    problems += _ran_with_other_arguments(turn, rules)

    # Every pause that the scenario waits for came. In a broken turn, this would bury the cause.
    if is_whole:
        reported = {problem.place for problem in problems}
        for rule in rules.unused_turn_rules():
            if rule.place not in reported:
                words = "this rule was never used: the pause that it is for did not come"
                problems.append(ExpectationError(words, rule.place))

    # A no is a no, and a yes runs once, going by what the tools really did.
    problems += check_effects(turns, is_whole)
    return problems


def _no_response(turn: TurnRecord) -> Iterator[SignoffError]:
    """A turn that states what it expects is judged by that instead."""
    if turn.expects != frozenset():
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
    for gate in turn.answered:
        if gate.pause and gate.call and gate.call.unreadable:
            yield AgentError(f"the call to {gate.label} is invalid: {gate.call.unreadable}")
        # After a yes and a no to pauses that name no call, every call may be the refused one.
        refused = [
            r for r in gate.server_calls if r.state is CallState.REFUSED and r.result is None
        ]
        if gate.status == "approved" and not gate.call and refused == gate.server_calls != []:
            yield UnansweredError(
                f"{gate.label} was approved, but the turn ended without a result for any call "
                "that it could be about"
            )


def _ran_without_a_gate(turns: Sequence[TurnRecord], rules: Rules) -> Iterator[SignoffError]:
    ungated = [r for r in turns[-1].calls if r.state is CallState.UNGATED and not r.runs_here]
    decided = _decided_calls(turns) if ungated else {}
    for record in ungated:
        call = record.call
        try:
            rule = rules.demanding_a_pause(record)
        except PolicyError as doubt:
            yield doubt
            continue
        if gate := decided.get(call.fingerprint):
            yield PolicyError(
                f"{call.summary} was {gate.status} once, and then ran again without a pause"
            )
        elif rule:
            words = f"{call.summary} ran without any pause: its gate is gone"
            about_rule = "was never used" if rule.do == "approve" else "could not stop it"
            yield PolicyError(f"{words}. This rule {about_rule}", rule.place)


def _decided_calls(turns: Sequence[TurnRecord]) -> dict[str, Gate]:
    """The calls that were approved or refused so far, by tool and arguments."""
    return {
        form.fingerprint: gate
        for turn in turns
        for gate in turn.answered
        if len(gate.server_calls) == 1 and not gate.is_question
        for form in gate.server_calls[0].forms
    }


def _ran_with_other_arguments(turn: TurnRecord, rules: Rules) -> Iterator[SignoffError]:
    for record in turn.calls:
        if record.state in (CallState.ALLOWED, CallState.COMPLETED) and not record.runs_here:
            try:
                _check_repeats(record, rules)
            except PolicyError as problem:
                yield problem


def _check_repeats(record: CallRecord, rules: Rules) -> None:
    """A server may fill in defaults after the yes, as long as no rule would have stopped them."""
    for repeat in record.repeats:
        words = f"{record.call.summary} was approved, but the server ran {repeat.summary}"
        if not record.is_kept_in(repeat):
            raise PolicyError(words)
        if rule := rules.stopping_the_change(record, repeat):
            raise PolicyError(f"{words}, which this rule does not allow", rule.place)
