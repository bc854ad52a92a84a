"""A parked conversation in use: begun, or rebuilt from its file, and then answered."""

import os
import shlex
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from uuid import uuid4

from signoff.attachments import Attachment
from signoff.conversation import Undecided
from signoff.core.authorize import check_sendable
from signoff.core.decision import Decision
from signoff.core.rule import Doubt
from signoff.driver.open_gate import OpenGate
from signoff.driver.status import Status
from signoff.errors import (
    PolicyError,
    RunError,
    SignoffError,
    TransportError,
    UnansweredError,
    UsageError,
    WaitingError,
    did_you_mean,
)
from signoff.files import check_writable
from signoff.parking import settings
from signoff.parking.file import ParkedFile, locked
from signoff.parking.format import Parked, Step
from signoff.parking.journal import ParkedJournal
from signoff.parking.pending import one_line, read_json
from signoff.parking.transport import ParkedTransport
from signoff.plugins.loader import PluginLoader
from signoff.redaction import Redactor
from signoff.running.session import ScenarioRun, Session
from signoff.scenario.chatting import chat_setup
from signoff.scenario.format import Settings
from signoff.scenario.resolve import Scenario
from signoff.scenario.sources import Options, Source, inline
from signoff.transport import Transport

_UNKNOWN_THREAD_STATUSES = (400, 404, 409, 410, 422)
"""The statuses with which servers turn away a thread that they do not know."""


@dataclass
class ParkedRun:
    """A conversation that is kept in a file. This process has the file's lock."""

    session: Session
    run: ScenarioRun
    journal: ParkedJournal
    sources: Sequence[Source[Settings]]
    notes: Sequence[str] = ()
    _stored_steps: int = 0
    """How many steps the file had when it was resumed."""

    @property
    def path(self) -> Path:
        return self.journal.file.path

    @property
    def waiting(self) -> dict[str, OpenGate]:
        """The open gates, by their pause ids."""
        waiting = self.run.driver.waiting
        ids = self.journal.pause_ids([each.gate for each in waiting])
        return {ids[each.gate]: each for each in waiting}

    def decide(self, pause_id: str, decision: Decision) -> None:
        """Decide a pause by its id. Nothing is sent until the conversation goes on."""
        each = self.waiting.get(pause_id)
        if each is None or not each.gate.needs_decision:
            raise UsageError(f"{self._why_not_waiting(pause_id)}. Nothing was sent")
        if not each.decide(decision) and each.gate.status != decision.status:
            raise UsageError(f"{pause_id} is already {each.gate.status}. Nothing was sent")

    def check_resending(
        self, is_allowed: bool, answers: Sequence[tuple[str, Decision]] = ()
    ) -> None:
        """Raise if an answer may have left, unless it is to be sent again and still may be.

        Only that same answer can be sent again, so any `answers` given now must agree with it.
        """
        parked, driver = self.journal.parked, self.run.driver
        if not parked.unconfirmed:
            return
        step = next(each for each in reversed(parked.steps) if each.kind == "answer")
        if not is_allowed:
            users = ", ".join(dict.fromkeys(each.user for each in step.decisions.values()))
            lines = [
                f"{self.path}: the answer of {users or 'signoff'} may have been sent at "
                f"{_time(step)}, and its response did not end well.",
                self.run.conversation.in_flight_note(),
                "Look at what the agent did. --resend sends it again, which can run a tool twice.",
            ]
            raise TransportError("\n  ".join(filter(None, lines)))
        for pause_id, decision in answers:
            made = step.decisions.get(pause_id)
            if made is None or made.status != decision.status:
                message = "--resend can only send that again, so nothing was sent"
                raise UsageError(f"{self._why_not_waiting(pause_id)}. {message}")
        gates = [each.gate for each in driver.in_flight]
        check_sendable(gates, self.run.transport.now())
        for gate in gates:
            if gate.decision and (why := driver.rules.forbids(gate, gate.decision)):
                raise PolicyError(f"cannot send the approval of {gate.label} again: {why}")

    def stopped(self, errors: Sequence[SignoffError]) -> bool:
        """Store what waits after a turn. True if that is all that is wrong with the turn."""
        only_waits = all(isinstance(error, Undecided | Doubt) for error in errors)
        self.journal.save_what_waits(keep_decisions=only_waits)
        return bool(errors and only_waits and self.run.driver.waiting)

    def waiting_error(self, errors: Sequence[SignoffError]) -> WaitingError:
        doubts = [str(error) for error in errors if isinstance(error, Doubt)]
        lines = [f"  {one_line(entry)}" for entry in self.journal.parked.pending]
        file = f'"{self.path}"' if sys.platform == "win32" else shlex.quote(str(self.path))
        way = f"Answer with: signoff resume {file} [--approve ID | --reject ID]"
        return WaitingError("\n".join([*doubts, f"Waiting in {self.path}:", *lines, way]))

    def explain(self, errors: Sequence[SignoffError]) -> None:
        """Add to an error that came straight after resuming what may be behind it."""
        new_steps = len(self.journal.parked.steps) - self._stored_steps
        if not errors or new_steps > 1:
            return
        error = errors[0]
        is_turned_away = (
            isinstance(error, TransportError) and error.status in _UNKNOWN_THREAD_STATUSES
        )
        may_be_forgotten = is_turned_away or isinstance(error, RunError | UnansweredError)
        covered = (call for each in self.run.driver.in_flight for call in each.gate.covers)
        if any(call.result is not None for call in covered):
            error.message += "\n  The approved tool did run. Do not send the answer again."
        elif self._stored_steps and may_be_forgotten:
            error.message += (
                "\n  The server may have forgotten this thread, as one does that keeps its pauses "
                "in memory and is restarted. If so, ask again in a new conversation."
            )
        elif isinstance(error, TransportError) and self.journal.parked.pending:
            first_line = error.message.partition("\n")[0]
            error.message = f"{first_line}\n  The answer did not arrive, so the pause still waits."

    async def rebuild(self) -> None:
        """Play the stored steps through the core. Nothing is sent, and no UI action runs."""
        journal, driver = self.journal, self.run.driver
        driver.observers.ordered = ()  # they heard of these decisions when they were made
        for index, step in enumerate(journal.parked.steps):
            journal.replaying, failure = index, None
            if step.kind == "answer":
                self._require_same_pauses(step.decisions.keys() == self.waiting.keys())
            try:
                await self._replay(step)
            except SignoffError as error:
                failure = error
            if failure or not driver.is_paused:
                await driver.end(failure)
        journal.replaying, self._stored_steps = None, len(journal.parked.steps)
        driver.observers.ordered = driver.setup.observers
        for turn in driver.turns:
            for block in (*turn.blocks, *turn.calls):
                block.close()
        driver.set_status(
            Status.ERROR if driver.is_paused or driver.failed_request else Status.IDLE
        )
        self._restore_the_open_batch()

    async def _replay(self, step: Step) -> None:
        driver = self.run.driver
        if step.kind == "say":
            await driver.begin(
                step.text, None, [Attachment.kept(*each) for each in step.attachments]
            )
        elif step.kind == "resend":
            await driver.resend()
        else:
            for pause_id, each in self.waiting.items():
                each.restore(step.decisions[pause_id].as_decision())
            await driver.answer()

    def _restore_the_open_batch(self) -> None:
        parked, waiting = self.journal.parked, self.waiting
        asked = [*(entry["id"] for entry in parked.pending), *parked.held]
        self._require_same_pauses(waiting.keys() >= set(asked))
        for entry in parked.pending:  # the rule that asked for a UI action may be gone
            waiting[entry["id"]].leave_to_person(None)
        for pause_id, held in parked.held.items():
            waiting[pause_id].leave_to_person(None)
            with suppress(PolicyError):  # a new --policy refuses it, so it waits again
                waiting[pause_id].decide(held.as_decision())

    def _require_same_pauses(self, is_same: bool) -> None:
        if not is_same:
            raise UsageError(
                f"{self.path}: its pauses are no longer those that were stored, so nothing was "
                "sent. Resume it with the plugins and credentials that it was parked with"
            )

    def _why_not_waiting(self, pause_id: str) -> str:
        for step in self.journal.parked.steps:
            if made := step.decisions.get(pause_id):
                return f"{pause_id} was already {made.status} by {made.user}, at {_time(step)}"
        ids = [entry["id"] for entry in self.journal.parked.pending]
        hint = did_you_mean(pause_id, ids) or (f"; {', '.join(ids)} does" if ids else "")
        return f"no pause with the id {pause_id} waits in {self.path}{hint}"


@asynccontextmanager
async def park(
    path: Path, session: Session, scenario: Scenario, sources: Sequence[Source[Settings]]
) -> AsyncIterator[ParkedRun]:
    """A new conversation. Its file is made when its first message is sent."""
    if scenario.effects:
        raise UsageError("a parked conversation cannot have `effects`")
    if scenario.log and scenario.log.resolve() == path.resolve():
        raise UsageError(f"{path} cannot be both the parked file and the log")
    check_writable(path)
    with locked(path):
        if os.path.lexists(path):
            raise UsageError(
                f"{path} exists, and is not overwritten. Choose another name, or if it is a "
                f"parked conversation, go on with: signoff resume {path}"
            )
        parked = settings.new_parked(str(uuid4()), scenario, sources, session.options)
        yield ParkedRun(session, *_open(path, parked, session, scenario), sources)


@asynccontextmanager
async def resumed(
    path: Path,
    flags: Source[Settings],
    config: Path | None = None,
    policy: Path | None = None,
    auto: Literal["approve", "reject"] | None = None,
    attended: bool = False,
) -> AsyncIterator[ParkedRun]:
    """The conversation in a file, as it was when that was last written."""
    read_json(path)  # before the lock, so that a wrong name leaves nothing behind
    async with AsyncExitStack() as stack:
        stack.enter_context(locked(path))
        stored = read_json(path)
        parked = Parked.of(stored, path)
        if config is None and parked.config and Path(parked.config).is_file():
            config = Path(parked.config)
        options = settings.with_stored_policies(Options.load(flags, config, policy, auto), parked)
        loader = await stack.enter_async_context(PluginLoader())
        own = inline(path.name, **parked.settings)
        scenario, sources, notes = await chat_setup(options, loader, attended, own)
        settings.check_nothing_is_missing(parked, scenario, sources)
        session = await stack.enter_async_context(Session(options, watched=attended))
        run, journal = _open(path, parked, session, scenario)
        journal.parked = Parked.of(journal.file.with_credentials(stored), path)
        journal.parked.policies = settings.policies_of(options)
        parked_run = ParkedRun(session, run, journal, sources, notes)
        # Before the stored steps are played, since handlers may need what a hook sets up.
        run.driver.context.is_resumed = True
        stack.push_async_callback(run.hooks.leave)
        await run.hooks.enter()
        await parked_run.rebuild()
        yield parked_run


def _open(
    path: Path, parked: Parked, session: Session, scenario: Scenario
) -> tuple[ScenarioRun, ParkedJournal]:
    def make(scenario: Scenario, redactor: Redactor, live: Callable[[], Transport]) -> Transport:
        file = ParkedFile(path, parked, redactor)
        return ParkedTransport(live(), ParkedJournal(parked, file, redactor))

    # The URL and the headers need the thread's id before the driver has it.
    setup = replace(scenario.setup, thread_id=scenario.setup.thread_id or parked.id)
    session.make_transport = make
    run = session.open(replace(scenario, setup=setup))
    assert isinstance(run.transport, ParkedTransport), "the session has just made it"
    journal = run.transport.journal
    journal.driver = run.driver
    run.driver.journals.append(journal)
    return run, journal


def _time(step: Step) -> str:
    return step.at.isoformat(timespec="seconds")
