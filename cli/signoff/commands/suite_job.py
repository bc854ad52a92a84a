"""The work of `signoff run` as it is shown: a line for each scenario, cards and a summary."""

import asyncio
from collections.abc import Sequence
from functools import partial

from signoff.blocks.interactive import InteractiveBlock
from signoff.commands.flags import person_is_there
from signoff.commands.job import Job
from signoff.commands.log import Colour, Log
from signoff.core.decision import Decision
from signoff.driver.policy import Objection
from signoff.results.model import Report, ScenarioResult
from signoff.running.session import ScenarioRun, Session, TransportFactory
from signoff.running.suite import Suite, SuiteOptions
from signoff.scenario.resolve import Scenario
from signoff.scenario.sources import Options

_VERDICTS: dict[str, tuple[str, Colour]] = {
    "passed": ("PASS ", "green"),
    "failed": ("FAIL ", "red"),
    "error": ("ERROR", "red"),
}
_MAX_WARNINGS = 5
_BAR_WIDTH = 20


def run_suite(
    job: Job,
    scenarios: Sequence[Scenario],
    options: Options,
    suite_options: SuiteOptions,
    make_transport: TransportFactory | None,
    verbose: bool,
) -> None:
    """Run the scenarios into the job's report, and print each result as it comes."""
    total = sum(1 if scenario.skip else suite_options.repeat for scenario in scenarios)
    view = _SuiteView(total, suite_options, verbose)
    is_watched = view.is_streaming and view.attended
    session = Session(options, make_transport, view.attach, watched=is_watched)
    job.prepare(scenarios, session)
    view.show_progress()
    try:
        suite = Suite(scenarios, session, suite_options, view.show_result)
        job.perform(session, partial(suite.run, job.report))
    finally:
        view.log.progress("")
    view.show_summary(job.report)


class _SuiteView:
    """Prints a running suite, and puts its approvals to the person at the terminal."""

    def __init__(self, total: int, suite_options: SuiteOptions, verbose: bool) -> None:
        self.log = Log()
        self.attended = person_is_there()
        # Conversations that run side by side would be interleaved, so they are printed afterwards.
        self.is_streaming = verbose and suite_options.jobs == 1
        self._total, self._suite_options, self._verbose = total, suite_options, verbose
        self._done = self._not_passed = 0
        self._one_card_at_a_time = asyncio.Lock()
        self._last_turn_asked: object = None

    def attach(self, run: ScenarioRun) -> None:
        """Follow a scenario that is about to run."""
        if self.attended:
            run.policy.person = partial(self._ask, run)
        if self.is_streaming:
            from signoff.terminal.painter import Painter
            from signoff.terminal.screen import Screen

            self.log.line((f"── {run.scenario.name} ──\n", "bold"))
            painter = Painter(run.scenario.plugins.renderers, run.redactor)
            Screen(painter, run.conversation, echo=True)

    def show_result(self, result: ScenarioResult) -> None:
        self._done += 1
        if result.problems:
            self._not_passed += 1
        if result.status == "skipped":
            self.log.line(("SKIP", "yellow"), f" {result.name}", (f" ({result.skip})", "dim"))
        else:
            self._show_verdict(result)
        if self.is_streaming:
            self.log.line()
        self.show_progress()

    def _show_verdict(self, result: ScenarioResult) -> None:
        repeats = self._suite_options.repeat
        repeat = f" [{result.repeat}/{repeats}]" if repeats > 1 else ""
        took = f" ({result.seconds:.2f} s)"
        self.log.line(_VERDICTS[result.status], f" {result.name}{repeat}", (took, "dim"))
        if not result.passed:
            self.log.indented(result.explanation)
        elif self._verbose and not self.is_streaming:
            transcript = [f"│ {line}" for turn in result.turns for line in turn.lines()]
            self.log.indented("\n".join(transcript))
        for warning in result.warnings[:_MAX_WARNINGS]:
            self.log.line(("  warning: ", "yellow"), warning.replace("\n", "\n  │ "))
        if (more := len(result.warnings) - _MAX_WARNINGS) > 0:
            self.log.line(f"  … and {more} more warnings, which --json lists")

    def show_progress(self) -> None:
        if self.is_streaming:
            return
        filled = _BAR_WIDTH * self._done // max(1, self._total)
        bar = ("━" * filled).ljust(_BAR_WIDTH, "─")
        failures = f", {self._not_passed} not passed" if self._not_passed else ""
        self.log.progress(f"{bar} {self._done} of {self._total}{failures}")

    def show_summary(self, report: Report) -> None:
        log = self.log
        if not self.is_streaming:
            log.line()
        for rate in report.pass_rates:
            log.line(
                f"{rate.passed}/{rate.runs} passed ({rate.passed / rate.runs:.0%})  {rate.name}"
            )
        if report.unused_rules:
            log.line(("Rules that matched nothing: ", "yellow"), ", ".join(report.unused_rules))
        if not self._total:
            log.line("This shard has no scenarios.")
        log.line((report.totals, "red" if report.exit_code else "green"))

    async def _ask(
        self, run: ScenarioRun, block: InteractiveBlock, objection: Objection
    ) -> Decision:
        """Show a card, after the turn so far if the person has not seen that."""
        from signoff.terminal.person import ask, recap

        async with self._one_card_at_a_time:
            with self.log.held():
                turn = run.conversation.context.turn
                if not self.is_streaming and turn is not self._last_turn_asked:
                    recap(run)
                self._last_turn_asked = turn
                return await ask(run.scenario.plugins, block, objection)
