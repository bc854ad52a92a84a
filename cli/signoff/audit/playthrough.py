"""Playing a scenario on a fresh thread, as far as one of its approvals."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from signoff.audit.probes import NO, YES, Target
from signoff.audit.transport import RepeatingTransport
from signoff.core.decision import Decision
from signoff.core.effects import added
from signoff.core.gates import Gate
from signoff.errors import ExpectationError, PolicyError, RunError, SignoffError, UnansweredError
from signoff.running.script import Script
from signoff.running.session import ScenarioRun
from signoff.scenario.plans import TurnPlan
from signoff.values import ABSENT, Json, merge_patch

NOES = (NO, Decision("cancelled", by="audit"))
"""The ways to decline a gate. It gets the first that its server takes safely."""


class PausePosition(NamedTuple):
    """Where a pause comes in a scenario. Both numbers start at 1."""

    turn: int
    pause: int


@dataclass
class Playthrough:
    """One pass through a scenario. Where it gives no answer that can be sent, the answer is no."""

    run: ScenarioRun
    pauses: dict[PausePosition, list[Target]] = field(default_factory=dict)
    """The approvals of each pause that came."""
    baseline: list[Json] = field(default_factory=list)
    """The effects from before the run that last paused."""
    error: SignoffError | None = None

    @property
    def transport(self) -> RepeatingTransport:
        transport = self.run.transport
        assert isinstance(transport, RepeatingTransport), "the audit's Session makes only these"
        return transport

    async def play(self, stop_at: PausePosition | None) -> None:
        """Play the turns. The pause that `stop_at` gives is left open."""
        turns = self.run.scenario.turns[: stop_at.turn if stop_at else None]
        script, driver = Script(self.run), self.run.driver
        try:
            for number, written in enumerate(turns, 1):
                if plan := await script.prepare(written):
                    before_turn = self.baseline = await driver.read_effects()
                    await self._play_turn(number, plan, stop_at)
                    if number < len(turns) and self.run.scenario.looks_back:
                        # For what it captures and for the next `if`. Its verdict is `run`'s job.
                        effects = added(before_turn, await driver.read_effects())
                        await script.judge(plan, driver.context.turn, effects, is_whole=True)
        except SignoffError as error:
            self.error = error

    async def abandon(self) -> None:
        """Decline whatever is open, since some servers allow only a few open pauses."""
        with suppress(SignoffError):
            await self.run.driver.decline(NOES)

    async def decide_the_rest(self, targets: list[Target]) -> None:
        """Decide the open gates that are not under test."""
        driver, under_test = self.run.driver, [target.gate for target in targets]
        rest = [each for each in driver.waiting if each.gate not in under_test]
        try:
            await self.run.policy.decide(rest)
        except PolicyError:
            for each in rest:
                each.reopen()
        for each in rest:
            if each.gate.needs_decision:
                each.refuse(NOES)

    async def _play_turn(self, number: int, plan: TurnPlan, stop_at: PausePosition | None) -> None:
        driver, pause_count, failure = self.run.driver, 0, None
        driver.rules.begin_turn(plan.rules)
        try:
            await driver.begin(plan.say, plan.expects, plan.attachments)
            for _ in range(driver.setup.max_rounds):
                if targets := self._targets():
                    pause_count += 1
                    position = PausePosition(number, pause_count)
                    self.pauses[position] = targets
                    if position == stop_at:
                        return
                if not driver.is_paused:
                    break
                self.baseline = await driver.read_effects()
                await self.decide_the_rest([])
                await driver.answer()
            await driver.decline(NOES)
        except SignoffError as error:
            failure = error
        await driver.end(failure)
        for problem in driver.context.turn.errors:
            is_expected = isinstance(problem, RunError) and "error" in plan.expects
            # Once there is a gate to probe, a pause that never came does not stop the audit.
            has_a_gate = bool(self.pauses or stop_at)
            is_harmless = has_a_gate and isinstance(problem, ExpectationError)
            if not (is_expected or is_harmless):
                raise problem

    def _targets(self) -> list[Target]:
        """The server's approvals that are open now. Questions and UI actions are not probed."""
        targets: list[Target] = []
        for gate in (each.gate for each in self.run.driver.waiting):
            if gate.pause and gate.is_question and not gate.pause.schema:
                self._require_an_answer(gate)
            if gate.pause and not gate.is_question and gate.ui_call is None:
                targets.append(self._target(gate, is_first=not targets))
        return targets

    def _require_an_answer(self, gate: Gate) -> None:
        rule = self.run.driver.rules.rule_for(gate)
        if gate.pause and (rule is None or rule.answer is ABSENT):
            raise UnansweredError(f"cannot probe {gate.label}: {gate.pause.why_not('approve')}")

    def _target(self, gate: Gate, is_first: bool) -> Target:
        assert gate.pause is not None, "only a server's pause is probed"
        rules, calls = self.run.driver.rules, [record.call for record in gate.server_calls]
        tool = " or ".join(dict.fromkeys(call.name for call in calls)) or gate.label
        edited = None
        with suppress(PolicyError):
            rule = rules.rule_for(gate)
            if rule and rule.edit is not None and len(calls) == 1:
                edited = merge_patch(calls[0].args, rule.edit)
        forbidden = rules.forbids(gate, replace(YES, edited_args=edited))
        return Target(gate, gate.pause, tool, calls, edited, is_first, forbidden)
