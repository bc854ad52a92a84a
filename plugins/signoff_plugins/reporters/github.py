"""Under GitHub Actions: an annotation on each failing line, and a job summary."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from signoff import Report, visible

_MOST_ROWS = 200
_MOST_DETAIL = 500_000  # in bytes; GitHub drops the whole of a summary over 1 MiB


def render(report: Report) -> str:
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return ""
    rows = list(_failures(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(_summary(report, rows))
    return "".join(_annotation(*row) for row in rows)


def _failures(report: Report) -> Iterator[tuple[str, str, int, str]]:
    """Title, file, line and message."""
    for result in report.scenarios:
        for problem in () if result.tolerated else result.problems:
            message = "\n".join([problem.message, *result.trace])
            yield result.name, problem.file or result.file, problem.line or 1, message
    for probe in report.probes:
        if probe.status == "fault" and not probe.accepted:
            yield f"{probe.tool}: {probe.name}", probe.file, 1, probe.detail
    for problem in report.problems:
        yield "signoff", problem.file or "", problem.line or 1, problem.message


def _annotation(title: str, file: str, line: int, message: str) -> str:
    # GitHub wants paths from the repository's root, wherever the step runs.
    file = file and os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE", "."))
    place = f"file={_escape(file, ':,')},line={line}," if file else ""
    return f"::error {place}title={_escape(title, ':,')}::{_escape(message)}\n"


def _escape(text: str, more: str = "") -> str:
    text = visible(text).replace("##[", "#\\#[")  # the runner's older form of command
    return re.sub(f"[%\n{more}]", lambda found: f"%{ord(found[0]):02X}", text)


def _summary(report: Report, rows: list[tuple[str, str, int, str]]) -> str:
    lines = [f"### signoff: {report.totals}", ""]
    if rows:
        lines += ["| Scenario | Where | Problem |", "|---|---|---|"]
    for title, file, line, message in rows[:_MOST_ROWS]:
        cells = (
            title,
            f"{file}:{line}",
            message.partition("\n")[0].removeprefix(f"{file}:{line}: "),
        )
        lines.append(f"| {' | '.join(map(_plain, cells))} |")
    return "\n".join([*lines, *_details(report)]) + "\n\n"


def _details(report: Report) -> Iterator[str]:
    """Each failure's explanation and each skip's reason, for as many as there is room."""
    failed = [result for result in report.scenarios if result.problems and not result.tolerated]
    skipped = [result for result in report.scenarios if result.status == "skipped"]
    room = _MOST_DETAIL
    for shown, result in enumerate(failed + skipped):
        title = f"<summary>{result.status}: {_plain(result.name)}</summary>"
        details = f"\n<details>{title}<pre>{_plain(result.explanation)}</pre></details>"
        room -= len(details.encode())
        if room < 0:
            yield f"\nThe log has {len(failed) + len(skipped) - shown} more."
            return
        yield details


def _plain(text: str) -> str:
    """As code, and with entities for punctuation, nothing is read as Markdown, HTML or a link."""
    entities = re.sub(r"[^\w ,./-]|_", lambda found: f"&#{ord(found[0])};", visible(text))
    return f"<code>{entities}</code>"
