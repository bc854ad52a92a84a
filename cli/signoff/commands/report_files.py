"""The files that a command writes its reports to, and what they must not replace."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import IO

from signoff.errors import UsageError
from signoff.files import check_writable, discard, is_stream, write_out
from signoff.plugins.registry import built_in_plugins
from signoff.results.model import Problem, Report
from signoff.running.selection import each
from signoff.scenario.defaults import CONFIG_NAMES
from signoff.scenario.finding import SUFFIXES, yaml_files
from signoff.scenario.recognition import is_input

STDOUT = Path("-")


@dataclass(frozen=True)
class ReportFile:
    """Where one reporter's text goes, and the flag that asked for it."""

    reporter: str
    path: Path
    flag: str


@dataclass(frozen=True)
class Inputs:
    """The files and folders that a command line names, other than its reports."""

    scenarios: Sequence[Path]
    policy: Path | None = None
    config: Path | None = None
    recordings: Path | None = None


def claim_report_files(
    json: Path | None,
    junit: Path | None,
    html: Path | None,
    reports: Sequence[str] | None,
    inputs: Inputs,
) -> list[ReportFile]:
    """Check where each report goes, and remove the last run's, which may be green."""
    built_in = {"json": json, "junit": junit, "html": html}
    files = [ReportFile(name, path, f"--{name}") for name, path in built_in.items() if path]
    malformed = []
    for given in reports or ():
        name, _, path = given.partition("=")
        if path:
            files.append(ReportFile(name, Path(path), "--report"))
        else:
            malformed.append(name)
    try:
        # Every file gets its turn, so that one bad flag leaves no other report behind.
        each(lambda file: _claim(file, inputs), [file for file in files if file.path != STDOUT])
        if malformed:
            raise UsageError(f"--report takes NAME=FILE, not {malformed[0]}")
        _refuse_overlaps(files)
    except UsageError as error:
        if json == STDOUT:  # no job will start, and a program is waiting for a report
            report = Report(problems=[Problem.of(error)])
            write_out(take_stdout(), built_in_plugins().reporters["json"].render(report))
        raise
    return files


def take_stdout() -> IO[str]:
    """Reserve standard output for a report. All else goes to standard error from now on.

    The descriptor itself is moved, and for good, since plugins start programs and print at exit.
    """
    stream = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # one buffer keeps the lines in order
    return stream


def _refuse_overlaps(files: Sequence[ReportFile]) -> None:
    for one, other in combinations(files, 2):
        if _overlap(one.path, other.path) and not is_stream(one.path):
            raise UsageError(
                f"{one.flag} {one.path} and {other.flag} {other.path} would replace each other. "
                "Give each report a file of its own"
            )


def _claim(file: ReportFile, inputs: Inputs) -> None:
    """Remove the old report, unless the file is one to keep, and check that it can be written."""
    if not is_stream(file.path):
        if reason := _reason_to_keep(file, inputs):
            raise UsageError(
                f"{file.flag} {file.path}: {reason}, so no report is written there. "
                f"Give {file.flag} a file of its own"
            )
        discard(file.path)
    check_writable(file.path)


def _reason_to_keep(file: ReportFile, inputs: Inputs) -> str | None:
    """Why a report must not replace this file, if there is a reason.

    This is decided before any input is loaded, since a report is also written when loading fails.
    """
    path = _real(file.path)
    suffixes = {file.path.suffix.lower(), path.suffix.lower()}
    is_yaml = not suffixes.isdisjoint(SUFFIXES)
    named = [_real(each) for each in (*inputs.scenarios, inputs.policy, inputs.config) if each]
    if path in named or file.path.name in CONFIG_NAMES:
        return "this command reads it"
    if is_yaml and any(path.is_relative_to(folder) for folder in named):
        return "this command reads the YAML files in that folder"
    if is_yaml and file.flag != "--report":  # as in `signoff run --json *.yaml`
        return "that is a YAML file's name, such as a scenario's"
    if ".py" in suffixes and path.exists():
        return "that is Python source, such as a plugin's"
    if inputs.recordings and _is_for_recordings(path, _real(inputs.recordings), inputs.scenarios):
        return "the recordings need that name"
    if is_input(path):
        return "it holds a scenario, settings or a recording, or a parked conversation or a log"
    return None


def _is_for_recordings(path: Path, folder: Path, scenarios: Sequence[Path]) -> bool:
    """Whether the path is the recordings' folder, one above it, or a scenario's recording."""
    if folder.is_relative_to(path):
        return True
    if not path.is_relative_to(folder) or path.suffix != ".json":
        return False
    files = yaml_files(each for each in scenarios if each.exists())
    return any(path.stem in (file.stem, file.name) for file in files)


def _overlap(one: Path, other: Path) -> bool:
    """Whether they are the same file, or one needs the other to be a folder."""
    one, other = _real(one), _real(other)
    return one.is_relative_to(other) or other.is_relative_to(one)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
