"""What `chat` and `resume` share: the event loop, the `--json` report and the exit code."""

import asyncio
import sys
import time
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from signoff.results.model import Report
from signoff.running.runner import result_of
from signoff.running.signals import unless_interrupted
from signoff.sanitize import for_log
from signoff.terminal.chat_session import ChatSession, TurnStep


class ConversationJob:
    """One `chat` or `resume`. It has a report only if `--json` asks for one."""

    def __init__(self, report: Report | None = None) -> None:
        self._report = report
        self._exit_code = 0

    @property
    def exit_code(self) -> int:
        return max(self._exit_code, self._report.exit_code if self._report else 0)

    def run(self, work: Coroutine[Any, Any, int]) -> None:
        """Run a coroutine that returns an exit code. A signal raises InterruptionError."""
        self._exit_code = asyncio.run(unless_interrupted(work))

    async def play(self, chat: ChatSession, steps: Sequence[TurnStep]) -> int:
        """Play the steps until one fails, finish the chat, and return the exit code."""
        started = time.monotonic()
        exit_code = 0
        try:
            for step in steps:
                exit_code = await chat.play(step)
                if exit_code:
                    break
            return max(exit_code, await chat.finish())
        finally:
            if self._report:
                seconds = self._report.seconds = round(time.monotonic() - started, 4)
                result = result_of(chat.run.scenario, chat.run, chat.errors, seconds)
                self._report.scenarios.append(result)


@contextmanager
def conversation_job(
    json: Path | None, inputs: Sequence[Path | str | None]
) -> Iterator[ConversationJob]:
    """A job whose report is written however the block ends, but never over one of the `inputs`."""
    if json is None:
        yield ConversationJob()
        return
    from signoff.commands.job import Job
    from signoff.commands.report_files import Inputs, claim_report_files

    protected = Inputs([Path(each) for each in inputs if each])
    with Job(claim_report_files(json, None, None, None, protected)) as job:
        yield ConversationJob(job.report)


def show_notes(notes: Sequence[str]) -> None:
    for note in notes:
        print(for_log(note), file=sys.stderr)
