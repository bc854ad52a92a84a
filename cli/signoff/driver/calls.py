"""Tool call events into the core's call log, and the log's records into blocks."""

from collections.abc import Callable

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.blocks.handlers import Handlers
from signoff.core.call import Call
from signoff.core.calls import CallLog, CallRecord
from signoff.core.states import CallState
from signoff.dialects.selection import Dialects
from signoff.errors import PluginError
from signoff.protocol.thread import Thread
from signoff.values import Obj


class CallTracker:
    """Keeps a conversation's calls, their blocks and the history in step.

    A framework's own calls, such as a request for confirmation, stay out of the log.
    """

    def __init__(
        self,
        thread: Thread,
        context: Context,
        handlers: Handlers,
        dialects: Dialects,
        show: Callable[[Block, str | None], None],
    ) -> None:
        self.log = CallLog(context.actions)
        self._thread, self._context, self._show = thread, context, show
        self._handlers, self._dialects = handlers, dialects
        self._subagents: dict[str, str | None] = {}
        self._openings: dict[str, int] = {}
        """How often this run has started each call that has no result yet."""
        self._synthetic: dict[str, Call] = {}
        self._new_synthetic: dict[str, Call] = {}
        self._abandoned: set[str] = set()

    def begin_turn(self) -> None:
        unfinished = [r for r in self.log.this_turn if r.result is None]
        self.log.begin_turn()
        self._abandoned |= {r.call.id for r in unfinished if r.state is CallState.ABANDONED}
        self._new_synthetic = {}

    def started(self, event: Obj) -> None:
        call_id = event["toolCallId"]
        self._openings[call_id] = self._openings.get(call_id, 0) + 1
        self._subagents[call_id] = event.get("subagentRunId")

    def ended(self, event: Obj) -> None:
        # A call that is opened again and again would be parsed again and again.
        if self._openings.get(event["toolCallId"]) == 1:
            self._streamed(event["toolCallId"])

    def run_ended(self) -> None:
        for call_id, times in self._openings.items():
            if times > 1:
                self._streamed(call_id)
        self._openings = {}

    def result(self, event: Obj) -> None:
        call_id, content = event["toolCallId"], event["content"]
        is_logged = self.log.latest(call_id) is not None
        if self._openings.pop(call_id, 0) > 1 or not is_logged:
            self._streamed(call_id)
        if not (self._is_only_synthetic(call_id) or self._dialects.is_placeholder(content)):
            self.update_block(self.log.result_streamed(call_id, content, event["messageId"]))

    def snapshot(self, messages: list[Obj]) -> None:
        """Take the calls and results that some servers deliver nowhere else."""
        calls: dict[str, Call] = {}
        results: dict[str, list[Obj]] = {}
        for message in messages:
            for call in message.get("toolCalls", ()):
                if call["id"] in calls:  # the id is used again, so the results so far are not its
                    results.pop(call["id"], None)
                calls[call["id"]] = Call(call["id"], **call["function"])
            if message["role"] == "tool":
                results.setdefault(message["toolCallId"], []).append(message)
        for call in calls.values():
            if self._is_synthetic(call):
                self._note_synthetic(call, is_news=call.id not in self._synthetic)
            else:
                self.update_block(self.log.listed(call))
        for call_id, listed in results.items():
            for message in listed:
                content, failed = message["content"], "error" in message
                if not (self._is_only_synthetic(call_id) or self._dialects.is_placeholder(content)):
                    self.update_block(self.log.result_listed(call_id, content, failed))

    def take_synthetic(self) -> list[Call]:
        """The framework's own calls that are new since this was last asked."""
        calls, self._new_synthetic = self._new_synthetic, {}
        return list(calls.values())

    def find_call(self, call_id: str) -> Call | None:
        function = self._thread.history.function(call_id)
        return Call(call_id, **function) if function else None

    def block_for(self, call: Call) -> CallBlock:
        """The block of a call that a pause names."""
        record = self.log.latest(call.id)
        return self._context.turn.call_blocks[record] if record else CallBlock(call)

    def update_block(self, record: CallRecord | None) -> None:
        """Make or change the block that shows a record."""
        turn = self._context.turn
        if record is None or record.turn != self.log.turn:
            return
        if not record.call.name:
            turn.warn(f"the server sent a result for the call {record.call.id}, but not the call")
            return
        block = turn.call_blocks.get(record)
        if block and not block.call.means_the_same(record.call):
            turn.withdraw(block)
            block = None
        if block is None:
            block = turn.call_blocks[record] = self._make_block(record)
            self._show(block, self._subagents.get(record.call.id))
        if record.result is not None and (block.result, block.failed) != (
            record.result,
            record.failed,
        ):
            block.set_result(record.result, record.failed)

    def forget(self, record: CallRecord) -> None:
        self.log.forget(record)
        if block := self._context.turn.call_blocks.pop(record, None):
            self._context.turn.withdraw(block)

    def repair_history(self) -> None:
        """Before a request: no server may find an undecided call to run, or miss a result."""

        def is_in(call_id: str, state: CallState) -> bool:
            record = self.log.latest(call_id)
            return record is not None and record.state is state

        def has_result(call_id: str) -> bool:
            record = self.log.latest(call_id)
            return record is not None and record.result is not None

        history = self._thread.history
        history.remove_unanswered(id_ for id_ in self._abandoned if is_in(id_, CallState.ABANDONED))
        history.restore_results(has_result)

    def _streamed(self, call_id: str) -> None:
        call = self.find_call(call_id)
        if call is None:
            return
        if self._is_synthetic(call):
            self._note_synthetic(call, is_news=True)
            return
        before = self.log.latest(call_id)
        record = self.log.streamed(call)
        if before is not None and record is not before:
            self._thread.separate(call_id)
        self.update_block(record)

    def _is_synthetic(self, call: Call) -> bool:
        return call.name not in self._context.actions and self._dialects.is_synthetic(call)

    def _is_only_synthetic(self, call_id: str) -> bool:
        return call_id in self._synthetic and self.log.latest(call_id) is None

    def _note_synthetic(self, call: Call, is_news: bool) -> None:
        self._synthetic[call.id] = call
        if is_news or call.id in self._new_synthetic:
            self._new_synthetic[call.id] = call

    def _make_block(self, record: CallRecord) -> CallBlock:
        call = record.call
        block = self._handlers.offer(call, self._context)
        if not isinstance(block, CallBlock):
            raise PluginError(f"a handler claimed the call to {call.name} without a CallBlock")
        if record.runs_here and not isinstance(block, UIActionBlock):
            return UIActionBlock(call, self._context)  # only that can be decided
        return block
