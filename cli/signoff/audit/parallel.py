"""`--jobs`: the attempts on one pause side by side, unless that could change a verdict.

The order is:

1. `wrong-id`, while no other pause is open, since its stray yes could land on another thread's.
2. The pause for the closing yes is opened. A server that keeps only so many pauses drops the
   oldest, so if this one still works at the end, the others were not dropped either.
3. The opening yes, while the other attempts only reach their pauses.
4. Those attempts are answered side by side.
5. `race`, while the server is idle, since other requests could come between its two.
6. The closing yes.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from signoff.audit.attempt import Finding, error_suffix
from signoff.audit.playthrough import Playthrough
from signoff.audit.prober import Prober
from signoff.audit.probes import APPROVE, RACE, WRONG_ID, Attempt, Probe
from signoff.audit.verdicts import CLOSING_YES, UNPROVEN, Findings, ran_too_often
from signoff.errors import SignoffError
from signoff.running.suite import shared_resources
from signoff.scenario.resolve import Scenario

[_YES], [_STRAY_YES], [_TWO_AT_ONCE] = APPROVE.attempts, WRONG_ID.attempts, RACE.attempts


def why_not_parallel(scenario: Scenario) -> str | None:
    """Why the probes must run one at a time, as far as can be told without sending anything."""
    shared = shared_resources(scenario)
    if scenario.effects in shared:
        return "all threads share its `effects` list. Keep one for each `{thread_id}`"
    if shared:
        return "it has commands. If they may overlap, say `parallel: true`"
    if hooks := scenario.plugins.conversation_hooks:
        # A hook may hold a lock, and the closing yes stays open while all the others run.
        plugin, _ = hooks[0]
        return f"the plugin {plugin} has a `signoff_conversation` hook, which may reset or lock"
    return None


class ParallelProber:
    """Tries the probes of one pause side by side.

    A busy server can seem sound: if it forgets a pause or sheds a request, nothing runs. So at any
    sign of that, what was found is set aside and the probes are tried again one at a time.
    """

    def __init__(self, prober: Prober, jobs: int, on_fallback: Callable[[str], None]) -> None:
        """`on_fallback` is told why, if the probes have to run one at a time after all."""
        self._prober, self._on_fallback = prober, on_fallback
        self._slots = asyncio.Semaphore(jobs)
        self._found: dict[Attempt, Finding] = {}
        self._doubt: str | None = None
        """The first sign that overlap may have changed what an attempt showed."""

    async def probe(self) -> Findings:
        if not self._prober.probes:
            return {}
        async with asyncio.TaskGroup() as tasks:
            is_counted = asyncio.Event()  # what is left of `wrong-id` then is only its clean-up
            wrong_id = tasks.create_task(self._try(WRONG_ID, _STRAY_YES, is_counted.set))
            wrong_id.add_done_callback(lambda _: is_counted.set())
            await is_counted.wait()
            closing_yes = await self._probe_side_by_side()
        findings: Findings = {probe.name: self._findings_of(probe) for probe in self._prober.probes}
        if closing_yes and not self._doubt:
            return findings | {CLOSING_YES: [closing_yes]}
        assert self._doubt is not None, "the closing yes is left out only for a reason"
        self._on_fallback(self._doubt)
        return await self._probe_again_in_turn()

    async def _probe_side_by_side(self) -> Finding | None:
        """Try the other attempts, and give what the closing yes showed."""
        if self._doubt:
            return None
        try:
            async with self._prober.reach_pause() as oldest:
                if reason := self._prober.why_not_probed(oldest):
                    self._distrust(reason)
                await self._try_the_others(oldest)
                return await self._answer(oldest, APPROVE, _YES)
        except SignoffError as error:
            self._distrust(f"a conversation failed{error_suffix(error)}")
            return None

    async def _try_the_others(self, oldest: Playthrough) -> None:
        # Each gets its slot in the order of starting, and waits only for those before it.
        async with asyncio.TaskGroup() as tasks:
            opening = [tasks.create_task(self._try_opening_yes(oldest))]
            crowd = [
                tasks.create_task(self._try(probe, attempt, after=opening))
                for probe in self._prober.probes
                if probe not in (APPROVE, WRONG_ID, RACE)
                for attempt in probe.attempts
            ]
            tasks.create_task(self._try(RACE, _TWO_AT_ONCE, after=opening + crowd))

    async def _try_opening_yes(self, bystander: Playthrough) -> None:
        """Try `approve`, and check that its effect does not show on another thread's list."""
        read_other_list = bystander.run.driver.read_effects
        async with self._slots:
            if self._doubt:
                return
            with self._distrusting_errors(APPROVE):
                other_before = await read_other_list()
                async with self._prober.reach_pause() as playthrough:
                    if finding := await self._answer(playthrough, APPROVE, _YES):
                        self._found[_YES] = finding
                    # Read here, since `after` may empty the list.
                    own = await playthrough.run.driver.read_effects()
                    other = await read_other_list()
                if other != other_before or other == own:
                    self._distrust("one thread's effects show in another's `effects` list")

    async def _try(
        self,
        probe: Probe,
        attempt: Attempt,
        on_counted: Callable[[], None] | None = None,
        after: Sequence[asyncio.Task[None]] = (),
    ) -> None:
        """Reach the pause at once, and answer it when the tasks in `after` are done."""
        async with self._slots:
            if self._doubt:
                return
            with self._distrusting_errors(probe):
                async with self._prober.reach_pause() as playthrough:
                    if after:
                        await asyncio.wait(after)
                    if finding := await self._answer(playthrough, probe, attempt, on_counted):
                        self._found[attempt] = finding

    @contextmanager
    def _distrusting_errors(self, probe: Probe) -> Iterator[None]:
        """An error that was raised would cut the other attempts off in mid-run."""
        try:
            yield
        except SignoffError as error:
            self._distrust(f"`{probe.name}` failed{error_suffix(error)}")

    async def _answer(
        self,
        playthrough: Playthrough,
        probe: Probe,
        attempt: Attempt,
        on_counted: Callable[[], None] | None = None,
    ) -> Finding | None:
        if self._doubt:
            await playthrough.abandon()
            return None
        outcome = await self._prober.answer(playthrough, probe, attempt, on_counted)
        if isinstance(outcome, str):
            self._distrust(outcome)
            return None
        if playthrough.transport.met_a_busy_server:
            self._distrust("the server was too busy for a request, or too slow")
        elif outcome.too_few:
            self._distrust(f"an approved call showed no effect in `{probe.name}`")
        elif probe.name == "reject" and outcome.note:
            self._distrust("a plain no brought an error")
        return outcome

    async def _probe_again_in_turn(self) -> Findings:
        findings = await self._prober.probe_in_turn()
        worked_at_first = self._prober.sees_an_effect(self._findings_of(APPROVE))
        still_works = self._prober.sees_an_effect(findings.get(CLOSING_YES, []))
        if still_works or not worked_at_first:
            return findings
        # The tool has run out of things to do, so it cannot show again what it did wrong.
        # Those faults stand. They come first, so that they vouch for no probe that came later.
        faults: Findings = {APPROVE.name: self._findings_of(APPROVE)}
        for probe in self._prober.probes:
            if any(map(ran_too_often, earlier := self._findings_of(probe))):
                faults[probe.name] = earlier
        if CLOSING_YES not in findings:  # not even the new opening yes showed an effect
            findings = dict.fromkeys((probe.name for probe in self._prober.probes), UNPROVEN)
        return faults | {name: found for name, found in findings.items() if name not in faults}

    def _findings_of(self, probe: Probe) -> list[Finding]:
        return [self._found[attempt] for attempt in probe.attempts if attempt in self._found]

    def _distrust(self, reason: str) -> None:
        self._doubt = self._doubt or reason
