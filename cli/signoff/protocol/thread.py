"""The reducer: what each event does to a thread's messages and state (MSG, STA, ACT, INT)."""

from collections.abc import Callable

from signoff.protocol.chunks import SUBAGENT_ID, pick
from signoff.protocol.history import History
from signoff.protocol.patches import Patcher, StateLog
from signoff.protocol.violation import Warn
from signoff.values import ABSENT, Json, Obj, dig, dump, parse


class Thread:
    """The messages and state that client and agent share, over all of their runs."""

    def __init__(self, thread_id: str, state: Json, fresh_id: str | None = None) -> None:
        """`fresh_id` keeps new ids apart from those that a continued thread has already."""
        self.id, self._prefix = thread_id, fresh_id or thread_id
        self.state = state
        self._state_log: StateLog | None = None
        self.history = History()
        self.interrupts: list[Obj] = []
        self.restated: dict[str, tuple[Obj, str]] = {}
        """For each call that is streamed again: its new START event, and its arguments before."""
        self.ids_made = 0

    @property
    def state_log(self) -> StateLog:
        """How the state came about, since the last snapshot or the start of the response."""
        if self._state_log is None:
            self._state_log = StateLog(dump(self.state))
        return self._state_log

    def restart_state_log(self, snapshot: bytes | None = None) -> None:
        self._state_log = None if snapshot is None else StateLog(snapshot)

    def new_id(self) -> str:
        """Ids follow from the thread's, so a replay makes the same ones as its recording."""
        self.ids_made += 1
        return f"{self._prefix}-{self.ids_made}"

    def separate(self, call_id: str) -> None:
        """What was streamed under this id is a new call, so the earlier one keeps its arguments."""
        restated, function = self.restated.pop(call_id, None), self.history.function(call_id)
        if restated is None or function is None:
            return
        start, earlier_arguments = restated
        parent = start.get("parentMessageId")
        is_unused = parent and self.history.find(parent) is None
        holder = {"id": parent if is_unused else self.new_id(), "role": "assistant"}
        call = {"id": call_id, "type": "function", "function": dict(function)}
        function["arguments"] = earlier_arguments
        self.history.add(holder | pick(start, SUBAGENT_ID) | {"toolCalls": [call]})


class Reducer:
    """Applies the events of one response to a thread."""

    def __init__(self, thread: Thread, warn: Warn) -> None:
        self._thread = thread
        self._history = thread.history
        self._warn = warn
        self._patcher = Patcher(warn)
        self._started_calls: set[str] = set()
        self._restated_calls: set[str] = set()
        thread.restart_state_log()  # a scenario or a UI action may have changed the state

    def apply(self, event: Obj) -> None:
        if step := _STEPS.get(event["type"]):
            target = step(self, event)
            if target is not None and "metadata" in event:
                target.setdefault("metadata", {}).update(event["metadata"])

    # Each step returns the message or call that takes the event's metadata, if any.

    def _run_started(self, event: Obj) -> None:
        self._started_calls.clear()
        for message in dig(event, "input", "messages") or ():
            if self._history.find(message["id"], message.get("toolCallId")) is None:
                self._history.add(message)

    def _run_finished(self, event: Obj) -> None:
        self._thread.interrupts = dig(event, "outcome", "interrupts") or []

    def _message_start(self, event: Obj) -> Obj | None:
        if self._history.find(event["messageId"]) is None:
            role = event.get("role", "assistant")
            message = {"id": event["messageId"], "role": role, "content": ""}
            self._history.add(message | pick(event, "name", SUBAGENT_ID))
        return self._message(event)

    def _message_content(self, event: Obj) -> Obj | None:
        if self._history.add_text(event["messageId"], event["delta"]) and "metadata" not in event:
            return None
        return self._message(event)

    def _message(self, event: Obj) -> Obj | None:
        message = self._history.find(event["messageId"])
        if message is None or message["role"] == "activity":
            self._warn("MSG-2", f"skipped text for {event['messageId']}, which is no text message")
            return None
        return message

    def _call_start(self, event: Obj) -> Obj:
        call_id, name = event["toolCallId"], event["toolCallName"]
        call = self._history.find_call(call_id)
        is_earlier = call is not None and call_id not in self._started_calls
        if call is None or (is_earlier and call["function"]["name"] != name):
            self._history.function(call_id)  # the earlier call keeps its arguments
            holder = self._holder(event, None if is_earlier else call_id)
            call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
            self._history.add_call(holder, call)
            self._thread.restated.pop(call_id, None)
        elif is_earlier:
            # Servers stream a paused call again when they resume it. Appending, as MSG-4 has
            # it within a response, would double the arguments.
            self._restated_calls.add(call_id)
            arguments = (self._history.function(call_id) or {})["arguments"]
            self._thread.restated[call_id] = event, arguments
        self._started_calls.add(call_id)
        return call

    def _holder(self, event: Obj, default_id: str | None) -> Obj:
        for message_id in (event.get("parentMessageId"), default_id):
            existing = self._history.find(message_id) if message_id else None
            if existing is not None and existing["role"] == "assistant":
                return existing
            if existing is not None:
                self._warn("MSG-3", f"{message_id} holds a call but is no assistant message")
            elif message_id:
                break
        else:
            message_id = self._thread.new_id()
        holder = {"id": message_id, "role": "assistant"} | pick(event, SUBAGENT_ID)
        self._history.add(holder)
        return holder

    def _call_args(self, event: Obj) -> Obj | None:
        call_id = event["toolCallId"]
        if call_id in self._restated_calls and event["delta"]:
            self._restated_calls.remove(call_id)
            (self._history.function(call_id) or {})["arguments"] = ""
        if self._history.add_arguments(call_id, event["delta"]) and "metadata" not in event:
            return None
        return self._call(event)

    def _call(self, event: Obj) -> Obj | None:
        call = self._history.find_call(event["toolCallId"])
        if call is None:
            self._warn("MSG-2", f"skipped part of {event['toolCallId']}, which a snapshot removed")
        return call

    def _call_result(self, event: Obj) -> Obj:
        message = self._history.find(event["messageId"], event["toolCallId"])
        if message is None or not self._history.answers_latest_call(message):
            message_id = self._thread.new_id() if message else event["messageId"]
            message = {"id": message_id, "role": "tool"} | pick(event, "toolCallId", SUBAGENT_ID)
            self._history.add(message)
        self._started_calls.discard(event["toolCallId"])  # a call with a result cannot grow
        message["content"] = event["content"]
        return message

    def _encrypted_value(self, event: Obj) -> None:
        entity = event["entityId"]
        if event["subtype"] == "tool-call":
            target = self._history.find_call(entity)
        else:
            target = self._history.find(entity) or self._history.find_result(entity)
        if target is None or target.get("role") == "activity":
            self._warn("MSG-9", f"dropped an encrypted value: nothing named {entity} can keep it")
        else:
            target["encryptedValue"] = event["encryptedValue"]

    def _messages_snapshot(self, event: Obj) -> None:
        self._history.reconcile(event["messages"])
        self._thread.restated.clear()

    def _state_snapshot(self, event: Obj) -> None:
        # Patches work in place, and must not change what a block has kept of an event.
        snapshot = dump(event["snapshot"])
        self._thread.state = parse(snapshot)
        self._thread.restart_state_log(snapshot)

    def _state_delta(self, event: Obj) -> None:
        log, patch = self._thread.state_log, dump(event["delta"])
        state = self._patcher.apply(self._thread.state, parse(patch), "the state")
        if state is not ABSENT:
            self._thread.state = state
            log.patches.append(patch)

    def _activity_snapshot(self, event: Obj) -> Obj | None:
        message = {"id": event["messageId"], "role": "activity"}
        message |= pick(event, "activityType", "content", SUBAGENT_ID)
        existing = self._history.find(event["messageId"])
        if existing is None:
            self._history.add(message)
            return message
        was_activity = existing["role"] == "activity"
        if event.get("replace", True):
            self._history.overwrite(
                existing, message | pick(existing if was_activity else {}, "metadata")
            )
            return existing
        return existing if was_activity else None

    def _activity_delta(self, event: Obj) -> Obj | None:
        existing = self._history.find(event["messageId"])
        if existing is None or existing["role"] != "activity":
            self._warn("ACT-2", f"skipped a patch for {event['messageId']}, which is no activity")
            return None
        content = self._patcher.apply(
            existing["content"], event["patch"], f"activity {existing['id']}"
        )
        if content is not ABSENT:
            existing.update(content=content, activityType=event["activityType"])
        return existing


_STEPS: dict[str, Callable[[Reducer, Obj], Obj | None]] = {
    "RUN_STARTED": Reducer._run_started,
    "RUN_FINISHED": Reducer._run_finished,
    "TEXT_MESSAGE_START": Reducer._message_start,
    "TEXT_MESSAGE_CONTENT": Reducer._message_content,
    "TEXT_MESSAGE_END": Reducer._message,
    "REASONING_MESSAGE_START": Reducer._message_start,
    "REASONING_MESSAGE_CONTENT": Reducer._message_content,
    "REASONING_MESSAGE_END": Reducer._message,
    "TOOL_CALL_START": Reducer._call_start,
    "TOOL_CALL_ARGS": Reducer._call_args,
    "TOOL_CALL_END": Reducer._call,
    "TOOL_CALL_RESULT": Reducer._call_result,
    "REASONING_ENCRYPTED_VALUE": Reducer._encrypted_value,
    "MESSAGES_SNAPSHOT": Reducer._messages_snapshot,
    "STATE_SNAPSHOT": Reducer._state_snapshot,
    "STATE_DELTA": Reducer._state_delta,
    "ACTIVITY_SNAPSHOT": Reducer._activity_snapshot,
    "ACTIVITY_DELTA": Reducer._activity_delta,
}
