"""The ordered messages of a thread, indexed so that no event has to search them."""

from collections.abc import Callable, Iterable
from itertools import chain

from signoff.values import Obj

# A result's id may equal that of the message holding its call, so the call id is part of the key.
_Key = tuple[str, str | None]


class History:
    """A thread's messages, in wire form."""

    def __init__(self) -> None:
        # A group is a message and the tool and activity messages that directly follow it.
        self._groups: list[list[Obj]] = [[]]
        self._messages: dict[_Key, Obj] = {}
        self._calls: dict[str, tuple[Obj, list[Obj]]] = {}
        self._group_of: dict[str, list[Obj]] = {}
        self._results: dict[str, Obj] = {}
        # By call id: the results of the latest call, and the last one that a snapshot left out.
        self._results_of: dict[str, list[Obj]] = {}
        self._lost_results: dict[str, Obj] = {}
        # Deltas wait here until someone reads, because adding to a string copies it.
        self._text: dict[str, list[str]] = {}
        self._arguments: dict[str, list[str]] = {}

    def messages(self) -> list[Obj]:
        for message_id, deltas in self._text.items():
            message = self._messages[message_id, None]
            message["content"] = message.get("content", "") + "".join(deltas)
        self._text.clear()
        for call_id in list(self._arguments):
            self.function(call_id)
        return list(chain.from_iterable(self._groups))

    def find(self, message_id: str, answering: str | None = None) -> Obj | None:
        """A message, whose text may lag behind its deltas."""
        return self._messages.get((message_id, answering))

    def find_result(self, message_id: str) -> Obj | None:
        return self._results.get(message_id)

    def find_call(self, call_id: str) -> Obj | None:
        """A tool call, whose arguments may lag behind their deltas."""
        return self._calls[call_id][0] if call_id in self._calls else None

    def function(self, call_id: str) -> Obj | None:
        """A call's name and all of its arguments so far."""
        if call_id not in self._calls:
            return None
        function: Obj = self._calls[call_id][0]["function"]
        function["arguments"] += "".join(self._arguments.pop(call_id, ()))
        return function

    def add(self, message: Obj) -> None:
        """Append a message. A tool result goes behind its call instead (MSG-6)."""
        call_id = message.get("toolCallId")
        self._messages[message["id"], call_id] = message
        if call_id is not None:
            self._results[message["id"]] = message
        if call_id in self._calls:
            self._calls[call_id][1].append(message)
            self._results_of[message["toolCallId"]].append(message)
        elif message["role"] in ("tool", "activity"):
            self._groups[-1].append(message)
        else:
            group = self._group_of[message["id"]] = [message]
            self._groups.append(group)
            for call in message.get("toolCalls", ()):
                self._index_call(call, group)

    def add_call(self, holder: Obj, call: Obj) -> None:
        holder.setdefault("toolCalls", []).append(call)
        self._index_call(call, self._group_of[holder["id"]])

    def answers_latest_call(self, result: Obj) -> bool:
        """False for the result of an earlier call with the same id."""
        call_id = result["toolCallId"]
        return call_id not in self._calls or any(r is result for r in self._results_of[call_id])

    def remove_unanswered(self, call_ids: Iterable[str]) -> None:
        """Remove the latest call with each of these ids, unless it has a result."""
        unanswered = set(filter(self._is_unanswered, call_ids))
        if not unanswered:
            return
        self.messages()  # takes in the deltas that wait
        for call_id in unanswered:
            call, group = self._calls[call_id]
            holder = group[0]
            holder["toolCalls"] = [other for other in holder["toolCalls"] if other is not call]
            if not holder["toolCalls"]:
                del holder["toolCalls"]
                if not holder.get("content"):
                    del group[0]
        self._rebuild(self.messages())

    def restore_results(self, is_wanted: Callable[[str], bool]) -> None:
        """Put back the results that a snapshot left out, where it kept their calls."""
        lost, self._lost_results = self._lost_results, {}
        for call_id, result in lost.items():
            if self._is_unanswered(call_id) and is_wanted(call_id):
                self.add(result)

    def add_text(self, message_id: str, delta: str) -> bool:
        """False if there is no message that could take the text."""
        deltas = self._text.get(message_id)
        if deltas is None:
            message = self.find(message_id)
            if message is None or not isinstance(message.get("content", ""), str):
                return False
            deltas = self._text[message_id] = []
        deltas.append(delta)
        return True

    def add_arguments(self, call_id: str, delta: str) -> bool:
        """False if there is no such call."""
        if found := call_id in self._calls:
            self._arguments.setdefault(call_id, []).append(delta)
        return found

    def overwrite(self, existing: Obj, message: Obj) -> None:
        """Put a message without calls in the place of another."""
        self._text.pop(existing["id"], None)
        for call in existing.get("toolCalls", ()):
            self._calls.pop(call["id"], None)
            self._arguments.pop(call["id"], None)
        existing.clear()
        existing.update(message)

    def reconcile(self, snapshot: Iterable[Obj]) -> None:
        """Replace existing messages in place, append new ones and delete the rest (MSG-7)."""
        incoming = {_key(message): message for message in snapshot}
        spared = {"activity", "reasoning"} - {message["role"] for message in incoming.values()}
        merged = [
            incoming.pop(_key(existing), existing)
            for existing in self.messages()
            if _key(existing) in incoming or existing["role"] in spared
        ]
        before = self._results_of
        self._rebuild([*merged, *incoming.values()])
        for call_id, results in before.items():
            if results and self._is_unanswered(call_id):
                self._lost_results[call_id] = results[-1]

    def _is_unanswered(self, call_id: str) -> bool:
        return call_id in self._calls and not self._results_of[call_id]

    def _index_call(self, call: Obj, group: list[Obj]) -> None:
        self._calls[call["id"]] = call, group
        self._results_of[call["id"]] = []

    def _rebuild(self, merged: list[Obj]) -> None:
        self._groups = [[]]
        self._messages, self._calls, self._group_of = {}, {}, {}
        self._results, self._results_of = {}, {}
        # A result can come before its call; it waits for that call to be added.
        coming = {call["id"] for message in merged for call in message.get("toolCalls", ())}
        early = []
        for message in merged:
            call_id = message.get("toolCallId")
            if call_id in coming and call_id not in self._calls:
                early.append(message)
            else:
                self.add(message)
        for message in early:
            self.add(message)


def _key(message: Obj) -> _Key:
    return message["id"], message.get("toolCallId")
