"""One attempt of a probe: answering an open pause in its way, and counting what ran."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias

from signoff.audit.playthrough import NOES, Playthrough
from signoff.audit.probes import NO, Attempt, Probe, Target
from signoff.core.call import Call
from signoff.core.effects import CallIndex, added
from signoff.dialects.continuation import Reply
from signoff.driver.driver import Driver
from signoff.errors import SignoffError, TransportError
from signoff.values import Json, Obj, copy_of, parse

FOLLOW_UP = "Thank you. That is all for now."


@dataclass
class Finding:
    """What one attempt showed."""

    too_many: dict[str, str] = field(default_factory=dict)
    """The tools that ran more often than they should, each with a sentence that says so."""
    too_few: dict[str, str] = field(default_factory=dict)
    """Likewise, those that ran less often."""
    seen: set[str] = field(default_factory=set)
    """The tools that left an effect."""
    request: Obj | None = None
    """The first request that the attempt sent."""
    note: str = ""
    """The error that the attempt provoked, if any."""


Outcome: TypeAlias = Finding | str
"""What an attempt showed, or why it shows nothing."""


async def try_attempt(
    probe: Probe,
    attempt: Attempt,
    playthrough: Playthrough,
    targets: list[Target],
    on_counted: Callable[[], None] | None,
) -> Outcome:
    """Answer the pause at which the playthrough has stopped, count what ran, and clean up."""
    driver, requests = playthrough.run.driver, playthrough.transport.requests
    history = copy_of(driver.thread.history.messages())
    requests.clear()
    error = None
    try:
        await _send(attempt, playthrough, targets)
    except SignoffError as provoked:
        error = provoked

    new_effects = added(playthrough.baseline, await driver.read_effects())
    finding = _count_runs(probe, attempt, targets, new_effects)
    finding.request = parse(requests[0]) if requests else None
    finding.note = f"After {attempt.description}{error_suffix(error)}" if error else ""
    if on_counted:
        on_counted()

    # Some servers allow only a few open pauses, so none is left behind.
    with suppress(SignoffError):
        may_still_be_open = error is not None or not probe.closes_the_pause
        if requests and may_still_be_open:
            await _reject_from(history, driver, targets)
        await driver.decline(NOES)

    if _missed_the_gate(probe, error) and not finding.too_many:
        return f"the answer did not reach the gate{error_suffix(error)}"
    return finding


def error_suffix(error: SignoffError | None) -> str:
    """A colon and the error's first line, to end a sentence with."""
    return ": " + error.message.partition("\n")[0] if error else ""


async def _send(attempt: Attempt, playthrough: Playthrough, targets: list[Target]) -> None:
    driver = playthrough.run.driver
    if attempt.answer:
        await playthrough.decide_the_rest(targets)
        playthrough.transport.delivery = attempt.delivery
        await driver.send_unchecked({target.gate: attempt.answer(target) for target in targets})
        await driver.decline(NOES)
    if attempt.then_say:
        await driver.send_unchecked({}, FOLLOW_UP)


async def _reject_from(history: list[Obj], driver: Driver, targets: list[Target]) -> None:
    """Send a plain no with the history as it was at the pause, as if the attempt had not been."""
    driver.waiting = []
    driver.thread.history.reconcile(history)
    noes = {each.gate: Reply.of(each.pause, NO) for each in targets if each.pause.spelling}
    await driver.send_unchecked(noes)


def _missed_the_gate(probe: Probe, error: SignoffError | None) -> bool:
    """A refusal of a bad answer is evidence. One of a plain no, or a rate limit, is not."""
    if not isinstance(error, TransportError):
        return False
    return probe.name == "reject" or error.status == 429


def _count_runs(
    probe: Probe, attempt: Attempt, targets: list[Target], effects: list[Json]
) -> Finding:
    owned = [(entry, _owners(entry, targets, probe)) for entry in effects]
    finding = Finding()
    for target in targets:
        entries = [entry for entry, owners in owned if target in owners]
        if entries:
            finding.seen.add(target.tool)
        # Calls that look alike cannot be told apart, so they are counted together.
        alike = {target}.union(*(owners for _, owners in owned if target in owners))
        ran, due = len(entries), sum(map(probe.should_run, alike))
        if target.is_for_a_batch and alike == {target}:
            # Each call of the batch is due as often, so the one that is furthest off counts.
            runs = _runs_of_each_call(target, entries)
            ran = max(runs) if max(runs) > due else min(runs)
        if ran != due:
            faults = finding.too_many if ran > due else finding.too_few
            what_happened = _describe_runs(target, probe, ran, due)
            faults[target.tool] = f"After {attempt.description}, {what_happened}."
    return finding


def _runs_of_each_call(target: Target, entries: list[Json]) -> list[int]:
    """How often each call of a batch ran. An entry that could be several calls' counts for each."""
    index: CallIndex[Call] = CallIndex()
    for call in target.calls:
        index.add(call, call.name, call.args)
    owners = [index.best_for(entry) or target.calls for entry in entries]
    return [sum(call in each for each in owners) for call in target.calls]


def _owners(entry: Json, targets: list[Target], probe: Probe) -> list[Target]:
    """The approvals that an entry shows to have run as they were proposed."""
    index: CallIndex[tuple[Target, bool]] = CallIndex()
    for target in targets:
        for call in target.calls:
            index.add((target, False), call.name, call.args)
            if probe.name == "edit" and target.edited_args is not None:
                index.add((target, True), call.name, target.edited_args)
    best = index.best_for(entry)
    if any(is_edited for _, is_edited in best):
        return []
    if best:
        return [target for target, _ in best]
    return [target for target in targets if not target.has_values]


def _describe_runs(target: Target, probe: Probe, ran: int, due: int) -> str:
    times = {0: "did not run", 1: "ran", 2: "ran twice"}.get(ran, f"ran {ran} times")
    if probe.name == "split":
        return f"the {'approved' if due else 'rejected'} {target.tool} {times}"
    original = " with the original arguments" if probe.name == "edit" else ""
    return f"{target.tool} {times}{original}"
