"""What surrounds a command's work: plugins, the `--start` server, signals and reports."""

import asyncio
import gc
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from typing import Any, Self, TypeVar

from signoff.commands.report_files import ReportFile
from signoff.commands.report_writer import ReportWriter
from signoff.errors import (
    InternalError,
    InterruptionError,
    SignoffError,
    TransportError,
)
from signoff.plugins.loader import PluginLoader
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
    """One invocation of a command. Its reports are written however the `with` block ends."""

    def __init__(
        self,
        files: Sequence[ReportFile] = (),
        start: str | None = None,
        start_timeout: float = 60,
    ) -> None:
        self.report = Report()
        self._start, self._start_timeout = start, start_timeout
        self._writer = ReportWriter(files)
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
        if not isinstance(error, SignoffError | None):  # such as SystemExit, which is let through
            return False
        self._writer.write_all(self.report, on_error=self.fail)
        return True

    def resolve(self, sources: Sequence[Source[ScenarioSpec]], options: Options) -> list[Scenario]:
        """The scenarios ready to run, with their plugins started."""
        return self.wait_for(resolve_all(sources, options, self._loader))

    def wait_for(self, step: Coroutine[Any, Any, _T]) -> _T:
        """Do a step on the job's event loop. Raises InterruptionError if a signal stops it."""
        return self._runner.run(unless_interrupted(step))

    def prepare(self, scenarios: Sequence[Scenario], session: Session) -> None:
        """Make the last checks before anything is sent."""
        self._scenarios, self._redactor = scenarios, session.redactor
        self._writer.find_reporters(scenarios)
        if not session.options.offline:
            each(require_url, scenarios)

    def perform(self, session: Session, work: Callable[[], Awaitable[None]]) -> None:
        """Do the timed work, with the session open and the `--start` server running."""
        # All that is loaded by now stays to the end, so the collector need not look at it again.
        gc.freeze()
        started = time.monotonic()
        try:
            self.wait_for(self._perform(session, work))
        except InterruptionError as error:
            is_reported = any(problem.kind == error.kind for problem in self.report.problems)
            if not is_reported:
                self.report.problems.append(Problem.of(error))
        finally:
            self.report.seconds = round(time.monotonic() - started, 4)

    def fail(self, error: SignoffError) -> None:
        """Print an error, and add it to the report."""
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
            had_transport_error = self.report.exit_code == TransportError.exit_code
            if server and had_transport_error and (output := server.last_words()):
                self.fail(TransportError(f"the output of --start ends with:{output}"))

    def _stop_plugins(self) -> None:
        """Stop the plugins before the reports are written, so that those tell of any failure."""
        try:
            failures = self.wait_for(self._loader.close()) if self._loader.is_open else []
        except (InterruptionError, KeyboardInterrupt):
            failures = [InterruptionError("interrupted while the plugins were stopping")]
        finally:
            self._runner.close()
        for failure in failures:
            self.fail(failure)
