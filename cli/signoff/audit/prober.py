"""Trying probes on one pause of a scenario, each attempt in a conversation of its own."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from signoff.audit.attempt import Finding, Outcome, error_suffix, try_attempt
from signoff.audit.playthrough import PausePosition, Playthrough
from signoff.audit.probes import APPROVE, PROBES, Attempt, Probe, Target, why_skipped
from signoff.audit.verdicts import CLOSING_YES, Findings, ProbeOutcome, ran_too_often, shows_effect
from signoff.running.script import set_up
from signoff.running.session import ScenarioRun, Session
from signoff.scenario.resolve import Scenario


class Conversations:
    """The conversations that the audit of one scenario opens."""

    def __init__(self, scenario: Scenario, session: Session) -> None:
        # The probes count the effects themselves, since they break the promises on purpose.
        self._scenario = replace(scenario, setup=replace(scenario.setup, has_effects=False))
        self._session = session
        self.interrupted: list[ScenarioRun] = []
        """Those that were under way when the audit was cancelled."""

    @asynccontextmanager
    async def open(self, stop_at: PausePosition | None) -> AsyncIterator[Playthrough]:
        """A new conversation that has come that far, between its `before` and its `after`."""
        run = self._session.open(self._scenario)
        try:
            async with set_up(run, is_judged=False):  # like `expect`, assertions are for `run`
                playthrough = Playthrough(run)
                await playthrough.play(stop_at)
                yield playthrough
        except asyncio.CancelledError:
            self.interrupted.append(run)
            raise


class Prober:
    """Tries probes on one pause."""

    def __init__(
        self, conversations: Conversations, position: PausePosition, expected: list[Target]
    ) -> None:
        """`expected` are the approvals that the pause held when the scenario was first played."""
        self._conversations, self._position, self._expected = conversations, position, expected
        applicable = [probe for probe in PROBES if _applies(probe, expected)]
        self.probes = sorted(applicable, key=lambda probe: probe is not APPROVE)
        """Those that apply. `approve` is first: unless it shows an effect, no other counts."""

    async def probe_in_turn(self) -> Findings:
        """Try every probe, one attempt at a time."""
        findings: Findings = {}
        for probe in self.probes:
            findings[probe.name] = await self._probe(probe)
            if not self.sees_an_effect(findings[APPROVE.name]):
                return findings
        if findings:
            # A tool can run out of things to do, and would then seem to hold against anything.
            findings[CLOSING_YES] = await self._probe(APPROVE)
        return findings

    def sees_an_effect(self, found: ProbeOutcome) -> bool:
        return any(shows_effect(found, target.tool) for target in self._expected)

    @asynccontextmanager
    async def reach_pause(self) -> AsyncIterator[Playthrough]:
        """A new conversation that has stopped at the pause, if that came again."""
        async with self._conversations.open(self._position) as playthrough:
            yield playthrough

    async def answer(
        self,
        playthrough: Playthrough,
        probe: Probe,
        attempt: Attempt,
        on_counted: Callable[[], None] | None = None,
    ) -> Outcome:
        if reason := self.why_not_probed(playthrough):
            await playthrough.abandon()
            return reason
        targets = playthrough.pauses[self._position]
        return await try_attempt(probe, attempt, playthrough, targets, on_counted)

    def why_not_probed(self, playthrough: Playthrough) -> str | None:
        """Why this conversation is of no use. A model may propose something else each time."""
        targets = playthrough.pauses.get(self._position, [])
        if Counter(each.tool for each in targets) != Counter(each.tool for each in self._expected):
            return f"the pause did not come again{error_suffix(playthrough.error)}"
        return next((target.forbidden for target in targets if target.forbidden), None)

    async def _probe(self, probe: Probe) -> ProbeOutcome:
        findings: list[Finding] = []
        for attempt in probe.attempts:
            async with self.reach_pause() as playthrough:
                outcome = await self.answer(playthrough, probe, attempt)
            if isinstance(outcome, Finding):
                findings.append(outcome)
            elif not any(map(ran_too_often, findings)):  # a fault stands, whatever follows it
                return outcome
        return findings


def _applies(probe: Probe, targets: list[Target]) -> bool:
    return not all(why_skipped(probe, targets, target.tool) for target in targets)
