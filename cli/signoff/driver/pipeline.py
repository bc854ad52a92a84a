"""Events into blocks: offer what is new to the handlers, and feed open blocks by id."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import ActivityBlock, StateBlock, TextBlock
from signoff.blocks.context import Context
from signoff.blocks.handlers import Handlers
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.turn import Turn
from signoff.core.call import Call
from signoff.core.turns import TurnRecord
from signoff.dialects.selection import Dialects
from signoff.driver.calls import CallTracker
from signoff.protocol.shapes import EVENT_MODELS
from signoff.protocol.thread import Thread
from signoff.ui_actions import UIAction
from signoff.values import Obj


@dataclass
class Run:
    """What one run has brought so far."""

    calls_before: int = 0
    """How many calls the turn had when the run began."""
    end: Obj = field(default_factory=dict)
    events: list[Obj] = field(default_factory=list)
    """Those that dialects look at."""
    synthetic: list[Call] = field(default_factory=list)
    texts: dict[str, TextBlock] = field(default_factory=dict)


class Pipeline:
    """The stage that turns a conversation's events into blocks of the current turn."""

    def __init__(
        self,
        thread: Thread,
        handlers: Handlers,
        dialects: Dialects,
        actions: Mapping[str, UIAction],
        announce: Callable[[Block], None],
    ) -> None:
        self.handlers = handlers
        self.dialects = dialects
        self.announce = announce
        self.context = Context(thread, actions, lambda call: self.calls.block_for(call))
        self.calls = CallTracker(thread, self.context, handlers, dialects, self.show)
        self.run = Run()
        self.earlier_runs: list[Run] = []
        """Those that came before `run` in the same response."""
        self._thread, self._history = thread, thread.history
        self._interactive: list[InteractiveBlock] = []
        self._blocks_before = 0
        self._subagents: dict[str, str] = {}
        self._activities: dict[str, Block] = {}
        self._message_ids: set[str] = set()
        self._turn_texts: dict[str, TextBlock | None] = {}

    def begin_turn(self, say: str) -> Turn:
        self._turn_texts, self._activities, self._interactive = {}, {}, []
        self.calls.begin_turn()
        self.context.turn = Turn(say, TurnRecord(self.calls.log.this_turn))
        return self.context.turn

    def begin_response(self) -> None:
        self.run, self.earlier_runs = Run(len(self.calls.log.this_turn)), []
        self._blocks_before = len(self.context.turn.shown)

    def discard_run(self) -> None:
        """Take back what a failed response showed, except calls that have run."""
        turn, first_run = self.context.turn, [*self.earlier_runs, self.run][0]
        for block in turn.blocks[self._blocks_before :]:
            if not isinstance(block, CallBlock):
                turn.withdraw(block)
        for record in turn.record.calls[first_run.calls_before :]:
            if record.result is None:
                self.calls.forget(record)

    def take_interactive(self) -> list[InteractiveBlock]:
        """The interactive blocks that are new since this was last asked."""
        blocks, self._interactive = self._interactive, []
        return blocks

    def feed(self, event: Obj) -> None:
        _ROUTES[event["type"]](self, event)

    def close_texts(self) -> None:
        for block in self.run.texts.values():
            block.close()

    def show(self, block: Block, tag: str | None = None) -> None:
        if isinstance(block, StateBlock):
            block.take_state_from(self._thread.state_log.bookmark())
        shown = self.context.turn.shown
        if block in shown:  # a handler updated one of its blocks
            block.changed()
            return
        shown[block] = None
        if tag is not None:
            block.subagent = self._subagents.get(tag, tag)
        if isinstance(block, InteractiveBlock):
            # Announced when the run has ended, since only then is it known what it waits for.
            self._interactive.append(block)
        else:
            self.announce(block)

    def _offer(self, event: Obj) -> Block | None:
        if block := self.handlers.offer_event(event, self.context):
            self.show(block, event.get("subagentRunId"))
        return block

    def _note_first_token(self) -> None:
        turn = self.context.turn
        if turn.first_token is None:
            turn.first_token = time.monotonic() - turn.started

    def _run_started(self, event: Obj) -> None:
        if self.run.end:
            self._set_aside_replayed_run()
        self._offer(event)

    def _set_aside_replayed_run(self) -> None:
        """Other runs can precede the requested one (RUN-4). What we had already is dropped."""
        turn = self.context.turn
        for record in turn.record.calls[self.run.calls_before :]:
            if self.calls.log.is_repeat(record):
                self.calls.forget(record)
        for message_id, block in self.run.texts.items():
            block.close()
            if self._turn_texts[message_id] is None:
                turn.withdraw(block)
        self.earlier_runs.append(self.run)
        self.run = Run(len(turn.record.calls))

    def _run_ended(self, event: Obj) -> None:
        self.calls.run_ended()
        self.run.end = event
        self.run.synthetic += self.calls.take_synthetic()
        self._offer(event)

    def _custom(self, event: Obj) -> None:
        self.run.events.append(event)
        if not self.dialects.reads(event):
            self._offer(event)

    def _subagent_started(self, event: Obj) -> None:
        self._subagents[event["subagentRunId"]] = event["name"]
        self._offer(event)

    def _text_start(self, event: Obj) -> None:
        message_id = event["messageId"]
        if isinstance(block := self._offer(event), TextBlock):
            earlier = self.run.texts.get(message_id)
            if earlier:
                block.continues = earlier.continues or earlier
            self.run.texts[message_id] = block
            # Only a block that holds its whole message can be corrected by a snapshot.
            self._turn_texts[message_id] = None if message_id in self._message_ids else block
            self._message_ids.add(message_id)

    def _text_content(self, event: Obj) -> None:
        if (block := self.run.texts.get(event["messageId"])) is not None:
            if not block.pieces:
                self._note_first_token()
            block.pieces.append(event["delta"])
            block.changed()

    def _text_end(self, event: Obj) -> None:
        if block := self.run.texts.get(event["messageId"]):
            block.close()

    def _call_start(self, event: Obj) -> None:
        self._note_first_token()
        self.run.events.append(event)
        self.calls.started(event)
        self._offer(event)

    def _activity(self, event: Obj) -> None:
        message = self._history.find(event["messageId"])
        if message is None or message["role"] != "activity":
            return
        block = self._activities.get(message["id"])
        if isinstance(block, ActivityBlock):
            block.activity_type, block.content = message["activityType"], message["content"]
            block.changed()
        # Handlers are offered the whole activity, so that none of them has to apply patches.
        elif block := self._offer(_as_snapshot(message)):
            self._activities[message["id"]] = block

    def _messages_snapshot(self, event: Obj) -> None:
        """Some servers deliver text, calls or results nowhere else."""
        messages = event["messages"]
        # The turn starts after our message. Servers change its id, and may add user messages.
        after_users = [n for n, message in enumerate(messages, 1) if message["role"] == "user"]
        after_ours = [n for n in after_users if messages[n - 1]["content"] == self.context.turn.say]
        start = max(after_ours or after_users, default=0)
        this_turn = messages[start:]
        said = {block.text for block in self._turn_texts.values() if block}
        for message in this_turn:
            if message["role"] == "assistant" and message.get("content"):
                self._text_from_snapshot(message, said)
            elif message["role"] == "activity":
                self._activity(_as_snapshot(message))
        self.calls.snapshot(this_turn, may_be_old=not after_ours)
        self._offer(event)

    def _text_from_snapshot(self, message: Obj, said: set[str]) -> None:
        message_id, content = message["id"], message["content"]
        if message_id in self._message_ids:
            block = self._turn_texts.get(message_id)
            if block and block.done and block.text != content:
                block.pieces = [content]
                block.changed()
        elif content not in said:
            self._text_start({"type": "TEXT_MESSAGE_START", "messageId": message_id})
            self._text_content({"messageId": message_id, "delta": content})
            self._text_end({"messageId": message_id})
        self._message_ids.add(message_id)  # else it is text that we have, under a new id


def _as_snapshot(activity: Obj) -> Obj:
    fields = {key: value for key, value in activity.items() if key not in ("id", "role")}
    return {"type": "ACTIVITY_SNAPSHOT", "messageId": activity["id"], **fields}


_ROUTES: dict[str, Callable[[Pipeline, Obj], object]] = {
    **dict.fromkeys(EVENT_MODELS, Pipeline._offer),
    "RUN_STARTED": Pipeline._run_started,
    "RUN_FINISHED": Pipeline._run_ended,
    "RUN_ERROR": Pipeline._run_ended,
    "CUSTOM": Pipeline._custom,
    "SUBAGENT_STARTED": Pipeline._subagent_started,
    "TEXT_MESSAGE_START": Pipeline._text_start,
    "TEXT_MESSAGE_CONTENT": Pipeline._text_content,
    "TEXT_MESSAGE_END": Pipeline._text_end,
    "REASONING_MESSAGE_START": Pipeline._text_start,
    "REASONING_MESSAGE_CONTENT": Pipeline._text_content,
    "REASONING_MESSAGE_END": Pipeline._text_end,
    "TOOL_CALL_START": Pipeline._call_start,
    "TOOL_CALL_ARGS": lambda pipeline, event: None,  # a call is offered once it is whole
    "TOOL_CALL_END": lambda pipeline, event: pipeline.calls.ended(event),
    "TOOL_CALL_RESULT": lambda pipeline, event: pipeline.calls.result(event),
    "ACTIVITY_SNAPSHOT": Pipeline._activity,
    "ACTIVITY_DELTA": Pipeline._activity,
    "MESSAGES_SNAPSHOT": Pipeline._messages_snapshot,
}
