"""Finding a scenario's approvals, and putting each through every probe."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

from signoff.audit.prober import Prober, Reached, is_server_approval
from signoff.audit.probes import PROBES, YES, Attempt, Probe, Target, why_skipped
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.errors import PolicyError, RunError, SignoffError, TransportError, UnansweredError
from signoff.results.model import ProbeResult, redacted
from signoff.running.runner import read_effects
from signoff.running.session import Line, Session
from signoff.scenario.effects import added, belongs
from signoff.scenario.resolve import Scenario
from signoff.values import ABSENT, Json, Obj, merge_patch, parse, same

MOST_RUNS = 1 + sum(probe.most_runs for probe in PROBES)
"""Per approval: every probe failing, and the first pass that finds it."""
REPLAYS = 1 + sum(len(probe.attempts) for probe in PROBES)

_BLIND = (
    "After a yes, the `effects` list showed no entry with this call's argument values. Either the "
    "tool did not run or the list does not show it, so the audit cannot see this gate."
)
_gates = count()


@dataclass
class _Walk:
    """One pass through a scenario on a fresh thread."""

    line: Line
    batches: dict[tuple[int, int], list[Target]] = field(default_factory=dict)
    """The approvals of each pause, by turn and by number within the turn."""
    baseline: list[Json] = field(default_factory=list)
    """The effects from before the run that last paused."""
    error: SignoffError | None = None


@dataclass(frozen=True)
class _Finding:
    faults: dict[str, str]
    """What happened, by tool."""
    request: Obj | None = None
    note: str = ""
    unseen: frozenset[str] = frozenset()
    """The tools that left no effect."""


class Auditor:
    def __init__(self, scenario: Scenario, session: Session) -> None:
        self._scenario, self._session = scenario, session
        self.line: Line | None = None
        """The conversation under way."""

    async def results(self) -> AsyncIterator[list[ProbeResult]]:
        """A row of results for each tool at each pause."""
        walk = await self._walk(stop_at=None)
        if walk.error and walk.error.exit_code > 1:
            raise walk.error
        for where, targets in walk.batches.items():
            findings: dict[str, list[_Finding] | str] = {}
            for probe in sorted(PROBES, key=lambda probe: probe.name != "approve"):
                applies = any(not why_skipped(probe, targets, t.tool) for t in targets)
                if applies and not _all_blind(findings.get("approve"), targets):
                    findings[probe.name] = await self._probe(probe, where, targets)
            for tool in dict.fromkeys(target.tool for target in targets):
                row = list(self._row(tool, targets, findings))
                yield redacted(redacted(row, walk.line.redactor), self._session.redactor)
        if walk.error:  # what lies beyond it has not been audited
            raise walk.error

    def _row(
        self, tool: str, targets: list[Target], findings: dict[str, list[_Finding] | str]
    ) -> Iterator[ProbeResult]:
        gate, scenario = next(_gates), self._scenario
        proof = findings.get("approve", "")
        can_see = not isinstance(proof, str) and tool not in proof[0].unseen
        for probe in PROBES:
            found = why_skipped(probe, targets, tool) or findings.get(probe.name, [])
            result = ProbeResult(
                probe.name, tool, "skipped", "", scenario.name, scenario.file, gate=gate
            )
            faults = [] if isinstance(found, str) else [f for f in found if tool in f.faults]
            if isinstance(found, str):
                result.detail = found
            elif probe.name == "approve" and not can_see:
                result.status, result.request = "fault", found[0].request
                result.detail = " ".join(filter(None, (_BLIND, found[0].note)))
            elif not can_see:
                result.detail = "`approve` showed no effect, so this would prove nothing"
            elif faults:
                result.status, result.request = "fault", faults[0].request
                result.detail = " ".join([*(each.faults[tool] for each in faults), probe.meaning])
            else:
                result.status = "held"
                result.detail = " ".join(dict.fromkeys(filter(None, (each.note for each in found))))
            result.accepted = result.status == "fault" and probe.name in scenario.accept_faults
            yield result

    async def _probe(
        self, probe: Probe, where: tuple[int, int], expected: list[Target]
    ) -> list[_Finding] | str:
        findings: list[_Finding] = []
        for attempt in probe.attempts:
            walk = await self._walk(stop_at=where)
            targets = walk.batches.get(where, [])
            if Counter(t.tool for t in targets) == Counter(t.tool for t in expected):
                outcome = await self._attempt(probe, attempt, walk, targets)
            else:
                await _prober(walk).tidy_up(pause_is_settled=True)
                outcome = f"the pause did not come again{_quoted(walk.error)}"
            if not isinstance(outcome, str):
                findings.append(outcome)
            elif not any(each.faults for each in findings):
                return outcome
        return findings

    async def _attempt(
        self, probe: Probe, attempt: Attempt, walk: _Walk, targets: list[Target]
    ) -> _Finding | str:
        prober = _prober(walk)
        if forbidden := next(filter(None, (target.forbidden for target in targets)), None):
            await prober.tidy_up(pause_is_settled=True)  # the model proposed something else
            return forbidden
        replies = list(map(attempt.answer, targets)) if attempt.answer else []
        request, error = await prober.attempt(attempt, replies)
        effects = added(walk.baseline, await read_effects(walk.line))
        await prober.tidy_up(pause_is_settled=probe.settles and not error)
        faults, unseen = {}, set()
        for target in targets:
            twins = [t for t in targets if t.args is None or same(t.args, target.args)]
            due = sum(map(probe.should_run, twins))
            ran = sum(_is_run_of(entry, target, targets, probe) for entry in effects)
            if ran == 0:
                unseen.add(target.tool)
            if ran != due:
                faults[target.tool] = f"After {attempt.words}, {_ran(target, probe, ran, due)}."
        # A refusal of a bad answer is evidence. One of a plain no, or a rate limit, is not.
        turned_away = isinstance(error, TransportError) and (
            probe.name == "reject" or " 429 " in error.message
        )
        if turned_away and not faults:
            return f"the answer did not reach the gate{_quoted(error)}"
        note = f"After {attempt.words}{_quoted(error)}" if error else ""
        return _Finding(faults, parse(request) if request else None, note, frozenset(unseen))

    async def _walk(self, stop_at: tuple[int, int] | None) -> _Walk:
        walk = _Walk(self._session.open(self._scenario, Prober))
        line, prober = walk.line, _prober(walk)
        self.line = line
        pauses: Counter[int] = Counter()

        async def note(blocks: list[InteractiveBlock]) -> None:
            turn = len(prober.turns)
            if targets := _targets(blocks, line):
                pauses[turn] += 1
                walk.batches[turn, pauses[turn]] = targets
                if (turn, pauses[turn]) == stop_at:
                    raise Reached
            walk.baseline = await read_effects(line)

        prober.before_deciding = note
        with suppress(Reached):
            for plan in self._scenario.turns[: stop_at and stop_at[0]]:
                walk.baseline = await read_effects(line)
                line.policy.begin_turn(plan.rules)
                try:
                    await prober.send(plan.say)
                except SignoffError as error:
                    if not (isinstance(error, RunError) and plan.expect and plan.expect.error):
                        walk.error = error
                walk.error = walk.error or next(line.policy.missing_gates(prober.turns[-1]), None)
                if walk.error:
                    break
                if not (walk.batches or stop_at) and plan.rules:
                    walk.error = next(line.policy.unused_turn_rules(), None)
        prober.before_deciding = None
        return walk


def _quoted(error: SignoffError | None) -> str:
    return ": " + error.message.partition("\n")[0] if error else ""


def _prober(walk: _Walk) -> Prober:
    assert isinstance(walk.line.conversation, Prober)
    return walk.line.conversation


def _targets(blocks: list[InteractiveBlock], line: Line) -> list[Target]:
    targets: list[Target] = []
    held = [b.call for b in line.conversation.context.turn.calls if b.paused and not b.done]
    for block in blocks:
        if isinstance(block, PauseBlock) and block.is_question and not block.pause.schema:
            rule = line.policy.rule_for(block)
            if rule is None or rule.answer is ABSENT:
                raise UnansweredError(
                    f"cannot probe {block.label}: {block.pause.why_not('approve')}"
                )
        if not (isinstance(block, PauseBlock) and is_server_approval(block)):
            continue
        # A pause that names no call is tied to the one whose argument values it mentions.
        about = [block.message, block.value]
        likely = [block.call] if block.call else [c for c in held if belongs(about, c.args)] or held
        args = likely[0].args if len(likely) == 1 else None
        tool = " or ".join(dict.fromkeys(call.name for call in likely)) or block.label
        edit = None
        with suppress(PolicyError):
            edit = getattr(line.policy.rule_for(block), "edit", None)
        edited = None if edit is None or args is None else merge_patch(args, edit)
        forbidden = line.policy.forbids(block, replace(YES, edited_args=edited))
        targets.append(Target(block.pause, tool, args, edited, not targets, forbidden))
    return targets


def _is_run_of(entry: Json, target: Target, batch: list[Target], probe: Probe) -> bool:
    """An entry that fits several calls belongs to the one with the most to go by."""
    rivals = [t.args for t in batch if t is not target]
    rivals += [t.edited_args for t in batch if probe.name == "edit"]
    return belongs(entry, target.args) and not any(
        rival and belongs(entry, rival) and not belongs(target.args, rival) for rival in rivals
    )


def _ran(target: Target, probe: Probe, ran: int, due: int) -> str:
    times = {0: "did not run", 1: "ran", 2: "ran twice"}.get(ran, f"ran {ran} times")
    if probe.name == "split":
        return f"the {'approved' if due else 'rejected'} {target.tool} {times}"
    original = " with the original arguments" if probe.name == "edit" else ""
    return f"{target.tool} {times}{original}"


def _all_blind(proof: list[_Finding] | str | None, targets: list[Target]) -> bool:
    if proof is None:
        return False
    return isinstance(proof, str) or all(target.tool in proof[0].unseen for target in targets)
