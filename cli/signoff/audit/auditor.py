"""Putting each approval of a scenario through every probe."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from signoff.attachments import without_bytes
from signoff.audit.attempt import Finding, RepeatingTransport, quoted, try_attempt
from signoff.audit.probes import APPROVE, PROBES, Probe, Target, why_skipped
from signoff.audit.walk import NOES, Walk
from signoff.errors import ExpectationError, SignoffError
from signoff.redaction import Redactor
from signoff.results.model import ProbeResult, redacted
from signoff.running.script import set_up
from signoff.running.session import ScenarioRun, Session
from signoff.scenario.resolve import Scenario
from signoff.transport import Transport

MOST_RUNS = 2 + sum(probe.most_runs for probe in PROBES)
"""Per approval: every probe failing, the first pass that finds it, and the closing yes."""
REPLAYS = 2 + sum(len(probe.attempts) for probe in PROBES)

_Findings: TypeAlias = dict[str, list[Finding] | str]
"""By probe, in the order tried: what each attempt showed, or why the probe was skipped."""

_CLOSING_YES = "closing yes"
_BLIND = (
    "After a yes, the `effects` list showed no entry with this call's argument values. Either the "
    "tool did not run or the list does not show it, so the audit cannot see this gate."
)
_STOPPED = "a yes no longer showed an effect afterwards, so this proves nothing"
_LOST = "A user who says yes does not get the action."
_gates = count()


def repeating(scenario: Scenario, redactor: Redactor, live: Callable[[], Transport]) -> Transport:
    """The transport for an audit's Session."""
    return RepeatingTransport(live(), scenario.setup.timeout)


class Auditor:
    """The audit of one scenario."""

    def __init__(self, scenario: Scenario, session: Session) -> None:
        # The probes count the effects themselves, since they break the promises on purpose.
        setup = replace(scenario.setup, has_effects=False)
        self._scenario = replace(scenario, setup=setup)
        self._session = session
        self.run: ScenarioRun | None = None
        """The conversation under way."""

    async def results(self) -> AsyncIterator[list[ProbeResult]]:
        """A row of results for each tool at each pause."""
        async with self._walking(stop_at=None) as walk:
            if walk.error and walk.error.exit_code > 1:
                raise walk.error
        unproven = []
        for where, targets in walk.batches.items():
            findings = await self._probe_all(where, targets)
            for tool in dict.fromkeys(target.tool for target in targets):
                row = list(self._row(tool, targets, findings))
                unproven += [tool for result in row if result.detail == _STOPPED]
                yield redacted(redacted(row, walk.run.redactor), self._session.redactor)
        if walk.error:  # what lies beyond it has not been audited
            raise walk.error
        if unproven:
            raise ExpectationError(
                f"a yes to {unproven[0]} stopped showing an effect during the audit, so the later "
                "probes have no verdict. Give the tool enough to work on for every probe"
            )

    async def _probe_all(self, where: tuple[int, int], targets: list[Target]) -> _Findings:
        findings: _Findings = {}
        for probe in sorted(PROBES, key=lambda probe: probe is not APPROVE):
            if all(why_skipped(probe, targets, target.tool) for target in targets):
                continue
            findings[probe.name] = await self._probe(probe, where, targets)
            if not any(_shows(findings[APPROVE.name], target.tool) for target in targets):
                return findings
        if findings:
            # A tool can run out of things to do, and would then seem to hold against anything.
            findings[_CLOSING_YES] = await self._probe(APPROVE, where, targets)
        return findings

    async def _probe(
        self, probe: Probe, where: tuple[int, int], expected: list[Target]
    ) -> list[Finding] | str:
        findings: list[Finding] = []
        for attempt in probe.attempts:
            async with self._walking(stop_at=where) as walk:
                targets = walk.batches.get(where, [])
                outcome: Finding | str | None = _why_not_probed(walk, targets, expected)
                if outcome:
                    with suppress(SignoffError):
                        await walk.run.driver.decline(NOES)
                else:
                    outcome = await try_attempt(probe, attempt, walk, targets)
            if isinstance(outcome, Finding):
                findings.append(outcome)
            elif not any(each.too_many for each in findings):
                return outcome
        return findings

    @asynccontextmanager
    async def _walking(self, stop_at: tuple[int, int] | None) -> AsyncIterator[Walk]:
        """A new conversation that has come that far, between its `before` and its `after`."""
        self.run = self._session.open(self._scenario)
        async with set_up(self.run, is_judged=False):  # like `expect`, assertions are for `run`
            walk = Walk(self.run)
            await walk.go(stop_at)
            yield walk

    def _row(self, tool: str, targets: list[Target], findings: _Findings) -> Iterator[ProbeResult]:
        gate, scenario = next(_gates), self._scenario
        for probe in PROBES:
            result = ProbeResult(probe.name, tool, "skipped", "", scenario.name, scenario.file)
            result.detail, result.gate = why_skipped(probe, targets, tool) or "", gate
            if not result.detail:
                _give_verdict(result, probe, findings)
            result.request = without_bytes(result.request, scenario.attachments)
            result.accepted = result.status == "fault" and probe.name in scenario.accept_faults
            yield result


def _give_verdict(result: ProbeResult, probe: Probe, findings: _Findings) -> None:
    tool, found = result.tool, findings.get(probe.name, [])
    if isinstance(found, str):
        result.detail = found
    elif not _shows(findings[APPROVE.name], tool):
        result.detail = "`approve` showed no effect, so this would prove nothing"
        if probe is APPROVE:
            result.status, result.request = "fault", found[0].request
            result.detail = f"{_BLIND} {found[0].note}".strip()
    elif faults := [each for each in found if tool in each.too_many]:
        result.status, result.request = "fault", faults[0].request
        result.detail = " ".join([*(each.too_many[tool] for each in faults), probe.meaning])
    elif not _still_shows_after(probe, tool, findings):
        result.detail = _STOPPED
    elif faults := [each for each in found if tool in each.too_few]:
        result.status, result.request = "fault", faults[0].request
        meaning = probe.meaning if probe.name == "split" else _LOST
        result.detail = f"{faults[0].too_few[tool]} {meaning}"
    else:
        result.status = "held"
        result.detail = " ".join(dict.fromkeys(filter(None, (each.note for each in found))))


def _shows(found: list[Finding] | str, tool: str) -> bool:
    return not isinstance(found, str) and any(tool in each.seen for each in found)


def _still_shows_after(probe: Probe, tool: str, findings: _Findings) -> bool:
    """That a tool did not run, or not again, means something only if it still could have."""
    later = list(findings.values())[list(findings).index(probe.name) + 1 :]
    return any(_shows(found, tool) for found in later)


def _why_not_probed(walk: Walk, targets: list[Target], expected: list[Target]) -> str | None:
    """A model may propose something else each time."""
    if Counter(t.tool for t in targets) != Counter(t.tool for t in expected):
        return f"the pause did not come again{quoted(walk.error)}"
    return next(filter(None, (target.forbidden for target in targets)), None)
