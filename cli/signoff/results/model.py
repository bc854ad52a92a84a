"""The one result model that every report is made from. What is in it is already redacted."""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import groupby
from typing import Any, Literal, TypeVar

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.turn import Turn
from signoff.errors import SignoffError, describe
from signoff.pauses.decision import UNPROMPTED
from signoff.redaction import Redactor
from signoff.results import narration
from signoff.values import ABSENT, Json, Obj

_T = TypeVar("_T")


@dataclass
class Problem:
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
class DecisionResult:
    tool: str | None
    call_id: str | None
    args: Obj | None
    edited_args: Obj | None
    reason: str | None
    status: str
    by: str
    message: str | None
    answer: Json

    @classmethod
    def of(cls, block: InteractiveBlock) -> "DecisionResult | None":
        call, decision = block.call, block.decision
        if decision is None or decision.by == UNPROMPTED:
            return None
        return cls(
            tool=call.name if call else None,
            call_id=call.id if call else None,
            args=call.args if call else None,
            edited_args=decision.edited_args,
            reason=decision.reason,
            status=decision.status,
            by=decision.by,
            message=block.message,
            answer=None if decision.answer is ABSENT else decision.answer,
        )


@dataclass
class Entry:
    """One block of a transcript."""

    kind: str
    text: str
    decision: DecisionResult | None = None
    sent: bool = False
    """Whether the decision went to the server."""
    result: str | None = None

    @property
    def outcome(self) -> str | None:
        """The decision and who made it, in words."""
        return narration.decided(self)

    @classmethod
    def of(cls, block: Block, sent: bool) -> "Entry":
        call = getattr(block, "inner", block)
        try:
            text = block.summary()
        except Exception as error:  # a plugin's block must not cost the report
            text = f"{type(block).__name__}.summary raised {describe(error)}"
        return cls(
            block.kind,
            text,
            DecisionResult.of(block) if isinstance(block, InteractiveBlock) else None,
            sent,
            call.result_text if isinstance(call, CallBlock) else None,
        )


@dataclass
class TurnResult:
    say: str
    text: str
    approvals: list[DecisionResult]
    """The decisions that were sent."""
    transcript: list[Entry]
    first_token_seconds: float | None

    @classmethod
    def of(cls, turn: Turn) -> "TurnResult":
        sent = set(turn.answered)
        entries = (Entry.of(block, block in sent) for block in turn.blocks)
        approvals = list(filter(None, map(DecisionResult.of, turn.answered)))
        first_token = turn.first_token and round(turn.first_token, 4)
        return cls(turn.say, turn.text, approvals, [e for e in entries if e.text], first_token)


@dataclass
class ScenarioResult:
    name: str
    file: str
    status: Literal["passed", "failed", "error"]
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

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def explanation(self) -> str:
        """Why it did not pass, with the transcript of the turn where it stopped."""
        return narration.explain(self)


@dataclass
class PassRate:
    name: str
    file: str
    passed: int
    runs: int


@dataclass
class ProbeResult:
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
        return narration.totals(self)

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
    return "passed" if worst == 0 else "failed" if worst == 1 else "error"


def redacted(result: _T, redactor: Redactor) -> _T:
    return redactor.thoroughly(lambda value: _mask(value, redactor), result)


def _mask(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, list):
        return [_mask(item, redactor) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        data = (each.name for each in fields(value) if each.name not in ("status", "kind", "file"))
        return replace(value, **{name: _mask(getattr(value, name), redactor) for name in data})
    return value if isinstance(value, int) else redactor.value(value)  # not a count of ours
