"""Tool call events into the core's call log, and the log's records into blocks."""

from collections.abc import Callable

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.blocks.handlers import Handlers
from signoff.core.call import Call
from signoff.core.calls import CallLog, CallRecord
from signoff.dialects.selection import Dialects
from signoff.errors import PluginError
from signoff.protocol.thread import Thread
from signoff.values import Json, Obj, same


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
        """For each call that this turn has started, the subagent that it came from."""
        self._openings: dict[str, int] = {}
        """How often this run has started each call that has no result yet."""
        self._synthetic: dict[str, Call] = {}
        self._new_synthetic: dict[str, Call] = {}
        self._left_open: set[str] = set()
        """The ids of calls that earlier turns left without a result."""

    def begin_turn(self) -> None:
        # A call whose stream broke off is in the history, but not in the log.
        unlogged = {id_ for id_ in self._subagents if self.log.latest(id_) is None}
        self._left_open |= {r.call.id for r in self.log.this_turn if r.result is None}
        self._left_open |= unlogged - self._synthetic.keys()
        self._subagents = {}
        self._openings, self._new_synthetic = {}, {}
        self.log.begin_turn()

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
        was_reopened = self._openings.pop(call_id, 0) > 1
        if was_reopened or not is_logged:
            self._streamed(call_id)
        if self._is_a_result(call_id, content):
            self.update_block(self.log.result_came(call_id, content, event["messageId"]))

    def snapshot(self, messages: list[Obj], may_be_old: bool) -> None:
        """Take the calls and results that some servers deliver nowhere else.

        `messages` are this turn's, or with `may_be_old`, perhaps those of earlier turns too.
        """
        listed: dict[str, CallRecord | None] = {}
        taken: set[CallRecord] = set()
        for message in messages:
            for each in message.get("toolCalls", ()):
                call = Call(each["id"], **each["function"])
                before = listed.get(call.id)
                if before and before.result is None and before.has_form(call):
                    continue  # listed twice
                record = listed[call.id] = self._listed(call, taken, may_be_old)
                if record:
                    taken.add(record)
            if message["role"] == "tool":
                self._listed_result(message, listed)

    def _listed(self, call: Call, taken: set[CallRecord], may_be_old: bool) -> CallRecord | None:
        if self._is_synthetic(call):
            self._note_synthetic(call, is_news=call.id not in self._synthetic)
            return None
        latest = self.log.latest(call.id)
        is_an_earlier_turns = latest and latest.turn < self.log.turn and latest.has_form(call)
        if may_be_old and is_an_earlier_turns:
            return None
        record = self.log.listed(call, taken)
        self.update_block(record)
        return record

    def _listed_result(self, message: Obj, listed: dict[str, CallRecord | None]) -> None:
        call_id, content = message["toolCallId"], message["content"]
        if self.log.is_ours(call_id, content) or not self._is_a_result(call_id, content):
            return
        record = listed.get(call_id) or self.log.latest(call_id)
        if record and record.turn == self.log.turn:
            if record.result is None:
                record.set_result(content, failed="error" in message)
        elif call_id not in listed and not (record and same(record.result, content)):
            record = self.log.result_came(call_id, content, None)
        self.update_block(record)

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
        return (record and self._context.turn.call_blocks.get(record)) or CallBlock(call)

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
        is_outdated = (block.result, block.failed) != (record.result, record.failed)
        if record.result is not None and is_outdated:
            block.set_result(record.result, record.failed)

    def forget(self, record: CallRecord) -> None:
        self.log.forget(record)
        if block := self._context.turn.call_blocks.pop(record, None):
            self._context.turn.withdraw(block)

    def repair_history(self) -> None:
        """Before a request: no server may find an old call to run, or miss a result."""

        def is_from_before(call_id: str) -> bool:
            record = self.log.latest(call_id)
            return record is None or record.turn < self.log.turn

        def has_result(call_id: str) -> bool:
            record = self.log.latest(call_id)
            return record is not None and record.result is not None

        history = self._thread.history
        history.restore_results(has_result)
        history.remove_unanswered(filter(is_from_before, self._left_open))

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

    def _is_a_result(self, call_id: str, content: Json) -> bool:
        is_synthetic = call_id in self._synthetic and self.log.latest(call_id) is None
        return not (is_synthetic or self._dialects.is_placeholder(content))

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
            action = UIActionBlock(call, self._context)  # only that can be decided
            action.typed = block
            return action
        return block
