"""A shorter form of a step's events. It matters because each step writes the whole file again.

Consecutive deltas of one message or call are joined. A messages snapshot that starts with the
first N messages of the snapshot before it is stored as `[N, event]`, without those messages.
"""

from itertools import groupby

from signoff.values import Json, dig

_JOINABLE = ("TEXT_MESSAGE_CONTENT", "REASONING_MESSAGE_CONTENT", "TOOL_CALL_ARGS")


def pack(events: list[Json], snapshot: list[Json]) -> tuple[list[Json], list[Json]]:
    """The events to store, and the latest snapshot's messages. `snapshot` is that before them."""
    packed = []
    # A response is read up to its first bad event, so the last one is left to fail again.
    for event in (*_join_deltas(events[:-1]), *events[-1:]):
        messages = _snapshot_in(event)
        if messages and (repeated := _shared_length(snapshot, messages)):
            packed.append([repeated, event | {"messages": messages[repeated:]}])
        else:
            packed.append(event)
        snapshot = messages or snapshot
    return packed, snapshot


def unpack(packed: list[Json], snapshot: list[Json]) -> tuple[list[Json], list[Json]]:
    """The reverse of `pack`, but deltas stay joined. Raises ValueError for a damaged snapshot."""
    events = []
    for entry in packed:
        events.append(_whole_snapshot(entry, snapshot) if isinstance(entry, list) else entry)
        snapshot = _snapshot_in(events[-1]) or snapshot
    return events, snapshot


def _whole_snapshot(entry: list[Json], earlier: list[Json]) -> Json:
    match entry:
        case [int(repeated), {"messages": list(rest)} as event] if 0 < repeated <= len(earlier):
            return {**event, "messages": [*earlier[:repeated], *rest]}
    raise ValueError("a snapshot repeats messages that are not there")


def _snapshot_in(event: Json) -> list[Json]:
    messages = dig(event, "messages")
    is_snapshot = dig(event, "type") == "MESSAGES_SNAPSHOT" and isinstance(messages, list)
    return messages if is_snapshot else []


def _shared_length(earlier: list[Json], later: list[Json]) -> int:
    """How many messages both start with. Compared as text, since in Python `True == 1`."""
    for n, (one, other) in enumerate(zip(earlier, later, strict=False)):
        if repr(one) != repr(other):
            return n
    return min(len(earlier), len(later))


def _join_deltas(events: list[Json]) -> list[Json]:
    joined = []
    for stream, group in groupby(events, _stream_of):
        if stream is None:
            joined += list(group)
        else:
            pieces = list(group)
            text = "".join(piece["delta"] for piece in pieces)
            joined.append(pieces[0] | {"delta": text})
    return joined


def _stream_of(event: Json) -> Json:
    """All that an event has besides its delta and its time. None if it cannot be joined."""
    if dig(event, "type") in _JOINABLE and isinstance(event.get("delta"), str):
        return event | {"delta": None, "timestamp": None}
    return None
