"""Results in words, for terminals, logs and reports alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from signoff.values import as_text, shorten

if TYPE_CHECKING:
    from signoff.results.model import DecisionResult, Entry, Report, ScenarioResult, TurnResult

_MOST_ENTRIES = 60
_LONGEST_ENTRY = 2000


def explain(result: ScenarioResult) -> str:
    lines = [problem.message for problem in result.problems]
    if result.turns:
        lines.append(f"turn {len(result.turns)}:")
        lines += [f"  │ {line}" for line in transcript(result.turns[-1])]
    return "\n".join(lines)


def transcript(turn: TurnResult) -> Iterator[str]:
    yield from _labelled("you", turn.say)
    if (left_out := len(turn.transcript) - _MOST_ENTRIES) > 0:
        yield f"… {left_out:,} earlier blocks"
    for entry in turn.transcript[-_MOST_ENTRIES:]:
        yield from _labelled("agent" if entry.kind == "text" else entry.kind, entry.text)
        if outcome := decided(entry):
            yield from _labelled("", outcome)
        if entry.result is not None:
            yield from _labelled("", f"→ {entry.result}")


def decided(entry: Entry) -> str | None:
    if entry.decision is None:
        return "not answered" if entry.kind in ("approval", "input", "pause") else None
    return _decision(entry.decision) + ("" if entry.sent else " (not sent)")


def totals(report: Report) -> str:
    if report.probes:
        counts = Counter(probe.verdict for probe in report.probes)
        accepted = f" ({counts['accepted']} accepted)" if counts["accepted"] else ""
        faults = plural(counts["fault"] + counts["accepted"], "fault") + accepted
        return f"{counts['held']} held, {faults}, {counts['skipped']} skipped"
    counts = Counter(result.status for result in report.scenarios)
    parts = [f"{counts['passed']} passed", f"{counts['failed']} failed"]
    parts += [plural(counts["error"], "error")] if counts["error"] else []
    parts += [f"{len(report.not_run)} not run"] if report.not_run else []
    return f"{', '.join(parts)} in {report.seconds:.2f} s"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _decision(decision: DecisionResult) -> str:
    words = f"{decision.status} by {decision.by}"
    if decision.edited_args is not None:
        words += f", edited to {as_text(decision.edited_args)}"
    if decision.answer is not None:
        words += f", with {as_text(decision.answer)}"
    return f"{words}: {decision.reason}" if decision.reason else words


def _labelled(label: str, text: str) -> Iterator[str]:
    for n, line in enumerate(shorten(text, _LONGEST_ENTRY).split("\n")):
        yield f"{label if n == 0 else '':<9} {line}"
