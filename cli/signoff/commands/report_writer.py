"""Writing a job's reports: finding the reporter for each file, and where its text goes."""

from collections.abc import Callable, Sequence
from pathlib import Path

from signoff.commands.log import Log
from signoff.commands.report_files import STDOUT, ReportFile, take_stdout
from signoff.errors import SignoffError, UsageError, did_you_mean
from signoff.files import write_atomically, write_out
from signoff.plugin_calls import wrap_plugin_errors
from signoff.plugins.parts import Reporter
from signoff.plugins.registry import built_in_plugins
from signoff.results.model import Report
from signoff.scenario.resolve import Scenario


class ReportWriter:
    """Writes the reports that the flags ask for, and those of automatic reporters."""

    def __init__(self, files: Sequence[ReportFile]) -> None:
        self._files = files
        self._stdout = take_stdout() if any(file.path == STDOUT for file in files) else None
        self._reporters: dict[str, Reporter] = dict(built_in_plugins().reporters)

    def find_reporters(self, scenarios: Sequence[Scenario]) -> None:
        """Add the reporters of the scenarios' plugins. Raises if a file is left without one."""
        plugin_sets = dict.fromkeys(scenario.plugins for scenario in scenarios)
        declared = [
            reporter
            for plugins in plugin_sets
            for plugin in plugins.declared
            for reporter in plugins.parts(plugin, "reporters")
        ]
        # In reverse, so that the first one declared with a name wins.
        self._reporters |= {reporter.name: reporter for reporter in reversed(declared)}
        if not scenarios:  # an empty shard loads no plugins, so a name may be right but unknown
            return
        for file in self._files:
            if file.reporter not in self._reporters:
                hint = did_you_mean(file.reporter, self._reporters)
                raise UsageError(f"no reporter is named `{file.reporter}`{hint}")

    def write_all(self, report: Report, on_error: Callable[[SignoffError], None]) -> None:
        """Write every report, even if one of them fails."""
        # In reverse, which puts JSON last, so that it tells of any that failed.
        outputs: list[tuple[Reporter, Path | None]] = [
            (self._reporters[file.reporter], file.path)
            for file in reversed(self._files)
            if file.reporter in self._reporters
        ]
        outputs += [(each, None) for each in self._reporters.values() if each.automatic]
        for reporter, path in outputs:
            try:
                self._write(report, reporter, path)
            except SignoffError as error:
                on_error(error)

    def _write(self, report: Report, reporter: Reporter, path: Path | None) -> None:
        with wrap_plugin_errors(f"the reporter {reporter.name}"):
            text = "" + reporter.render(report)  # anything but text fails here, by name
        if path == STDOUT and self._stdout:
            write_out(self._stdout, text)
        elif path:
            write_atomically(path, text)
        else:
            Log().write(text)
