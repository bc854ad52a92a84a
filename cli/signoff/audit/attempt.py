"""Answering an open pause in one probe's way, and seeing what ran."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from signoff.audit.probes import NO, Attempt, Probe, Target
from signoff.audit.walk import NOES, Walk
from signoff.core.call import Call
from signoff.core.effects import CallIndex, added
from signoff.dialects.continuation import Reply
from signoff.errors import SignoffError, TransportError
from signoff.transport import ForwardingTransport, Transport
from signoff.values import Json, Obj, copy_of, parse

FOLLOW_UP = "Thank you. That is all for now."


class RepeatingTransport(ForwardingTransport):
    """A live transport that can send its next request twice, as a careless client would."""

    def __init__(self, live: Transport, timeout: float) -> None:
        super().__init__(live)
        self._timeout = timeout
        self.delivery = "once"
        self.requests: list[bytes] = []

    async def run(self, request: bytes, receive: Callable[[str], None]) -> None:
        delivery, self.delivery = self.delivery, "once"
        self.requests.append(request)
        twin = asyncio.create_task(self._send_unheard(request)) if delivery == "at once" else None
        try:
            await self.inner.run(request, receive)
        finally:
            if twin:
                await twin
        if delivery == "twice":
            await self._send_unheard(request)

    async def _send_unheard(self, request: bytes) -> None:
        with suppress(SignoffError, TimeoutError):
            async with asyncio.timeout(self._timeout):
                await self.inner.run(request, lambda data: None)


@dataclass
class Finding:
    """What one attempt showed, by tool."""

    too_many: dict[str, str] = field(default_factory=dict)
    too_few: dict[str, str] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    """The tools that left an effect."""
    request: Obj | None = None
    note: str = ""


async def try_attempt(
    probe: Probe, attempt: Attempt, walk: Walk, targets: list[Target]
) -> Finding | str:
    """What ran, or why the attempt shows nothing."""
    driver, transport = walk.run.driver, walk.run.transport
    assert isinstance(transport, RepeatingTransport), "the audit opens its conversations with one"
    history, error = copy_of(driver.thread.history.messages()), None
    transport.requests.clear()
    try:
        if attempt.answer:
            await walk.decide_the_rest(targets)
            transport.delivery = attempt.delivery
            await driver.send_unchecked({target.gate: attempt.answer(target) for target in targets})
            await driver.decline(NOES)
        if attempt.then_say:
            await driver.send_unchecked({}, FOLLOW_UP)
    except SignoffError as provoked:
        error = provoked
    finding = _judge(probe, attempt, targets, added(walk.baseline, await driver.read_effects()))
    finding.request = parse(transport.requests[0]) if transport.requests else None
    finding.note = f"After {attempt.words}{quoted(error)}" if error else ""

    # Some servers allow only a few open pauses, so none is left behind.
    with suppress(SignoffError):
        if transport.requests and (error or not probe.settles):
            driver.waiting = []
            driver.thread.history.reconcile(history)
            noes = {t.gate: Reply.of(t.pause, NO) for t in targets if t.pause.spelling}
            await driver.send_unchecked(noes)
        await driver.decline(NOES)

    # A refusal of a bad answer is evidence. One of a plain no, or a rate limit, is not.
    turned_away = isinstance(error, TransportError) and (
        probe.name == "reject" or error.status == 429
    )
    if turned_away and not finding.too_many:
        return f"the answer did not reach the gate{quoted(error)}"
    return finding


def quoted(error: SignoffError | None) -> str:
    return ": " + error.message.partition("\n")[0] if error else ""


def _judge(probe: Probe, attempt: Attempt, targets: list[Target], effects: list[Json]) -> Finding:
    owners = [_owners(entry, targets, probe) for entry in effects]
    finding = Finding()
    for target in targets:
        ran = sum(target in each for each in owners)
        # Calls that look alike cannot be told apart, so they are counted together.
        twins = {twin for each in owners if target in each for twin in each} or {target}
        due = sum(map(probe.should_run, twins))
        if ran:
            finding.seen.add(target.tool)
        if target.is_for_a_batch and twins == {target}:
            own = [entry for entry, each in zip(effects, owners, strict=True) if target in each]
            runs = _runs_of_each_call(target, own)
            ran = max(runs) if max(runs) > due else min(runs)
        if ran != due:
            faults = finding.too_many if ran > due else finding.too_few
            faults[target.tool] = f"After {attempt.words}, {_ran(target, probe, ran, due)}."
    return finding


def _runs_of_each_call(target: Target, entries: list[Json]) -> list[int]:
    """An entry that could be several calls' counts for each of them."""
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
    return [target for target, _ in best] or [t for t in targets if not t.has_values]


def _ran(target: Target, probe: Probe, ran: int, due: int) -> str:
    times = {0: "did not run", 1: "ran", 2: "ran twice"}.get(ran, f"ran {ran} times")
    if probe.name == "split":
        return f"the {'approved' if due else 'rejected'} {target.tool} {times}"
    original = " with the original arguments" if probe.name == "edit" else ""
    return f"{target.tool} {times}{original}"
