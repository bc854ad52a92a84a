"""What `chat` and `resume` do around a conversation: the chat line or one turn, and `--json`."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from typer import Exit

from signoff.results.model import Report
from signoff.running.runner import result_of
from signoff.running.signals import unless_interrupted
from signoff.sanitize import for_log
from signoff.terminal.chat_session import ChatSession


def converse(
    work: Callable[[Report], Coroutine[Any, Any, int]],
    json: Path | None,
    inputs: Sequence[Path | None],
) -> None:
    """Do the work, and exit with its code. `inputs` are files that no report may replace."""
    exit_code = 0
    with _reporting(json, [each for each in inputs if each]) as report:
        exit_code = asyncio.run(unless_interrupted(work(report)))
    raise Exit(max(exit_code, report.exit_code))


async def play_and_report(
    chat: ChatSession, steps: Sequence[Callable[[], Awaitable[object]]], report: Report
) -> int:
    """Play turns until one fails, and give the exit code."""
    started, exit_code = time.monotonic(), 0
    try:
        for step in steps:
            if exit_code := await chat.play(step):
                break
        exit_code = max(exit_code, await chat.finish())
    finally:
        report.seconds = round(time.monotonic() - started, 4)
        report.scenarios.append(result_of(chat.run.scenario, chat.run, chat.errors, report.seconds))
    return exit_code


def show_notes(notes: Sequence[str]) -> None:
    for note in notes:
        print(for_log(note), file=sys.stderr)


@contextmanager
def _reporting(json: Path | None, inputs: Sequence[Path]) -> Iterator[Report]:
    if json is None:
        yield Report()
        return
    from signoff.commands.job import Job
    from signoff.commands.report_files import Inputs, claim_report_files

    with Job(claim_report_files(json, None, None, None, Inputs(inputs))) as job:
        yield job.report
