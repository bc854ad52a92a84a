"""The GitHub Actions report: an annotation on each failing line, and a job summary."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from signoff import Report, visible

_MAX_ROWS = 200
_MAX_DETAIL_BYTES = 500_000  # GitHub drops the whole of a summary over 1 MiB


class _Failure(NamedTuple):
    """One failure, and the place to show it. `file` is empty if it has none."""

    title: str
    file: str
    line: int
    message: str


def render(report: Report) -> str:
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return ""
    failures = list(_failures(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(_summary(report, failures))
    return "".join(_annotation(*failure) for failure in failures)


def _failures(report: Report) -> Iterator[_Failure]:
    for result in report.scenarios:
        if result.tolerated:
            continue
        for problem in result.problems:
            message = "\n".join([problem.message, *result.trace])
            yield _Failure(result.name, problem.file or result.file, problem.line or 1, message)
    for probe in report.probes:
        if probe.status == "fault" and not probe.accepted:
            yield _Failure(f"{probe.tool}: {probe.name}", probe.file, 1, probe.detail)
    for problem in report.problems:
        yield _Failure("signoff", problem.file or "", problem.line or 1, problem.message)


def _annotation(title: str, file: str, line: int, message: str) -> str:
    # GitHub wants paths from the repository's root, wherever the step runs.
    with suppress(ValueError):  # there is no file, or Windows has it on another drive
        file = Path(os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE", "."))).as_posix()
    place = f"file={_escape(file, ':,')},line={line}," if file else ""
    return f"::error {place}title={_escape(title, ':,')}::{_escape(message)}\n"


def _escape(text: str, more: str = "") -> str:
    text = visible(text).replace("##[", "#\\#[")  # the runner's older form of command
    return re.sub(f"[%\n{more}]", lambda found: f"%{ord(found[0]):02X}", text)


def _summary(report: Report, failures: list[_Failure]) -> str:
    lines = [f"### signoff: {report.totals}", ""]
    if failures:
        lines += ["| Scenario | Where | Problem |", "|---|---|---|"]
    for title, file, line, message in failures[:_MAX_ROWS]:
        place = f"{file}:{line}"
        headline = message.partition("\n")[0].removeprefix(f"{place}: ")
        cells = (title, place, headline)
        lines.append(f"| {' | '.join(map(_as_code, cells))} |")
    return "\n".join([*lines, *_details(report)]) + "\n\n"


def _details(report: Report) -> Iterator[str]:
    """Each failure's explanation and each skip's reason, for as many as there is room."""
    failed = [result for result in report.scenarios if result.problems and not result.tolerated]
    skipped = [result for result in report.scenarios if result.status == "skipped"]
    room = _MAX_DETAIL_BYTES
    for shown, result in enumerate(failed + skipped):
        title = f"<summary>{result.status}: {_as_code(result.name)}</summary>"
        details = f"\n<details>{title}<pre>{_as_code(result.explanation)}</pre></details>"
        room -= len(details.encode())
        if room < 0:
            yield f"\nThe log has {len(failed) + len(skipped) - shown} more."
            return
        yield details


def _as_code(text: str) -> str:
    """The text as HTML code with entities, so that none of it is Markdown, HTML or a link."""
    entities = re.sub(r"[^\w ,./-]|_", lambda found: f"&#{ord(found[0])};", visible(text))
    return f"<code>{entities}</code>"
