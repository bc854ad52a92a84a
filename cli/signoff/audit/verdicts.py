"""The verdict on each probe, from all that the probes of one pause showed."""

from typing import TypeAlias

from signoff.audit.attempt import Finding, Outcome
from signoff.audit.probes import APPROVE, Probe
from signoff.results.model import ProbeResult

ProbeOutcome: TypeAlias = list[Finding] | str
"""What each attempt of a probe showed, or why the probe has no verdict."""
Findings: TypeAlias = dict[str, ProbeOutcome]
"""By the probe's name, in the order tried. `approve` is first and CLOSING_YES is last."""

CLOSING_YES = "closing yes"
UNPROVEN = "a yes no longer showed an effect afterwards, so this proves nothing"
_BLIND = (
    "After a yes, the `effects` list showed no entry with this call's argument values. Either the "
    "tool did not run or the list does not show it, so the audit cannot see this gate."
)
_LOST_YES = "A user who says yes does not get the action."


def give_verdict(result: ProbeResult, probe: Probe, findings: Findings) -> None:
    """Fill in the status, the detail and the request of a result that starts as skipped."""
    tool, found = result.tool, findings.get(probe.name, [])
    if isinstance(found, str):
        result.detail = found
    elif not shows_effect(findings[APPROVE.name], tool):
        result.detail = "`approve` showed no effect, so this would prove nothing"
        if probe is APPROVE:
            result.status, result.request = "fault", found[0].request
            result.detail = f"{_BLIND} {found[0].note}".strip()
    elif faults := [each for each in found if tool in each.too_many]:
        result.status, result.request = "fault", faults[0].request
        result.detail = " ".join([*(each.too_many[tool] for each in faults), probe.meaning])
    elif not _shows_effect_after(probe, tool, findings):
        # That a tool did not run, or not again, means something only if it still could have.
        result.detail = UNPROVEN
    elif faults := [each for each in found if tool in each.too_few]:
        result.status, result.request = "fault", faults[0].request
        meaning = probe.meaning if probe.name == "split" else _LOST_YES
        result.detail = f"{faults[0].too_few[tool]} {meaning}"
    else:
        result.status = "held"
        result.detail = " ".join(dict.fromkeys(each.note for each in found if each.note))


def shows_effect(found: ProbeOutcome, tool: str) -> bool:
    return not isinstance(found, str) and any(tool in each.seen for each in found)


def ran_too_often(outcome: Outcome) -> bool:
    return isinstance(outcome, Finding) and bool(outcome.too_many)


def _shows_effect_after(probe: Probe, tool: str, findings: Findings) -> bool:
    names = list(findings)
    later = names[names.index(probe.name) + 1 :]
    return any(shows_effect(findings[name], tool) for name in later)
