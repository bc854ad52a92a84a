"""A conversation that is shown as it happens, and can be saved or parked."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from signoff.conversation import Undecided
from signoff.errors import InterruptionError, SignoffError, UsageError, WaitingError
from signoff.files import write_atomically
from signoff.running.runner import interruption
from signoff.running.session import ScenarioRun, Session
from signoff.running.signals import until_interrupted
from signoff.scenario.format import Settings
from signoff.scenario.resolve import Scenario
from signoff.scenario.saving import as_scenario
from signoff.scenario.sources import Source
from signoff.scenario.writing import how_to_answer
from signoff.terminal.painter import Painter
from signoff.terminal.screen import Screen

if TYPE_CHECKING:
    from signoff.parking.parked_run import ParkedRun

TurnStep = Callable[[], Awaitable[object]]
"""Starts or continues a turn: sends a message, goes on after a pause, or retries."""


class ChatSession:
    """The conversation behind `chat` and `resume`: plays its turns and prints their errors."""

    def __init__(
        self,
        session: Session,
        scenario: Scenario,
        sources: Sequence[Source[Settings]],
        save_to: Path | None,
        attended: bool,
        parked: "ParkedRun | None" = None,
    ) -> None:
        self._session, self._scenario, self._sources = session, scenario, sources
        self.save_to, self._attended, self.parked = save_to, attended, parked
        self.errors: list[SignoffError] = []
        """The errors of the last turn."""
        self._begin(parked.run if parked else session.open(scenario))

    async def __aenter__(self) -> Self:
        try:
            await self.run.hooks.enter()
        except BaseException:
            await self.run.hooks.leave(is_judged=False)
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.run.hooks.leave(is_judged=False)

    async def finish(self) -> int:
        """Leave the plugins' hooks, say what they raised, and give the exit code for it."""
        is_left_for_later = self.parked is not None and self.run.driver.is_paused
        was_interrupted = any(isinstance(error, InterruptionError) for error in self.errors)
        errors = await self.run.hooks.leave(is_judged=not (is_left_for_later or was_interrupted))
        self.errors += errors
        return self._show_errors(errors)

    async def restart(self) -> None:
        """End this conversation, and begin a new one on a new thread."""
        if self.parked:
            raise UsageError(f"this chat is kept in {self.parked.path}. Leave it to start another")
        # Only the first conversation continues the thread that `--thread` names.
        setup = replace(self._scenario.setup, thread_id=None)
        await self.finish()
        self._begin(self._session.open(replace(self._scenario, setup=setup)))
        await self.run.hooks.enter()

    def _begin(self, run: ScenarioRun) -> None:
        self.run = run
        self.painter = Painter(run.scenario.plugins.renderers, run.redactor)
        # In a pipe, only the conversation goes to standard output.
        self._error_painter = (
            self.painter if self._attended else Painter((), run.redactor, sys.stderr)
        )
        self._saved: set[Path] = set()
        Screen(self.painter, run.conversation)
        if self._attended:
            from signoff.terminal.person import ask

            run.policy.person = partial(ask, run.scenario.plugins)

    async def play(self, turn: TurnStep) -> int:
        """See a turn through, say what went wrong, and give the exit code for it."""
        errors: list[SignoffError] = []
        context = self.run.conversation.context

        async def attempt() -> None:
            try:
                await turn()
            except SignoffError as error:
                # A turn raises only one of its errors, and all of them are to be shown.
                is_from_the_turn = error in context.turn.errors
                errors.extend(context.turn.errors if is_from_the_turn else [error])

        is_interrupted = True
        try:
            is_interrupted = not await until_interrupted(attempt())
        finally:  # also when a signal ends the whole command
            if is_interrupted:
                errors += [interruption(self.run), *context.turn.errors]
            exit_code = self._end_turn(errors)
        return exit_code

    def _end_turn(self, errors: list[SignoffError]) -> int:
        if self.parked and self.parked.stopped(errors):
            errors = [self.parked.waiting_error(errors)]
        elif self.parked:
            self.parked.explain(errors)
        self.errors = errors
        return self._show_errors(errors)

    def _show_errors(self, errors: list[SignoffError]) -> int:
        """Print the errors and any new warnings, and return the exit code."""
        painter = self._error_painter
        while self.run.policy.warnings:
            painter.say(f"warning: {self.run.policy.warnings.pop(0)}", "yellow")
        for error in errors:
            hint = ""
            if isinstance(error, Undecided):
                hint = how_to_answer(error.gates, self.run.redactor)
            if isinstance(error, InterruptionError | WaitingError):  # nothing went wrong
                painter.say(f"{error}{hint}", "yellow")
            else:
                painter.say(f"error: {error}{hint}", "red")
        return max((error.exit_code for error in errors), default=0)

    def may_write(self, path: Path) -> bool:
        """Whether saving there overwrites nothing but this chat's own earlier save."""
        return not path.exists() or path.resolve() in self._saved

    def save(self, path: Path, quietly: bool = False) -> None:
        """Write the conversation as a scenario."""
        turns = self.run.conversation.turns
        text, notes = as_scenario(turns, self._sources, path, self.run.redactor)
        write_atomically(path, text)
        self._saved.add(path.resolve())
        if not quietly:
            self._error_painter.say(
                "\n".join([f"Saved. Run it with: signoff run {path}", *notes, ""]), "green"
            )
