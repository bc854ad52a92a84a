"""The audit of one scenario: finding its approvals, and putting each through every probe."""

from collections.abc import AsyncIterator, Callable, Iterator
from itertools import count

from signoff.attachments import without_bytes
from signoff.audit.parallel import ParallelProber, why_not_parallel
from signoff.audit.prober import Conversations, Prober
from signoff.audit.probes import PROBES, Target, why_skipped
from signoff.audit.verdicts import UNPROVEN, Findings, give_verdict
from signoff.errors import ExpectationError, InterruptionError
from signoff.redaction import Redactor
from signoff.results.model import ProbeResult, redacted
from signoff.running.runner import interruption
from signoff.running.session import Session
from signoff.scenario.resolve import Scenario

MAX_TOOL_RUNS = 2 + sum(probe.max_tool_runs for probe in PROBES)
"""For each approval: every probe failing, the first pass that finds it, and the closing yes."""
MAX_CONVERSATIONS = 2 + sum(len(probe.attempts) for probe in PROBES)
"""For each approval: one for each attempt, the first pass, and the closing yes."""

_row_numbers = count()


class Auditor:
    """The audit of one scenario."""

    def __init__(
        self, scenario: Scenario, session: Session, jobs: int, tell: Callable[[str], None]
    ) -> None:
        """`tell` gets a line for the user if the probes run one at a time in spite of `jobs`."""
        self._scenario, self._session, self._jobs, self._tell = scenario, session, jobs, tell
        self._conversations = Conversations(scenario, session)

    async def results(self) -> AsyncIterator[list[ProbeResult]]:
        """A row of results for each tool at each pause."""
        if self._jobs > 1 and (reason := why_not_parallel(self._scenario)):
            self._jobs = 1
            self._tell(f"the probes run one at a time, because {reason}")
        async with self._conversations.open(stop_at=None) as first_pass:
            # After a mere failed expectation, the pauses that came before it can still be probed.
            if first_pass.error and first_pass.error.exit_code > ExpectationError.exit_code:
                raise first_pass.error
        unproven = []
        for position, targets in first_pass.pauses.items():
            prober = Prober(self._conversations, position, targets)
            findings = await self._probe(prober, first_pass.run.redactor)
            for tool in dict.fromkeys(target.tool for target in targets):
                row = list(self._row(tool, targets, findings))
                if any(result.detail == UNPROVEN for result in row):
                    unproven.append(tool)
                yield redacted(redacted(row, first_pass.run.redactor), self._session.redactor)
        if first_pass.error:  # what lies beyond it has not been audited
            raise first_pass.error
        if unproven:
            raise ExpectationError(
                f"a yes to {unproven[0]} stopped showing an effect during the audit, so the later "
                "probes have no verdict. Give the tool enough to work on for every probe"
            )

    def interruption(self) -> InterruptionError:
        """What to tell the user once `results` has been cancelled."""
        runs = self._conversations.interrupted
        if len(runs) <= 1:
            return interruption(runs[0] if runs else None)
        summary = interruption(None).message
        lines = [summary]
        for run in runs:
            if details := interruption(run).message.removeprefix(summary):
                lines.append(f"  thread {run.driver.thread.id}:{details}")
        return InterruptionError("\n".join(lines))

    async def _probe(self, prober: Prober, redactor: Redactor) -> Findings:
        def on_fallback(reason: str) -> None:
            self._jobs = 1  # the same would only happen again at the next pause
            reason = self._session.redactor.text(redactor.text(reason))
            self._tell(f"starting again, one probe at a time, because {reason}")

        if self._jobs == 1:
            return await prober.probe_in_turn()
        return await ParallelProber(prober, self._jobs, on_fallback).probe()

    def _row(self, tool: str, targets: list[Target], findings: Findings) -> Iterator[ProbeResult]:
        row_number, scenario = next(_row_numbers), self._scenario
        for probe in PROBES:
            reason = why_skipped(probe, targets, tool) or ""
            result = ProbeResult(
                probe.name, tool, "skipped", reason, scenario.name, scenario.file, gate=row_number
            )
            if not reason:
                give_verdict(result, probe, findings)
            result.request = without_bytes(result.request, scenario.attachments)
            result.accepted = result.status == "fault" and probe.name in scenario.accept_faults
            yield result
