"""What `run` and `audit` do around their work: the user's server, signals and reports."""

import asyncio
import gc
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from signoff.commands.log import Log
from signoff.commands.report_files import STDOUT, ReportFile, take_stdout
from signoff.errors import (
    InternalError,
    InterruptionError,
    SignoffError,
    TransportError,
    UsageError,
    did_you_mean,
)
from signoff.files import write_atomically, write_out
from signoff.plugin_calls import wrap_plugin_errors
from signoff.plugins.loader import PluginLoader
from signoff.plugins.parts import Reporter
from signoff.plugins.registry import built_in_plugins
from signoff.redaction import Redactor
from signoff.results.model import Problem, Report, redacted
from signoff.running.selection import each, resolve_all
from signoff.running.session import Session, require_url
from signoff.running.signals import unless_interrupted
from signoff.sanitize import for_log
from signoff.scenario.format import ScenarioSpec
from signoff.scenario.resolve import Scenario, is_demo
from signoff.scenario.secrets import redactor_for
from signoff.scenario.sources import Options, Source

_T = TypeVar("_T")


class Job:
    """One `run` or `audit`. Its reports are written however the `with` block ends."""

    def __init__(
        self,
        files: Sequence[ReportFile] = (),
        start: str | None = None,
        start_timeout: float = 60,
    ) -> None:
        self.report = Report()
        self._start, self._start_timeout = start, start_timeout
        self._files = [(file.reporter, file.path) for file in files]
        self._stdout = take_stdout() if any(file.path == STDOUT for file in files) else None
        self._reporters: dict[str, Reporter] = dict(built_in_plugins().reporters)
        self._scenarios: Sequence[Scenario] = ()
        self._redactor = Redactor()
        self._loader = PluginLoader()
        # One event loop for all the steps, since the plugins' connections belong to it.
        self._runner = asyncio.Runner()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, KeyboardInterrupt):
            error = InterruptionError("interrupted")
        elif isinstance(error, Exception) and not isinstance(error, SignoffError):
            error = InternalError(error)
        if isinstance(error, SignoffError):
            self.fail(error)
        self._stop_plugins()
        if not isinstance(error, SignoffError | None):
            return False
        for name, path in reversed(self._files):  # JSON last, so that it tells of any that failed
            if name in self._reporters:
                self._write(self._reporters[name], path)
        for reporter in self._reporters.values():
            if reporter.automatic:
                self._write(reporter, None)
        return True

    def resolve(self, sources: Sequence[Source[ScenarioSpec]], options: Options) -> list[Scenario]:
        """The scenarios ready to run, with their plugins started."""
        return self.wait_for(resolve_all(sources, options, self._loader))

    def wait_for(self, step: Coroutine[Any, Any, _T]) -> _T:
        """Do a step on the job's event loop. Raises InterruptionError if a signal stops it."""
        return self._runner.run(unless_interrupted(step))

    def prepare(self, scenarios: Sequence[Scenario], session: Session) -> None:
        """The last checks before anything is sent."""
        self._scenarios, self._redactor = scenarios, session.redactor
        for plugins in reversed(dict.fromkeys(scenario.plugins for scenario in scenarios)):
            declared = [
                part for plugin in plugins.declared for part in plugins.parts(plugin, "reporters")
            ]
            self._reporters |= {reporter.name: reporter for reporter in reversed(declared)}
        for name, _ in self._files:
            if scenarios and name not in self._reporters:
                raise UsageError(
                    f"no reporter is named `{name}`{did_you_mean(name, self._reporters)}"
                )
        if not session.options.offline:
            each(require_url, scenarios)

    def perform(self, session: Session, work: Callable[[], Awaitable[None]]) -> None:
        # All that is loaded by now stays to the end, so the collector need not look at it again.
        gc.freeze()
        started = time.monotonic()
        try:
            self.wait_for(self._perform(session, work))
        except InterruptionError as error:
            if not any(problem.kind == error.kind for problem in self.report.problems):
                self.report.problems.append(Problem.of(error))
        finally:
            self.report.seconds = round(time.monotonic() - started, 4)

    def fail(self, error: SignoffError) -> None:
        problem = redacted(Problem.of(error), self._redactor)
        self.report.problems.append(problem)
        print(for_log(problem.message), file=sys.stderr)

    async def _perform(self, session: Session, work: Callable[[], Awaitable[None]]) -> None:
        async with AsyncExitStack() as stack:
            server = None
            if self._start and self._scenarios:
                from signoff.running.server_process import started

                for scenario in self._scenarios:  # the server may print what it was started with
                    redactor_for(scenario, shared=self._redactor)
                urls = [scenario.url for scenario in self._scenarios if not is_demo(scenario.url)]
                launch = started(self._start, urls, self._start_timeout)
                server = await stack.enter_async_context(launch)
            await stack.enter_async_context(session)
            await work()
            if server and self.report.exit_code == TransportError.exit_code and server.last_words():
                self.fail(TransportError(f"the output of --start ends with:{server.last_words()}"))

    def _stop_plugins(self) -> None:
        """Before the reports are written, so that they tell of a plugin that fails to stop."""
        try:
            failures = self.wait_for(self._loader.close()) if self._loader.is_open else []
        except (InterruptionError, KeyboardInterrupt):
            failures = [InterruptionError("interrupted while the plugins were stopping")]
        finally:
            self._runner.close()
        for failure in failures:
            self.fail(failure)

    def _write(self, reporter: Reporter, path: Path | None) -> None:
        try:
            with wrap_plugin_errors(f"the reporter {reporter.name}"):
                text = "" + reporter.render(self.report)  # anything but text fails here, by name
            if path == STDOUT and self._stdout:
                write_out(self._stdout, text)
            elif path:
                write_atomically(path, text)
            else:
                Log().write(text)
        except SignoffError as error:
            self.fail(error)
