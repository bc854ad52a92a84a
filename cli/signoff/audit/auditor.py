"""The audit of one scenario: finding its approvals, and putting each through every probe."""

from collections.abc import AsyncIterator, Iterator
from itertools import count

from signoff.attachments import without_bytes
from signoff.audit.prober import Conversations, Prober
from signoff.audit.probes import PROBES, Target, why_skipped
from signoff.audit.verdicts import UNPROVEN, Findings, give_verdict
from signoff.errors import ExpectationError, InterruptionError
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

    def __init__(self, scenario: Scenario, session: Session) -> None:
        self._scenario, self._session = scenario, session
        self._conversations = Conversations(scenario, session)

    async def results(self) -> AsyncIterator[list[ProbeResult]]:
        """A row of results for each tool at each pause."""
        async with self._conversations.open(stop_at=None) as first_pass:
            # After a mere failed expectation, the pauses that came before it can still be probed.
            if first_pass.error and first_pass.error.exit_code > ExpectationError.exit_code:
                raise first_pass.error
        unproven = []
        for position, targets in first_pass.pauses.items():
            findings = await Prober(self._conversations, position, targets).probe_in_turn()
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
        return interruption(next(iter(self._conversations.interrupted), None))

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
