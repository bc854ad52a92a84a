"""A scenario as it is played: its set-up, its conditions, its captures and its checks."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TypeVar

from signoff.blocks.turn import Turn
from signoff.errors import ExpectationError, SetupError, SignoffError, UsageError
from signoff.running.session import ScenarioRun
from signoff.scenario.document import KeyPath
from signoff.scenario.expectations import Played, Unmet, unmet, unmet_output
from signoff.scenario.format import ScenarioSpec, Settings
from signoff.scenario.layer import Source
from signoff.scenario.plans import Command, Expectation, TurnPlan
from signoff.scenario.validation import validate
from signoff.values import Json, Obj, as_text, merge_patch

_DOUBT = "this `if` cannot be evaluated"
_CANNOT_RUN = (126, 127)
"""The statuses with which the shell says that it found no program to run."""

_Spec = TypeVar("_Spec", bound=Settings)


class Script:
    """One run of a scenario. `run` and `audit` both take their turns from it."""

    def __init__(self, run: ScenarioRun) -> None:
        self._run, self._template = run, run.scenario.template
        self._captured: Obj = {}
        self._last: Played | None = None
        self._captured_for_rules: str | None = None
        """The values, as text, with which the standing rules were last filled in."""

    async def prepare(self, plan: TurnPlan) -> TurnPlan | None:
        """The turn with its captures filled in and its state applied. None if it is left out."""
        if not await self._condition_holds(plan):
            return None
        if self._needs_filling("turns", plan.index):
            plan = self._filled_turn(plan.index)
        self._fill_standing_rules()
        if plan.state is not None:
            thread = self._run.driver.thread
            thread.state = merge_patch(thread.state, plan.state)
        return plan

    async def judge(
        self, plan: TurnPlan, turn: Turn, effects: list[Json] | None, is_whole: bool
    ) -> list[SignoffError]:
        """What a turn fails to bring. What it captures is kept for the later ones."""
        self._last = Played([turn], self._run.driver.thread.state, effects, is_whole)
        return await self._unmet(plan.expect, self._last, self._captured) if plan.expect else []

    async def judge_the_whole(self) -> list[SignoffError]:
        """What the conversation fails to bring of the top-level `expect`."""
        driver, errors = self._run.driver, []
        records = (turn.record for turn in driver.turns)
        effects = [each for r in records for each in (*r.late_effects, *(r.effects or ()))]
        played = Played(driver.turns, driver.thread.state, effects)
        for each in self._run.scenario.expectations:
            is_own = each.document.file == self._run.scenario.file
            if is_own and self._needs_filling("expect"):
                each = replace(each, spec=self._filled(("expect",), Settings).spec.expect)
            errors += await self._unmet(each, played, self._captured)
        return errors

    async def _condition_holds(self, plan: TurnPlan) -> bool:
        """Whether a turn's `if` holds. Only then is what it captures kept."""
        condition = plan.condition
        if self._needs_filling("turns", plan.index, "if"):
            condition = self._filled_turn(plan.index).condition
        if condition is None:
            return True
        assert self._last is not None, "the first turn has no `if`"
        captured = dict(self._captured)
        misses = await self._unmet(condition, self._last, captured)
        if not misses:
            self._captured = captured
        elif all(isinstance(miss, Unmet) and miss.doubt for miss in misses):
            message = f"{_DOUBT}: {misses[0].message}"
            raise ExpectationError(message, misses[0].place)
        return not misses

    async def _unmet(
        self, expectation: Expectation, played: Played, captured: Obj
    ) -> list[SignoffError]:
        operators = self._run.scenario.plugins.operators
        errors: list[SignoffError] = list(unmet(expectation, played, captured, operators))
        checks = expectation.spec.check if played.is_whole else None
        for n, check in enumerate(checks or ()):
            self._export(captured)
            command = Command.at(check.run, expectation.document, *expectation.path, "check", n)
            finished, place = await self._run.execute(command), expectation.place("check", n)
            if finished.status in _CANNOT_RUN and expectation.path[-1] == "if":
                raise ExpectationError(f"{_DOUBT}: {finished.failure(command)}", place)
            if finished.status:
                errors.append(ExpectationError(f"the check {finished.failure(command)}", place))
            elif "output" in check.model_fields_set:
                self._run.redactor.keys_masked(finished.output)  # before a message shortens it
                errors += unmet_output(check.output, finished.output, captured, operators, place)
        self._export(captured)
        return errors

    def _export(self, captured: Obj) -> None:
        self._run.shell.environment.update({k: as_text(value) for k, value in captured.items()})

    def _fill_standing_rules(self) -> None:
        names = self._captures_in("policy")
        values = repr({name: self._captured[name] for name in names if name in self._captured})
        if not names or values == self._captured_for_rules:
            return
        self._run.driver.rules.scenario = [
            replace(rule, waits_for=self._missing_capture("policy", rule.number))
            for rule in self._filled(("policy",), Settings).rules
        ]
        self._captured_for_rules = values

    def _captures_in(self, *part: object) -> list[str]:
        return self._template.captures_in(*part) if self._template else []

    def _missing_capture(self, *part: object) -> str | None:
        return next((name for name in self._captures_in(*part) if name not in self._captured), None)

    def _needs_filling(self, *part: object) -> bool:
        """Whether a part of the file uses captures. Raises if one of them has not been made."""
        if self._template and (name := self._missing_capture(*part)):
            message = f"this needs `{name}`, which no turn that was played has captured"
            raise ExpectationError(message, self._template.document.place(part))
        return bool(self._captures_in(*part))

    def _filled_turn(self, index: int) -> TurnPlan:
        filled = self._filled(("turns", index), ScenarioSpec)
        return replace(TurnPlan.of(filled.spec.turns[0], filled.document, 0), index=index)

    def _filled(self, part: KeyPath, model: type[_Spec]) -> Source[_Spec]:
        """The file cut down to one part, with the captures so far in it."""
        assert self._template is not None, "only a template has captures"
        template = replace(self._template, operators=self._run.scenario.plugins.operators)
        try:
            document = template.fill(self._captured, part)
            return Source.of(validate(document, model), document)
        except UsageError as error:
            message = f"a captured value does not fit here: {error.message}"
            raise ExpectationError(message, error.place) from None


@asynccontextmanager
async def set_up(
    run: ScenarioRun, errors: list[SignoffError] | None = None, is_judged: bool = True
) -> AsyncIterator[None]:
    """Run `before` and enter the plugins' hooks. However things end, leave them and run `after`.

    What fails then goes into `errors`. Without that, the first is raised if nothing else is.
    """
    failures = [] if errors is None else errors
    has_ended = False
    try:
        await _run_until_one_fails(run, run.scenario.before)
        await run.hooks.enter()
        yield
        has_ended = True
    finally:
        failures += await run.hooks.leave(is_judged and has_ended)
        for command in run.scenario.after:
            try:
                await _run_until_one_fails(run, [command])
            except SignoffError as error:
                failures.append(error)
    if failures and errors is None:
        raise failures[0]


async def _run_until_one_fails(run: ScenarioRun, commands: Sequence[Command]) -> None:
    for command in commands:
        finished = await run.execute(command, needs_output=False)
        if finished.status:
            raise SetupError(finished.failure(command), command.place)
