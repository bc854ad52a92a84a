"""The loop: run, wait for every interactive block, continue once, until nothing waits."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from signoff.blocks.actions import UIAction
from signoff.blocks.block import Block
from signoff.blocks.handlers import Handlers
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.pipeline import Pipeline
from signoff.blocks.turn import Turn
from signoff.blocks.waiting import Waiting
from signoff.errors import (
    PolicyError,
    ReplayError,
    RunError,
    SignoffError,
    TransportError,
    UnansweredError,
    UsageError,
    describe,
)
from signoff.foreign import blaming, name_of
from signoff.pauses.continuation import Continuation
from signoff.pauses.decision import CALLER, PERSON, UNPROMPTED, Decision
from signoff.pauses.dialects import Dialects
from signoff.pauses.requests import Requests
from signoff.protocol.stream import Stream
from signoff.protocol.thread import Thread
from signoff.transport import Transport
from signoff.values import Json, Obj, dump, parse


class Status(StrEnum):
    IDLE = "idle"
    STREAMING = "streaming"
    AWAITING_INPUT = "awaiting input"
    ERROR = "error"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Setup:
    """Everything that a conversation starts from."""

    handlers: Handlers
    dialects: Dialects
    actions: Mapping[str, UIAction]
    timeout: float
    max_rounds: int
    state: Json
    messages: Sequence[Obj] = ()
    context: Sequence[Obj] = ()
    forwarded_props: Json = field(default_factory=dict)


class Undecided(UnansweredError):
    """Nobody decided these blocks, so nothing was sent."""

    def __init__(self, blocks: list[InteractiveBlock]) -> None:
        super().__init__(f"nobody answered {', '.join(block.label for block in blocks)}")
        self.blocks = blocks


class Conversation:
    """One thread with one agent. `signoff.connect` makes it."""

    def __init__(
        self,
        transport: Transport,
        setup: Setup,
        decide: Callable[[list[InteractiveBlock]], Awaitable[None]],
    ) -> None:
        self.status = Status.IDLE
        self.turns: list[Turn] = []
        self.waiting: list[InteractiveBlock] = []
        """The blocks of the open pause."""
        self.in_flight: list[InteractiveBlock] = []
        """The approvals in a request that has not ended well: their tools may have run."""
        self._transport, self._setup, self._decide = transport, setup, decide
        self._subscribers: list[Callable[[Block | Status], object]] = []
        self._thread = Thread(transport.new_thread_id(), parse(dump(setup.state)))
        for message in parse(dump(setup.messages)):
            self._thread.history.add(message)
        self._pipeline = Pipeline(
            self._thread, setup.handlers, setup.dialects, setup.actions, setup.timeout, self._notify
        )
        self.context = self._pipeline.context
        tools = [action.declaration() for action in setup.actions.values()]
        self._requests = Requests(self._thread, tools, setup.context, setup.forwarded_props)
        self._requests.shape_with(setup.dialects.named())
        self._tracker = Waiting(self._pipeline)
        self._failed_request: bytes | None = None
        self._streams = 0  # while a caller iterates, it is there to decide

    @property
    def messages(self) -> list[Obj]:
        """The history, in AG-UI's wire form."""
        return self._thread.history.messages()

    @property
    def state(self) -> Json:
        return self._thread.state

    @property
    def is_open(self) -> bool:
        """Whether a run or a pause is outstanding, so that a new message would be refused."""
        busy = self.status in (Status.STREAMING, Status.AWAITING_INPUT)
        return busy or bool(self.waiting or self.in_flight or self._thread.interrupts)

    def subscribe(self, subscriber: Callable[[Block | Status], object]) -> Callable[[], None]:
        """Hear of each new block and each status, until the returned function is called."""
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber)

    async def send(self, text: str) -> Turn:
        """Say something and see the turn through. Raises a SignoffError if it fails."""
        if self.is_open:
            raise UsageError("the last turn is still open, so a new message cannot be sent")
        if text != text.encode(errors="replace").decode():
            raise UsageError("the message has bytes that are not text in this locale")
        return await self._play(self._begin(text))

    async def stream(self, text: str) -> AsyncIterator[Block]:
        """Like `send`, yielding each block as it opens. The turn waits for your decisions."""
        news: asyncio.Queue[Block | Status | None] = asyncio.Queue()
        unsubscribe = self.subscribe(news.put_nowait)
        turn = asyncio.create_task(self.send(text))
        turn.add_done_callback(lambda _: news.put_nowait(None))
        self._streams += 1
        try:
            while (item := await news.get()) is not None:
                if isinstance(item, Block):
                    yield item
            turn.result()
        finally:
            self._streams -= 1
            unsubscribe()
            turn.cancel()
            with suppress(asyncio.CancelledError, SignoffError):
                await turn

    async def retry(self) -> Turn:
        """Ask about the open pause again, or else send the failed request again.

        If `in_flight` is not empty, this can make the server run those tools a second time.
        """
        if self.status not in (Status.ERROR, Status.CANCELLED) or not (
            self.waiting or self._failed_request
        ):
            raise UsageError("there is nothing to retry")
        turn = self.context.turn
        refused = any(isinstance(error, PolicyError) for error in turn.errors)
        turn.errors.clear()
        for block in self.waiting:
            # None of these was sent. A person starts the batch afresh; a caller's answers stand.
            if refused or (block.decision and block.decision.by != CALLER):
                block.decision = None
            self._notify(block)
        if self._failed_request is None:
            return await self._play(None)
        self._pipeline.discard_run()
        return await self._play(self._requests.again(self._failed_request))

    def in_flight_note(self) -> str:
        names = ", ".join(block.label for block in self.in_flight)
        return f"The request carried the approval of {names}, which may have run." if names else ""

    def _begin(self, text: str) -> bytes:
        self.turns.append(self._pipeline.begin_turn(text))
        self._tracker = Waiting(self._pipeline)
        self.in_flight = []
        return self._requests.say(text)

    async def _play(self, request: bytes | None) -> Turn:
        turn, unattended = self.context.turn, 0
        with self._keeping_status(turn):
            if request is not None:
                await self._run(request)
            while self.waiting or self._requests.has_held_back:
                if blocks := self.waiting:
                    await self._await_decisions(blocks)
                attended = any(block.decision and block.decision.by == PERSON for block in blocks)
                unattended = 0 if attended else unattended + 1
                if unattended > self._setup.max_rounds:
                    raise UnansweredError(
                        f"the agent still wanted more after {self._setup.max_rounds} continuations "
                        "in a row. Raise `max_rounds` if that is as it should be"
                    )
                await self._run(await self._continue(blocks))
            self._tracker.after_turn()
        return turn

    async def _run(self, request: bytes) -> None:
        turn = self.context.turn
        self._failed_request = request
        self._set(Status.STREAMING)
        self._pipeline.begin_run()
        stream = Stream(self._thread, self._pipeline.feed, turn.warn)
        try:
            async with asyncio.timeout(self._setup.timeout):
                await self._transport.run(request, stream.feed)
        except TimeoutError:
            raise TransportError(f"the run did not end within {self._setup.timeout:g} s") from None
        finally:
            self._pipeline.close_texts()
            stream.close()
        stream.finish()
        if self._pipeline.run.end["type"] == "RUN_FINISHED":
            self._failed_request, self.in_flight = None, []
        self.waiting = self._tracker.after_run()
        if self._tracker.run_was_cancelled:
            self._requests.keep_held_back()

    async def _await_decisions(self, blocks: list[InteractiveBlock]) -> None:
        self._set(Status.AWAITING_INPUT)
        await self._decide(blocks)
        undecided = [block for block in blocks if block.needs_decision and not block.decision]
        if undecided and not self._streams:
            raise Undecided(undecided)
        for block in undecided:
            await block.until(partial(getattr, block, "decision"))

    async def _continue(self, blocks: list[InteractiveBlock]) -> bytes:
        continuation = await self._collect(blocks)
        for reply in continuation.replies:  # UI actions may have taken their time
            continuation.check_expiry(reply)
        request = self._requests.continue_with(continuation)
        self._sending(blocks, continuation)
        return request

    async def _collect(self, blocks: list[InteractiveBlock]) -> Continuation:
        continuation = Continuation(self._thread.new_id, self._transport.now)
        for block in blocks:
            with blaming(name_of(block)):
                if not block.needs_decision:
                    block.decide(Decision("approved", by=UNPROMPTED))
                assert block.decision is not None
                await block.contribute(block.decision, continuation)
        return continuation

    def _sending(self, blocks: list[InteractiveBlock], continuation: Continuation) -> None:
        self._tracker.sending(blocks, continuation)
        self.waiting = []
        self.in_flight = [
            b for b in blocks if b.needs_decision and b.decision and not b.decision.is_no
        ]

    @contextmanager
    def _keeping_status(self, turn: Turn) -> Iterator[None]:
        ending = Status.ERROR
        try:
            yield
            if not turn.errors:
                ending = Status.CANCELLED if self._tracker.run_was_cancelled else Status.IDLE
        except SignoffError as error:
            if self.in_flight and not isinstance(error, RunError | ReplayError):
                error.message += f"\n  {self.in_flight_note()} It was not sent again."
            turn.errors.append(error)
            raise
        except asyncio.CancelledError:
            ending = Status.CANCELLED
            raise
        finally:
            for block in (*turn.shown, *turn.calls):
                block.close()
            self._set(ending)
        if turn.errors:
            raise turn.errors[0]

    def _set(self, status: Status) -> None:
        if status is not self.status:
            self.status = status
            self._notify(status)

    def _notify(self, news: Block | Status) -> None:
        for subscriber in tuple(self._subscribers):
            try:
                subscriber(news)
            except Exception as error:  # an onlooker must not change how the turn ends
                self.context.warn(f"the subscriber {name_of(subscriber)} raised {describe(error)}")
