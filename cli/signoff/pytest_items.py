"""Scenario files as pytest tests, for `pytest --signoff`."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import psutil
import pytest
from filelock import FileLock

from signoff.errors import UsageError
from signoff.files import relative_path
from signoff.plugins.loader import PluginLoader
from signoff.running.runner import run_alone
from signoff.running.selection import refuse_shared_threads, resolve_all
from signoff.running.session import Session, require_url
from signoff.running.suite import explain_withheld, shared_resources
from signoff.sanitize import for_log
from signoff.scenario.finding import SUFFIXES, is_scenario, read_if_scenario
from signoff.scenario.resolve import Scenario
from signoff.scenario.sources import Options, inline


class ScenarioPlugin:
    """The pytest plugin that collects scenario files, and holds what their tests share."""

    def __init__(self, config: pytest.Config) -> None:
        def path(name: str) -> Path | None:
            return Path(given) if (given := config.getoption(f"signoff_{name}")) else None

        # One event loop for all the tests, since the plugins' connections belong to it.
        self.runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self.loader = PluginLoader()
        self.make_transport = None
        try:
            given, replay = inline("flags", url=config.getoption("signoff_url")), path("replay")
            variables = config.getoption("signoff_var") or ()
            self.options = Options.load(
                given, path("config"), path("policy"), None, bool(replay), variables
            )
            if replay:
                from signoff.recording.transports import transports_for

                self.make_transport = transports_for((), None, replay)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with self.runner:
            for error in self.runner.run(self.loader.close()):
                print(f"\n{for_log(str(error))}", file=sys.stderr)
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        is_hidden = file_path.name.startswith(".") and not parent.session.isinitpath(file_path)
        is_yaml = file_path.suffix.lower() in SUFFIXES
        if is_yaml and not is_hidden and is_scenario(file_path, self.options):
            return ScenarioFile.from_parent(parent, path=file_path, plugin=self)
        return None


class ScenarioFile(pytest.File):
    """A scenario file, with a test for each of its cases."""

    def __init__(self, *, plugin: ScenarioPlugin, **node: Any) -> None:
        super().__init__(**node)
        self.plugin = plugin

    def collect(self) -> Iterator[pytest.Item]:
        plugin, options = self.plugin, self.plugin.options
        try:
            is_named = self.session.isinitpath(self.path)
            sources = read_if_scenario(relative_path(self.path), options, is_named)
            refuse_shared_threads(sources, options)
            scenarios = plugin.runner.run(resolve_all(sources, options, plugin.loader))
            if not options.offline:
                for scenario in scenarios:
                    require_url(scenario)
        except UsageError as error:
            raise self.CollectError(for_log(str(error))) from None
        for source, scenario in zip(sources, scenarios, strict=True):
            item = ScenarioItem.from_parent(self, name=scenario.name, scenario=scenario, file=self)
            item.extra_keyword_matches.update(source.spec.tags)
            if scenario.skip:
                item.add_marker(pytest.mark.skip(reason=scenario.skip))
            yield item


class ScenarioItem(pytest.Item):
    """The test that runs one scenario."""

    def __init__(self, *, scenario: Scenario, file: ScenarioFile, **node: Any) -> None:
        super().__init__(**node)
        self._scenario, self._plugin = scenario, file.plugin

    def runtest(self) -> None:
        scenario, plugin = self._scenario, self._plugin
        session = Session(plugin.options, plugin.make_transport)
        with ExitStack() as locks:
            for resource in shared_resources(scenario):
                locks.enter_context(_lock_for(resource))
            result = explain_withheld(scenario, plugin.runner.run(run_alone(scenario, session)))
        if result.warnings:
            self.add_report_section("call", "warnings", for_log("\n".join(result.warnings)))
        if not result.passed:
            pytest.fail(for_log(result.explanation), pytrace=False)

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        failed = isinstance(excinfo.value, pytest.fail.Exception)
        return str(excinfo.value) if failed else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        # Given the bare name, pytest -v would show its dots as "::".
        return self.path, 0, f"scenario {self.name}"


def _lock_for(resource: str) -> FileLock:
    """The lock by which xdist's workers, which are processes, take turns with a resource."""
    user = psutil.Process().username()  # another user's lock file could not be opened
    digest = sha256(f"{user} {resource}".encode()).hexdigest()[:16]
    return FileLock(Path(gettempdir(), f"signoff-{digest}.lock"))
