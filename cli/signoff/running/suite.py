"""Many scenarios, side by side, into one report."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial

from signoff.results.model import PassRate, Report, ScenarioResult
from signoff.running.open_files import most_jobs
from signoff.running.runner import play
from signoff.running.session import Session
from signoff.scenario.plans import Command
from signoff.scenario.resolve import Scenario

# Models vary, but a gate that fails one time in ten is a broken gate.
_NEVER_TOLERATED = {"policy", "usage", "setup", "interrupted", "internal"}


@dataclass(frozen=True)
class SuiteOptions:
    """How a suite is run: `--jobs`, `--repeat`, `--min-pass` and `--fail-fast`."""

    jobs: int = 1
    repeat: int = 1
    min_pass: int | None = None
    """How many of a scenario's repeats must pass. By default, all."""
    fail_fast: bool = False


def shared_resources(scenario: Scenario) -> list[str]:
    """What a scenario must have to itself, in the order in which to lock it.

    Commands may reset the same database, and scenarios with one list would count each other's.
    """
    effects = scenario.effects
    has_commands = scenario.before or scenario.after or isinstance(effects, Command)
    shared = ["commands"] if has_commands and not scenario.parallel else []
    if isinstance(effects, str) and "{thread_id}" not in effects:
        shared.append(effects)
    return [] if scenario.skip else shared


def explain_withheld(scenario: Scenario, result: ScenarioResult) -> ScenarioResult:
    """Add to a failure what signoff.yaml kept from the scenario, so that every report has it."""
    if result.problems:
        result.problems[-1].message += "".join(f"\n  {note}" for note in scenario.withheld)
    return result


class Suite:
    """Runs scenarios with a pool of workers, and hands each result to `on_result`."""

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        session: Session,
        suite_options: SuiteOptions,
        on_result: Callable[[ScenarioResult], None],
    ) -> None:
        self._session, self._suite_options, self._on_result = session, suite_options, on_result
        self._results: dict[Scenario, list[ScenarioResult]] = {s: [] for s in scenarios}
        self._queue = (
            (s, n + 1) for s in scenarios for n in range(1 if s.skip else suite_options.repeat)
        )
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._stopping = False

    async def run(self, report: Report) -> None:
        """Fill in the report, as far as the suite got if it is cancelled."""
        runs = len(self._results) * self._suite_options.repeat
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(most_jobs(min(self._suite_options.jobs, runs))):
                    workers.create_task(self._work())
                    # Workers that start together stay in step, and all wait while each computes.
                    await asyncio.sleep(0)
        finally:
            self._sum_up(report)

    async def _work(self) -> None:
        for scenario, repeat in self._queue:
            async with AsyncExitStack() as locks:
                for resource in shared_resources(scenario):
                    await locks.enter_async_context(self._locks[resource])
                if self._stopping:
                    return
                await play(scenario, self._session, partial(self._take, scenario, repeat))
            await asyncio.sleep(0)  # a replay never waits, and would never notice Ctrl-C

    def _take(self, scenario: Scenario, repeat: int, result: ScenarioResult) -> None:
        result.repeat = repeat
        explain_withheld(scenario, result)
        self._results[scenario].append(result)
        self._stopping |= self._suite_options.fail_fast and self._has_failed(scenario)
        self._on_result(result)

    def _has_failed(self, scenario: Scenario) -> bool:
        failures = [result for result in self._results[scenario] if result.problems]
        repeats, min_pass = self._suite_options.repeat, self._suite_options.min_pass
        failures_allowed = repeats - min_pass if min_pass else 0
        kinds = {problem.kind for result in failures for problem in result.problems}
        return len(failures) > failures_allowed or not kinds.isdisjoint(_NEVER_TOLERATED)

    def _sum_up(self, report: Report) -> None:
        for scenario, results in self._results.items():
            failed = self._has_failed(scenario)
            for result in results:
                result.tolerated = bool(result.problems) and not failed
            report.scenarios += sorted(results, key=lambda result: result.repeat)
            if not results:
                report.not_run.append(scenario.file)
            elif self._suite_options.repeat > 1 and not scenario.skip:
                passed = sum(result.passed for result in results)
                report.pass_rates.append(
                    PassRate(scenario.name, scenario.file, passed, len(results))
                )
        report.unused_rules = self._unused_rules()

    def _unused_rules(self) -> list[str]:
        ran = [
            scenario for scenario, results in self._results.items() if results and not scenario.skip
        ]
        policy_file_rules = self._session.options.policy_file_rules
        standing = (rule for s in ran for rule in (*s.rules, *policy_file_rules, *s.default_rules))
        used = self._session.used_rules
        unused = (str(rule.place) for rule in standing if (rule.place, rule.number) not in used)
        return list(dict.fromkeys(unused))
