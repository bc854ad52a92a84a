"""One scenario, turn by turn, to its result."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from signoff.attachments import without_bytes
from signoff.conversation import Undecided
from signoff.errors import (
    ExpectationError,
    InternalError,
    InterruptionError,
    PolicyError,
    RunError,
    SignoffError,
    UnansweredError,
)
from signoff.results.model import Problem, ScenarioResult, redacted, status_of
from signoff.results.turns import TurnResult
from signoff.running.script import Script, set_up
from signoff.running.session import RecordedTransport, ScenarioRun, Session
from signoff.scenario.plans import TurnPlan
from signoff.scenario.resolve import Scenario
from signoff.scenario.secrets import learn_from, redactor_for
from signoff.scenario.writing import how_to_answer


async def play(
    scenario: Scenario, session: Session, report: Callable[[ScenarioResult], None]
) -> None:
    """Run one scenario and hand its result to `report`, also when it is cancelled."""
    if scenario.skip:
        report(result_of(scenario, None, [], 0))
        return
    started = time.monotonic()
    errors: list[SignoffError] = []
    clean_up_errors: list[SignoffError] = []
    run = None
    try:
        run = session.open(scenario)
        try:
            async with set_up(run, clean_up_errors):
                errors += await _play_turns(run)
        except SignoffError as error:
            errors.append(error)
        if isinstance(run.transport, RecordedTransport):
            learn_from(run.conversation.turns, run.redactor)
            run.transport.conclude(errors + clean_up_errors, run.policy.warnings.append)
    except SignoffError as error:
        errors.append(error)
    except asyncio.CancelledError:
        errors.append(interruption(run))
        raise
    except Exception as error:  # one scenario's surprise must not cost the others their results
        errors.append(InternalError(error))
    finally:
        if run:
            rules, turns = run.driver.rules, run.conversation.turns
            calls = (record for turn in turns for record in turn.record.calls)
            used = (*rules.uses, *rules.matching_ungated(calls))
            session.used_rules.update((rule.place, rule.number) for rule in used)
        report(result_of(scenario, run, errors + clean_up_errors, time.monotonic() - started))


async def run_alone(scenario: Scenario, session: Session) -> ScenarioResult:
    """Run one scenario in a session of its own."""
    results: list[ScenarioResult] = []
    async with session:
        await play(scenario, session, results.append)
    return results[0]


async def _play_turns(run: ScenarioRun) -> list[SignoffError]:
    script = Script(run)
    for written in run.scenario.turns:
        plan = await script.prepare(written)
        if plan and (errors := await _play_turn(run, script, plan)):
            return errors
    return await script.judge_the_whole()


async def _play_turn(run: ScenarioRun, script: Script, plan: TurnPlan) -> list[SignoffError]:
    """Say a turn's message, and add the scenario's expectations to the core's checks."""
    conversation = run.conversation
    if conversation.is_open:
        message = "the last turn's error left its pause open, so no new message can be sent [INT-2]"
        return [UnansweredError(message, plan.place)]
    turn = await conversation.play(plan.say, plan.rules, plan.expects, plan.attachments)
    run_error = next((error for error in turn.errors if isinstance(error, RunError)), None)
    errors = [e for e in turn.errors if not (e is run_error and "error" in plan.expects)]
    is_broken = any(not isinstance(error, PolicyError | ExpectationError) for error in errors)
    is_whole = turn.record.ended_as_expected and not is_broken
    try:
        errors += await script.judge(plan, turn, turn.record.effects, is_whole)
    except SignoffError as hung:  # a check that hangs must not hide what the turn did
        errors.append(hung)
    if is_whole:  # what points at a line of the scenario comes first
        errors.sort(key=lambda error: error.place is None)
    for error in errors:
        if isinstance(error, Undecided):
            learn_from(conversation.turns, run.redactor)
            error.message += how_to_answer(error.gates, run.redactor)
        error.place = error.place or plan.place
    return errors


def interruption(run: ScenarioRun | None) -> InterruptionError:
    """The error for a Ctrl-C, which names what is still open and what may have run."""
    words = ["interrupted."]
    if run:
        driver = run.driver
        if still_open := ", ".join(each.gate.label for each in driver.waiting):
            words.append(f"Still open, with no answer sent: {still_open}.")
        in_flight = [each.gate for each in driver.in_flight]
        earlier = [
            gate.label
            for gate in driver.context.turn.record.answered
            if gate.needs_decision and gate.status == "approved" and gate not in in_flight
        ]
        words.append(run.conversation.in_flight_note())
        words.append(f"Already approved and sent: {', '.join(earlier)}." if earlier else "")
    return InterruptionError(" ".join(filter(None, words)))


def result_of(
    scenario: Scenario, run: ScenarioRun | None, errors: list[SignoffError], seconds: float
) -> ScenarioResult:
    """A scenario's result, with its secrets masked. `run` is None if it never began."""
    problems = [Problem.of(error) for error in errors]
    result = ScenarioResult(scenario.name, scenario.file, status_of(problems), problems)
    result.description = scenario.description
    result.case = scenario.case
    result.skip = scenario.skip
    if scenario.skip:
        result.status = "skipped"
    result.seconds, result.url = round(seconds, 4), scenario.url or None
    started_at = datetime.now(UTC) - timedelta(seconds=seconds)
    result.started_at = started_at.isoformat(timespec="milliseconds")
    if run is None:
        return redacted(result, redactor_for(scenario))
    conversation = run.conversation
    result.thread_id = run.driver.thread.id
    result.url = result.url and result.url.replace("{thread_id}", result.thread_id)
    warnings = [warning for turn in conversation.turns for warning in turn.warnings]
    result.warnings = list(dict.fromkeys(warnings + run.policy.warnings))
    learn_from(conversation.turns, run.redactor)
    result.turns = [TurnResult.of(turn, run.redactor) for turn in conversation.turns]
    ending = [conversation.messages, conversation.state]
    result.messages, result.state = without_bytes(ending, scenario.attachments)
    return redacted(result, run.redactor)
