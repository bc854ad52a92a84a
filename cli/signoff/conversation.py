"""The loop of a turn: run, wait for every decision, continue once, until nothing waits."""

import asyncio
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path

from signoff.attachments import Attachment
from signoff.blocks.block import Block
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.turn import Turn
from signoff.core.decision import CALLER, PERSON, Decision
from signoff.core.gates import Gate
from signoff.core.rule import Rule
from signoff.core.rules import Rules
from signoff.core.turns import Ending
from signoff.driver.driver import Driver
from signoff.driver.open_gate import OpenGate
from signoff.driver.policy import Policy
from signoff.driver.status import Status
from signoff.errors import (
    PolicyError,
    ReplayError,
    RunError,
    SignoffError,
    TransportError,
    UnansweredError,
    UsageError,
)
from signoff.values import Json, Obj

_MOST_EXPLAINED = 5
_NOES = (Decision("cancelled"), Decision("rejected"))


class Undecided(UnansweredError):
    """Nobody decided these gates, so nothing was sent."""

    def __init__(self, gates: list[Gate], rules: Rules) -> None:
        lines = [f"nobody answered {', '.join(gate.label for gate in gates)}"]
        for gate in gates[:_MOST_EXPLAINED]:
            if gate.asked_by:
                lines.append(
                    f"{gate.asked_by} says `ask`, so only a person can approve {gate.label}"
                )
            elif closest := rules.closest(gate):
                lines.append(closest)
        super().__init__("\n  ".join(dict.fromkeys(lines)))
        self.gates = gates


class Conversation:
    """One thread with one agent. `signoff.connect` makes it."""

    def __init__(self, driver: Driver, policy: Policy) -> None:
        self._driver, self._policy = driver, policy
        self.context = driver.context
        self.turns = driver.turns
        self._streamed_turn: asyncio.Task[Turn] | None = None
        """The turn that a caller is iterating over, and so is there to decide."""
        self._stream: Callable[[], object] = lambda: None

    @property
    def status(self) -> Status:
        return self._driver.status

    @property
    def messages(self) -> list[Obj]:
        """The history, in AG-UI's wire form."""
        return self._driver.thread.history.messages()

    @property
    def state(self) -> Json:
        return self._driver.thread.state

    @property
    def waiting(self) -> list[InteractiveBlock]:
        """The blocks of the open pause."""
        return [each.block for each in self._driver.waiting]

    @property
    def in_flight(self) -> list[InteractiveBlock]:
        """The approvals in a request that has not ended well: their tools may have run."""
        return [each.block for each in self._driver.in_flight]

    @property
    def is_open(self) -> bool:
        """Whether a run or a pause is outstanding."""
        driver = self._driver
        busy = driver.status in (Status.STREAMING, Status.AWAITING_INPUT)
        return busy or bool(driver.waiting or driver.in_flight or driver.thread.interrupts)

    def subscribe(self, subscriber: Callable[[Block | Status], object]) -> Callable[[], None]:
        """Hear of each new block and each status, until the returned function is called."""
        self._driver.subscribers.append(subscriber)
        return lambda: self._driver.subscribers.remove(subscriber)

    async def send(self, text: str, attach: Sequence[str | PathLike[str]] = ()) -> Turn:
        """Say something and see the turn through. Raises a SignoffError if it fails."""
        attachments = [Attachment.of(Path(file)) for file in attach]
        await self._end_cancelled_turn()
        return _raise_if_failed(await self.play(text, attachments=attachments))

    def stream(self, text: str) -> AsyncGenerator[Block, None]:
        """Like `send`, yielding each block as it opens. The turn waits for your decisions."""

        async def blocks() -> AsyncGenerator[Block, None]:
            await self._end_cancelled_turn()
            news: asyncio.Queue[Block | Status | None] = asyncio.Queue()
            unsubscribe = self.subscribe(news.put_nowait)
            turn = asyncio.create_task(self.play(text))
            turn.add_done_callback(lambda _: news.put_nowait(None))
            self._streamed_turn, self._stream = turn, alive
            try:
                while (item := await news.get()) is not None:
                    if isinstance(item, Block):
                        yield item
                _raise_if_failed(turn.result())
            finally:
                unsubscribe()
                await _stop(turn)

        generator = blocks()
        alive = weakref.ref(generator, lambda _: self._cancel_left_turn())
        return generator

    async def play(
        self,
        text: str,
        rules: Sequence[Rule] = (),
        expects: frozenset[str] | None = None,
        attachments: Sequence[Attachment] = (),
    ) -> Turn:
        """Play a scenario's turn, given its rules and the keys of its `expect`.

        Unlike `send`, it leaves the turn's failures in its `errors`.
        """
        if self.is_open:
            raise UsageError("the last turn is still open, so a new message cannot be sent")
        if text != text.encode(errors="replace").decode():
            raise UsageError("the message has bytes that are not text in this locale")
        self._driver.rules.begin_turn(rules)
        return await self._play_to_the_end(partial(self._driver.begin, text, expects, attachments))

    async def retry(self) -> Turn:
        """Ask about the open pause again, or else send the failed request again.

        If `in_flight` is not empty, this can make the server run those tools a second time.
        """
        driver = self._driver
        has_stopped = driver.status in (Status.ERROR, Status.CANCELLED)
        if not (has_stopped and (driver.waiting or driver.failed_request)):
            raise UsageError("there is nothing to retry")
        errors = self.context.turn.errors
        was_refused = any(isinstance(error, PolicyError) for error in errors)
        errors.clear()
        for each in driver.waiting:
            # None of these was sent. A person starts the batch afresh; a caller's answers stand.
            is_the_callers = each.gate.decision is None or each.gate.decision.by == CALLER
            if was_refused or not is_the_callers:
                self._reopen(each)
            driver.notify(each.block)
        first_step = driver.resend if driver.failed_request else None
        return _raise_if_failed(await self._play_to_the_end(first_step))

    async def go_on(self) -> Turn:
        """Take up a paused turn, with the decisions that it has so far."""
        if not self._driver.is_paused:
            raise UsageError("nothing waits, so there is nothing to go on from")
        self.context.turn.errors.clear()
        for each in self._driver.waiting:
            self._driver.notify(each.block)
        return _raise_if_failed(await self._play_to_the_end(None))

    def in_flight_note(self) -> str:
        names = ", ".join(each.gate.label for each in self._driver.in_flight)
        return f"The request carried the approval of {names}, which may have run." if names else ""

    async def _play_to_the_end(self, first_step: Callable[[], Awaitable[None]] | None) -> Turn:
        driver, status = self._driver, Status.ERROR
        try:
            await driver.end(await self._failure_of(first_step))
            turn = self.context.turn
            if not turn.errors:
                status = Status.CANCELLED if turn.record.ending is Ending.CANCELLED else Status.IDLE
            return turn
        except asyncio.CancelledError:
            status = Status.CANCELLED
            driver.check()
            raise
        finally:
            for block in (*self.context.turn.blocks, *self.context.turn.calls):
                block.close()
            driver.set_status(status)

    async def _failure_of(
        self, first_step: Callable[[], Awaitable[None]] | None
    ) -> SignoffError | None:
        """Play the turn's runs. Gives the error that stopped them, if one did."""
        driver, unattended_rounds = self._driver, 0
        try:
            if first_step:
                await first_step()
            while driver.is_paused:
                await self._await_decisions()
                decided_by = {e.gate.decision.by for e in driver.waiting if e.gate.decision}
                unattended_rounds = 0 if PERSON in decided_by else unattended_rounds + 1
                if unattended_rounds > driver.setup.max_rounds:
                    raise UnansweredError(
                        f"the agent still wanted more after {driver.setup.max_rounds} "
                        "continuations in a row. Raise `max_rounds` if that is as it should be"
                    )
                await driver.answer()
        except SignoffError as error:
            if driver.in_flight and not isinstance(error, RunError | ReplayError):
                error.message += f"\n  {self.in_flight_note()} It was not sent again."
            elif isinstance(error, TransportError) and error.was_refused:
                error.message += "\n  The server refused the request, so nothing in it ran."
            return error
        return None

    async def _await_decisions(self) -> None:
        batch = self._driver.waiting
        if not batch:
            return
        self._driver.set_status(Status.AWAITING_INPUT)
        await self._policy.decide(batch)
        undecided = [each for each in batch if each.gate.needs_decision and not each.gate.decision]
        if undecided and asyncio.current_task() is not self._streamed_turn:
            raise Undecided([each.gate for each in undecided], self._driver.rules)
        for each in undecided:
            await each.until_decided()

    def _reopen(self, open_gate: OpenGate) -> None:
        """What a UI action did stands. Only a server's pause on it can need another answer."""
        action = open_gate.gate.ui_call
        if action is None or action.result is None or open_gate.gate.pause:
            open_gate.reopen()

    def _cancel_left_turn(self) -> None:
        """After a `break`, Python closes the generator only later, which is too late."""
        turn = self._streamed_turn
        if turn and self._stream() is None and not turn.get_loop().is_closed():
            turn.cancel()

    async def _end_cancelled_turn(self) -> None:
        """Finish off a turn that the caller has cancelled, so that a new one can begin."""
        driver = self._driver
        if self._streamed_turn and self._stream() is None:
            await _stop(self._streamed_turn)
        if driver.status is not Status.CANCELLED or not self.is_open:
            return
        if driver.in_flight:
            self.context.warn(self.in_flight_note())
        if not driver.waiting:  # the answers left, and only their run was cut short
            driver.in_flight, driver.thread.interrupts = [], []
            return
        # The server still waits, and takes no new message until it has had an answer (INT-2).
        for each in driver.waiting:
            self._reopen(each)
        self.context.turn.errors.clear()
        _raise_if_failed(await self._play_to_the_end(partial(driver.decline, _NOES)))


def _raise_if_failed(turn: Turn) -> Turn:
    if turn.errors:
        raise turn.errors[0]
    return turn


async def _stop(turn: "asyncio.Task[Turn]") -> None:
    if not turn.cancelling():
        turn.cancel()
    await asyncio.wait([turn])
    with suppress(asyncio.CancelledError):
        turn.exception()  # the caller has had it, or has left before it
