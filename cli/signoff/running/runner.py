"""One scenario, turn by turn, to its result."""

import asyncio
import time
from collections.abc import Callable

from signoff.conversation import Undecided
from signoff.errors import (
    InterruptionError,
    PluginError,
    RunError,
    SignoffError,
    TransportError,
    UnansweredError,
    describe,
)
from signoff.results.model import Problem, ScenarioResult, TurnResult, redacted, status_of
from signoff.running.session import Line, Session
from signoff.scenario.effects import added, refused_but_ran
from signoff.scenario.expectations import unmet
from signoff.scenario.resolve import Scenario, TurnPlan
from signoff.scenario.writing import how_to_answer


async def play(
    scenario: Scenario, session: Session, report: Callable[[ScenarioResult], None]
) -> None:
    """Hands over a result in every case, also when it is cancelled."""
    started = time.monotonic()
    errors: list[SignoffError] = []
    line = None
    try:
        line = session.open(scenario)
        for plan in scenario.turns:
            errors += await play_turn(line, plan)
            if errors:
                break
        line.transport.finish(passed=not errors)
    except SignoffError as error:
        errors.append(error)
    except asyncio.CancelledError:
        errors.append(interruption(line))
        raise
    except Exception as error:  # one scenario's surprise must not cost the others their results
        errors.append(PluginError(f"unexpected {describe(error)}"))
    finally:
        if line:
            session.used_rules.update(line.policy.uses)
        report(result_of(scenario, line, errors, time.monotonic() - started))


async def run_alone(scenario: Scenario, session: Session) -> ScenarioResult:
    results: list[ScenarioResult] = []
    async with session:
        await play(scenario, session, results.append)
    return results[0]


async def play_turn(line: Line, plan: TurnPlan) -> list[SignoffError]:
    """Say a turn's message and judge what follows."""
    conversation, policy = line.conversation, line.policy
    expected = plan.expect.model_fields_set if plan.expect else set()
    before = await read_effects(line)
    policy.begin_turn(plan.rules)
    turns_before, failure = len(conversation.turns), None
    try:
        await conversation.send(plan.say)
    except SignoffError as raised:
        failure = raised
    if len(conversation.turns) == turns_before:
        words = "the last turn's error left its pause open, so no new message can be sent [INT-2]"
        return [UnansweredError(words, plan.place())]

    turn = conversation.turns[-1]
    run_error = failure if isinstance(failure, RunError) else None
    errors = [error for error in turn.errors if not (error is run_error and "error" in expected)]
    for error in errors:
        if isinstance(error, Undecided):
            error.message += how_to_answer(error.blocks)
        error.place = error.place or plan.place()
    completed = not errors
    errors += policy.missing_gates(turn)
    if completed:  # what a broken turn fails to bring would only bury the cause
        try:
            effects = added(before, await read_effects(line))
        except SignoffError as unreadable:
            return [*errors, unreadable]
        errors += policy.unused_turn_rules()
        errors += unmet(plan, turn, conversation.state, effects, run_error)
        errors += refused_but_ran(turn, effects)
    return errors


async def read_effects(line: Line) -> list[object]:
    if not line.scenario.effects:
        return []
    seconds = line.scenario.setup.timeout
    try:
        async with asyncio.timeout(seconds):
            return await line.transport.read_effects(line.conversation.context.thread_id)
    except TimeoutError:
        raise TransportError(f"the `effects` URL did not answer within {seconds:g} s") from None


def interruption(line: Line | None) -> InterruptionError:
    words = ["interrupted."]
    if line:
        conversation = line.conversation
        if still_open := ", ".join(block.label for block in conversation.waiting):
            words.append(f"Still open, with no answer sent: {still_open}.")
        earlier = [
            block.label
            for turn in conversation.turns[-1:]
            for block in turn.answered
            if block.needs_decision and block.status == "approved"
            if block not in conversation.in_flight
        ]
        words.append(conversation.in_flight_note())
        words.append(f"Already approved and sent: {', '.join(earlier)}." if earlier else "")
    return InterruptionError(" ".join(filter(None, words)))


def result_of(
    scenario: Scenario, line: Line | None, errors: list[SignoffError], seconds: float
) -> ScenarioResult:
    problems = [Problem.of(error) for error in errors]
    result = ScenarioResult(scenario.name, scenario.file, status_of(problems), problems)
    result.seconds = round(seconds, 4)
    if line is None:
        return redacted(result, scenario.redactor())
    conversation = line.conversation
    warnings = [warning for turn in conversation.turns for warning in turn.warnings]
    result.warnings = list(dict.fromkeys(warnings + line.policy.warnings))
    result.turns = [TurnResult.of(turn) for turn in conversation.turns]
    result.messages, result.state = conversation.messages, conversation.state
    return redacted(result, line.redactor)
