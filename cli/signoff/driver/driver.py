"""The steps of a turn. `Conversation` and the audit are both built from these."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from signoff.attachments import Attachment
from signoff.blocks.block import Block
from signoff.blocks.handlers import Handlers
from signoff.blocks.turn import Turn
from signoff.core.authorize import check_sendable, for_server
from signoff.core.calls import CallRecord
from signoff.core.check import check_turn
from signoff.core.decision import UNPROMPTED, Decision
from signoff.core.effects import added
from signoff.core.gates import Gate, apply_decisions, gates_by_call
from signoff.core.pause import Spelling
from signoff.core.rules import Rules
from signoff.core.states import CallEvent, CallState
from signoff.core.turns import Ending
from signoff.dialects.continuation import Continuation, Reply
from signoff.dialects.dialect import Dialect
from signoff.dialects.requests import Requests
from signoff.dialects.selection import Dialects
from signoff.driver.actions import settle_action
from signoff.driver.journal import Journal
from signoff.driver.observers import Observer, Observers
from signoff.driver.open_gate import OpenGate
from signoff.driver.pauses import PauseFinder
from signoff.driver.pipeline import Pipeline
from signoff.driver.status import Status
from signoff.errors import (
    ReplayError,
    RunError,
    SignoffError,
    TransportError,
    UnansweredError,
    describe,
)
from signoff.plugin_calls import name_of, wrap_plugin_errors
from signoff.protocol.stream import TIMED_OUT, Stream
from signoff.protocol.thread import Thread
from signoff.transport import Transport
from signoff.ui_actions import UIAction
from signoff.values import Json, Obj, copy_of, dig


@dataclass(frozen=True)
class Setup:
    """Everything that a conversation starts from."""

    handlers: Handlers
    dialects: Sequence[Dialect]
    declared_dialect: str | Spelling | None
    actions: Mapping[str, UIAction]
    timeout: float
    max_rounds: int
    state: Json
    messages: Sequence[Obj] = ()
    context: Sequence[Obj] = ()
    forwarded_props: Json = field(default_factory=dict)
    has_effects: bool = False
    thread_id: str | None = None
    """A thread to continue, in place of a new one."""
    observers: Sequence[Observer] = ()


class Driver:
    """One thread with one agent, a step at a time.

    A turn is `begin`, then `answer` for as long as `is_paused`, then `end`.
    """

    def __init__(self, transport: Transport, setup: Setup, rules: Rules) -> None:
        self.setup, self.rules = setup, rules
        fresh_id = transport.new_thread_id()
        self.thread = Thread(setup.thread_id or fresh_id, copy_of(setup.state), fresh_id)
        self.status = Status.IDLE
        self.waiting: list[OpenGate] = []
        self.in_flight: list[OpenGate] = []
        """The approvals in a request that has not ended well: their tools may have run."""
        self.failed_request: bytes | None = None
        self._last_sent: list[OpenGate] = []
        self.subscribers: list[Callable[[Block | Status], object]] = []
        self.journals: list[Journal] = []
        for message in copy_of(setup.messages):
            self.thread.history.add(message)
        dialects = Dialects(setup.dialects, setup.declared_dialect)
        tools = [action.declaration() for action in setup.actions.values()]
        self._transport = transport
        self._pipeline = Pipeline(self.thread, setup.handlers, dialects, setup.actions, self.notify)
        self._calls, self.context = self._pipeline.calls, self._pipeline.context
        self.turns = self.context.turns
        self.observers = Observers(setup.observers, self.context, setup.timeout)
        self._pauses = PauseFinder(self._pipeline, rules)
        self._requests = Requests(
            self.thread, dialects, tools, setup.context, setup.forwarded_props
        )
        self._effects: list[Json] | None = None
        """The last reading of the `effects` list."""

    @property
    def is_paused(self) -> bool:
        """Whether the turn needs another request."""
        return bool(self.waiting or self._requests.held_back)

    async def begin(
        self,
        text: str,
        expects: frozenset[str] | None = None,
        attachments: Sequence[Attachment] = (),
    ) -> None:
        """Start a turn with the user's message, and read the run that it brings."""
        self.waiting, self.in_flight, self.failed_request = [], [], None
        self._last_sent = []
        turn = self._pipeline.begin_turn(text)
        turn.record.expects, turn.attachments = expects, attachments
        self.turns.append(turn)
        self.set_status(Status.STREAMING)
        turn.record.late_effects = await self._new_effects() or []
        continuation = Continuation(self.thread.new_id)
        continuation.add_message(text, [each.as_part() for each in attachments])
        for journal in self.journals:
            journal.saying(text, attachments)
        await self._run(self._write(continuation))

    async def answer(self) -> None:
        """Send the decisions on the open gates, and read the run that follows."""
        for each in self.waiting:
            if not each.gate.needs_decision:
                each.decide(Decision("approved", by=UNPROMPTED))
        gates = [each.gate for each in self.waiting]
        check_sendable(gates, self._transport.now())
        await self.observers.tell(self.waiting)
        continuation = await self._gather(self.waiting)
        check_sendable(gates, self._transport.now())  # UI actions may have taken their time
        for journal in self.journals:
            journal.answering(gates)
        await self._send(continuation)

    async def decline(self, noes: Sequence[Decision]) -> None:
        """Give each undecided gate the first of these noes that it takes, until the turn ends."""
        for _ in range(self.setup.max_rounds + 1):
            if not self.is_paused:
                return
            for each in self.waiting:
                each.refuse(noes)
            await self.answer()
        raise UnansweredError(f"the agent asked again after each of {self.setup.max_rounds} noes")

    async def send_unchecked(self, replies: Mapping[Gate, Reply], text: str | None = None) -> None:
        """Send replies or a message as they are. Only the audit may, to see what the server does.

        The other open gates must be decided. With no replies, they are left unanswered.
        """
        others = [each for each in self.waiting if replies and each.gate not in replies]
        self.waiting = self.waiting if replies else []
        for gate, reply in replies.items():
            gate.decision = reply.decision
        await self.observers.tell(self.waiting)
        continuation = await self._gather(others)
        continuation.replies += replies.values()
        if text is not None:
            continuation.add_message(text)
        await self._send(continuation)

    async def resend(self) -> None:
        """Send the request that failed once more, in place of what it showed."""
        assert self.failed_request is not None, "there is only something to resend after a failure"
        await self.observers.tell(self._last_sent)
        for journal in self.journals:
            journal.resending()
        self._pipeline.discard_run()
        await self._run(self._requests.again(self.failed_request))

    async def end(self, failure: SignoffError | None) -> None:
        """Check the turn, however it ended, and add all that is wrong to its `errors`."""
        turn = self.context.turn
        record = turn.record
        if failure:
            record.ending = Ending.RUN_ERROR if isinstance(failure, RunError) else Ending.STOPPED
            turn.errors.append(failure)
            if self._last_sent and (known := self._pipeline.dialects.explain(failure)):
                failure.message += f"\n  {known}"
        else:
            record.ending = Ending.CANCELLED if self._was_cancelled else Ending.FINISHED
        record.is_empty = turn.is_empty
        if not isinstance(failure, TransportError | ReplayError):
            await self._read_the_turns_effects(turn)
        self.check()
        if record.cancelled_unasked and not record.must_respond:
            turn.warn("the agent cancelled the run")

    def check(self) -> None:
        """The part of `end` that needs no I/O, which is all that an interrupted turn gets."""
        self.context.turn.errors += check_turn([turn.record for turn in self.turns], self.rules)

    async def read_effects(self) -> list[Json]:
        return await self._transport.read_effects(self.thread.id)

    def set_status(self, status: Status) -> None:
        if status is not self.status:
            self.status = status
            self.notify(status)

    def notify(self, news: Block | Status) -> None:
        for subscriber in tuple(self.subscribers):
            try:
                subscriber(news)
            except Exception as error:  # an onlooker must not change how the turn ends
                self.context.warn(f"the subscriber {name_of(subscriber)} raised {describe(error)}")

    @property
    def _was_cancelled(self) -> bool:
        return bool(dig(self._pipeline.run.end, "outcome", "type") == "cancelled")

    async def _read_the_turns_effects(self, turn: Turn) -> None:
        try:
            if (entries := await self._new_effects()) is not None:
                turn.record.effects = [*(turn.record.effects or ()), *entries]  # a retry adds more
        except SignoffError as unreadable:
            if turn.record.ended_as_expected:  # otherwise it would only bury the cause
                turn.errors.append(unreadable)

    async def _new_effects(self) -> list[Json] | None:
        if not self.setup.has_effects:
            return None
        before, self._effects = self._effects, await self.read_effects()
        return None if before is None else added(before, self._effects)

    async def _gather(self, batch: list[OpenGate]) -> Continuation:
        """The replies to a batch's pauses, its plugins' parts, and the results of its actions."""
        continuation = Continuation(self.thread.new_id, self._pipeline.run.end)
        for each in batch:
            gate, decision = each.gate, each.gate.decision
            assert decision is not None, "a batch is gathered only once all of it is decided"
            with wrap_plugin_errors(name_of(each.block)):
                await each.block.contribute(decision, continuation)
                if gate.pause:
                    continuation.replies.append(Reply.of(gate.pause, for_server(gate, decision)))
            is_for_a_server_tool = gate.pause and not gate.ui_call
            why = gate.pause.why_not("reason") if gate.pause else None
            if decision.reason and is_for_a_server_tool and why:
                self.context.warn(f"the reason for rejecting {gate.label} was not sent: {why}")
        for record, gates in gates_by_call(each.gate for each in self.waiting).items():
            if record.runs_here and any(gate.ui_call is record for gate in gates):
                await self._add_action_result(record, gates, continuation)
        return continuation

    async def _add_action_result(
        self, record: CallRecord, gates: list[Gate], continuation: Continuation
    ) -> None:
        try:
            await settle_action(record, gates, self.context, self.setup.timeout, self.journals)
        finally:
            self._calls.update_block(record)
        # Most servers show the model only `content`, so an error goes in both.
        error = record.result if record.failed else None
        continuation.add_tool_message(record.call.id, record.result, error)

    async def _send(self, continuation: Continuation) -> None:
        request = self._write(continuation)
        messages = [*continuation.messages, *self._requests.held_back]
        results = {m["toolCallId"]: m["content"] for m in messages if "toolCallId" in m}
        batch, self.waiting = self.waiting, []
        for each in batch:
            each.gate.sent = True
        for record, gates in gates_by_call(each.gate for each in batch).items():
            if not record.runs_here:
                apply_decisions(record, gates)
                if record.call.id in results and all(gate.answer_is_result for gate in gates):
                    record.set_result(results[record.call.id])
                    self._calls.update_block(record)
        self._last_sent = batch
        await self._run(request)

    def _write(self, continuation: Continuation) -> bytes:
        self._calls.repair_history()
        request = self._requests.write(continuation)
        for message in continuation.messages:
            if message["role"] == "tool":
                self._calls.log.message_sent(message["toolCallId"], message["content"])
        return request

    async def _run(self, request: bytes) -> None:
        try:
            await self._exchange(request)
        finally:
            for journal in self.journals:
                journal.run_ended()

    async def _exchange(self, request: bytes) -> None:
        """Send a request, read its response, and open the gates that it ends with."""
        pipeline, dialects, seconds = self._pipeline, self._pipeline.dialects, self.setup.timeout
        self.failed_request = request
        may_have_run = self.in_flight
        self.in_flight = [
            each for each in self._last_sent if each.gate.needs_decision and each.gate.is_yes
        ]
        self.set_status(Status.STREAMING)
        pipeline.begin_response()
        stream = Stream(
            self.thread, pipeline.feed, self.context.warn, dialects.allows_outside_a_run
        )
        failure, turn = None, self.context.turn
        started, shown_before = self._transport.clock(), len(turn.shown)
        try:
            async with asyncio.timeout(seconds):
                await self._transport.run(request, stream.feed)
        except TransportError as error:
            if error.was_refused:
                self.in_flight = may_have_run
            failure = error
        except TimeoutError:
            failure = TransportError(f"{TIMED_OUT} within {seconds:g} s")
        finally:
            pipeline.close_texts()
            stream.close()
            turn.seconds += self._transport.clock() - started
        ends = [run.end for run in (*pipeline.earlier_runs, pipeline.run)]
        turn.add_usage(ends, has_produced=len(turn.shown) > shown_before)
        dialects.recognise(self._transport.known_dialect())
        stream.finish(failure)
        end = pipeline.run.end
        if end["type"] == "RUN_ERROR":
            raise RunError(end["message"], end.get("code"))
        self.failed_request, self.in_flight = None, []
        if self._was_cancelled:
            self._after_cancelled_run()
        else:
            self.waiting = self._pauses.open_batch()
            self._warn_of_unreadable_expiries()

    def _warn_of_unreadable_expiries(self) -> None:
        for pause in (each.gate.pause for each in self.waiting):
            if pause and pause.expires_at is not None and pause.expiry is None:
                self.context.warn(
                    f"cannot read `expiresAt` {pause.expires_at!r} as a date, so the pause is "
                    "taken never to expire. The server should write it as 2030-01-31T12:00:00Z"
                )

    def _after_cancelled_run(self) -> None:
        """Nothing more is sent in this turn. If we asked for that, it drops the undecided calls."""
        self._requests.release_held_back()
        record = self.context.turn.record
        if any(gate.status == "cancelled" for gate in record.answered):
            for call in record.calls:
                if call.state is CallState.PROPOSED:
                    call.move(CallEvent.ABANDON)
