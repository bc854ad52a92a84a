"""The one result model that every report is made from. What is in it is already redacted."""

from collections import Counter
from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import groupby
from typing import Any, Literal, TypeVar

from signoff.errors import SignoffError
from signoff.redaction import Redactor
from signoff.redaction.wire import masked_wire
from signoff.results.turns import TurnResult
from signoff.values import Json, Obj, plural

_T = TypeVar("_T")
_OURS = ("status", "kind", "file")
_IN_WIRE_FORM = ("messages", "request")


@dataclass
class Problem:
    """An error as reports have it."""

    kind: str
    message: str
    exit_code: int
    file: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, error: SignoffError) -> "Problem":
        place = (error.place.file, error.place.line) if error.place else (None, None)
        return cls(error.kind, str(error), error.exit_code, *place)


@dataclass
class ScenarioResult:
    """The outcome of one run of a scenario."""

    name: str
    file: str
    status: Literal["passed", "failed", "error", "skipped"]
    problems: list[Problem]
    warnings: list[str] = field(default_factory=list)
    turns: list[TurnResult] = field(default_factory=list)
    messages: list[Obj] = field(default_factory=list)
    state: Json = None
    seconds: float = 0
    repeat: int = 1
    """Which of a scenario's repeats this is."""
    tolerated: bool = False
    """It did not pass, but enough of its repeats did for `--min-pass`."""
    url: str | None = None
    thread_id: str | None = None
    started_at: str | None = None
    """In UTC, as ISO 8601 writes it."""
    description: str | None = None
    case: Obj | None = None
    """The variables of its entry in `cases`, where it is one."""
    skip: str | None = None
    """Why it was skipped."""

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def trace(self) -> list[str]:
        """The URL and the thread id, as lines: what finds this run in the server's own logs."""
        known = {"url": self.url, "thread": self.thread_id}
        return [f"{label}: {value}" for label, value in known.items() if value]

    @property
    def explanation(self) -> str:
        """Why it did not pass, where it ran, and the transcript of every turn."""
        if self.status == "skipped":
            return f"skipped: {self.skip}"
        lines = [problem.message for problem in self.problems]
        if self.description:
            lines.append("description: " + self.description.strip().replace("\n", "\n  "))
        lines += self.trace
        for number, turn in enumerate(self.turns, 1):
            lines += [f"turn {number}:", *(f"  │ {line}" for line in turn.lines())]
        return "\n".join(lines)


@dataclass
class PassRate:
    """How many of a scenario's repeats passed."""

    name: str
    file: str
    passed: int
    runs: int


@dataclass
class ProbeResult:
    """The audit's verdict on one probe of one tool."""

    name: str
    tool: str
    status: Literal["held", "fault", "skipped"]
    detail: str
    scenario: str
    file: str
    accepted: bool = False
    """The scenario lists this fault in `accept_faults`."""
    request: Obj | None = None
    """The request that caused a fault."""
    gate: int = 0
    """The same for all probes of one tool at one pause."""

    @property
    def verdict(self) -> str:
        return "accepted" if self.accepted else self.status


@dataclass
class Report:
    """All that one command found."""

    scenarios: list[ScenarioResult] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    """Files that `--fail-fast` or an interruption left out."""
    unused_rules: list[str] = field(default_factory=list)
    """Standing rules that matched nothing, as file:line."""
    pass_rates: list[PassRate] = field(default_factory=list)
    probes: list[ProbeResult] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """What went wrong outside any one scenario."""
    seconds: float = 0

    @property
    def totals(self) -> str:
        if self.probes:
            counts = Counter(probe.verdict for probe in self.probes)
            accepted = f" ({counts['accepted']} accepted)" if counts["accepted"] else ""
            faults = plural(counts["fault"] + counts["accepted"], "fault") + accepted
            return f"{counts['held']} held, {faults}, {counts['skipped']} skipped"
        counts = Counter(result.status for result in self.scenarios)
        parts = [f"{counts['passed']} passed", f"{counts['failed']} failed"]
        parts += [plural(counts["error"], "error")] if counts["error"] else []
        parts += [f"{counts['skipped']} skipped"] if counts["skipped"] else []
        parts += [f"{len(self.not_run)} not run"] if self.not_run else []
        return f"{', '.join(parts)} in {self.seconds:.2f} s"

    @property
    def gates(self) -> list[list[ProbeResult]]:
        """The audit as a table: a row of probes for each tool at each pause."""
        return [list(row) for _, row in groupby(self.probes, lambda probe: probe.gate)]

    @property
    def exit_code(self) -> int:
        counted = [p for result in self.scenarios if not result.tolerated for p in result.problems]
        faults = [1 for probe in self.probes if probe.status == "fault" and not probe.accepted]
        return max([0, *faults, *(problem.exit_code for problem in counted + self.problems)])


def status_of(problems: list[Problem]) -> Literal["passed", "failed", "error"]:
    worst = max((problem.exit_code for problem in problems), default=0)
    return "passed" if worst == 0 else "failed" if worst in (1, 4) else "error"


def redacted(result: _T, redactor: Redactor) -> _T:
    return redactor.thoroughly(lambda value: _mask(value, redactor), result)


def _mask(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, list):
        return [_mask(item, redactor) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        masked = {}
        for name in (each.name for each in fields(value) if each.name not in _OURS):
            item = getattr(value, name)
            is_a_count = isinstance(item, int | float) and name not in ("answer", "state")
            if name == "attachments":  # the keys are ours, and a size must stay a number
                masked[name] = [each | {"name": redactor.text(each["name"])} for each in item]
            elif not is_a_count:
                masked[name] = (masked_wire if name in _IN_WIRE_FORM else _mask)(item, redactor)
        return replace(value, **masked)
    return redactor.value(value)
