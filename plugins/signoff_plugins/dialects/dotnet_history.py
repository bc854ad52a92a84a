"""A history as calls paired with their results, for a server that gives two calls one id."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

from signoff import Call, Obj, without_calls


@dataclass
class Exchange:
    """One tool call in a history, and the tool message that answers it."""

    entry: Obj
    """The call in wire form."""
    result: Obj | None = None

    @property
    def call(self) -> Call:
        function = self.entry["function"]
        return Call(self.entry["id"], function["name"], function["arguments"])


def exchanges(messages: list[Obj]) -> list[Exchange]:
    """Each call, in order. A result answers the latest message that has its call's id."""
    found: list[Exchange] = []
    waiting: dict[str, deque[Exchange]] = {}
    for message in messages:
        made = defaultdict[str, deque[Exchange]](deque)
        for entry in message.get("toolCalls", ()):
            found.append(Exchange(entry))
            made[entry["id"]].append(found[-1])
        waiting |= made
        if message["role"] == "tool" and (calls := waiting.get(message["toolCallId"])):
            calls.popleft().result = message
    return found


def keep_only(kept: Iterable[Exchange], messages: list[Obj]) -> list[Obj]:
    """The history with no calls or results but these.

    That also drops the result of a call that the server hid, which a model's API would refuse.
    """
    parts = {id(part) for exchange in kept for part in (exchange.entry, exchange.result)}
    messages = [each for each in messages if each["role"] != "tool" or id(each) in parts]
    return without_calls(messages, lambda entry: id(entry) not in parts)
