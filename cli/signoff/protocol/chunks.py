"""CHUNK events expanded into their START, CONTENT and END (CHK-1 to CHK-6)."""

from dataclasses import dataclass

from signoff.protocol.violation import Violation
from signoff.values import Obj

TAG = "subagentRunId"


@dataclass(frozen=True)
class _Kind:
    prefix: str
    content: str
    id_key: str
    opener_keys: tuple[str, ...]
    role: str | None


_KINDS = {
    f"{kind.prefix}_CHUNK": kind
    for kind in (
        _Kind("TEXT_MESSAGE", "TEXT_MESSAGE_CONTENT", "messageId", ("role", "name"), "assistant"),
        _Kind("REASONING_MESSAGE", "REASONING_MESSAGE_CONTENT", "messageId", (), "reasoning"),
        _Kind(
            "TOOL_CALL", "TOOL_CALL_ARGS", "toolCallId", ("toolCallName", "parentMessageId"), None
        ),
    )
}
_CLOSE_ALL = {"RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "MESSAGES_SNAPSHOT"}
_CLOSE_NONE = {
    "RAW",
    "ACTIVITY_SNAPSHOT",
    "ACTIVITY_DELTA",
    "REASONING_ENCRYPTED_VALUE",
    "SUBAGENT_STARTED",
}


@dataclass(frozen=True)
class _Item:
    kind: _Kind
    id: str
    opener: Obj

    def event(self, event_type: str) -> Obj:
        return {"type": event_type, self.kind.id_key: self.id, **pick(self.opener, TAG)}


class ChunkExpander:
    def __init__(self) -> None:
        # One lane for the parent agent (None) and one for each subagent.
        self._lanes: dict[str | None, _Item] = {}

    def expand(self, event: Obj) -> list[Obj]:
        event_type = event["type"]
        if event_type in _KINDS:
            return self._chunk(_KINDS[event_type], event)
        if not self._lanes or event_type in _CLOSE_NONE:
            return [event]
        lanes = list(self._lanes) if event_type in _CLOSE_ALL else [event.get(TAG)]
        return [*self._close(lanes), event]

    def _close(self, lanes: list[str | None]) -> list[Obj]:
        items = [self._lanes.pop(lane) for lane in lanes if lane in self._lanes]
        return [item.event(f"{item.kind.prefix}_END") for item in items]

    def _chunk(self, kind: _Kind, chunk: Obj) -> list[Obj]:
        item_id = chunk.get(kind.id_key)
        lane = self._lane(kind, item_id, chunk.get(TAG))
        item = self._lanes.get(lane)
        if item and item.kind is kind and item_id in (None, item.id):
            for key in kind.opener_keys:
                if key in chunk and chunk[key] != item.opener.get(key):
                    raise Violation("CHK-4", f"a chunk must not change its item's {key}")
            events = []
        else:
            events = self._close([lane])
            item = self._lanes[lane] = _open(kind, chunk)
            events.append(item.opener)
        if "delta" in chunk or ("metadata" in chunk and not events):
            content = item.event(kind.content)
            content["delta"] = chunk.get("delta", "")
            events.append(content | pick(chunk, "metadata", "rawEvent"))
        return events

    def _lane(self, kind: _Kind, item_id: str | None, tag: str | None) -> str | None:
        holders = [
            lane
            for lane, item in self._lanes.items()
            if item.kind is kind and item_id in (None, item.id)
        ]
        if item_id is not None:
            if holders and tag not in (None, holders[0]):
                raise Violation("CHK-2", "a chunk names another subagent than its item's")
            return holders[0] if holders else tag
        if tag is not None or None in holders or not holders:
            return tag
        if len(holders) > 1:
            raise Violation("CHK-2", "a chunk without an id could continue several items")
        return holders[0]


def _open(kind: _Kind, chunk: Obj) -> _Item:
    for key in (kind.id_key, "toolCallName"):
        if key not in chunk and key in (kind.id_key, *kind.opener_keys):
            raise Violation("CHK-4", f"the first chunk of an item must have a {key}")
    opener = {"type": f"{kind.prefix}_START"} | ({"role": kind.role} if kind.role else {})
    opener |= pick(chunk, kind.id_key, *kind.opener_keys, TAG, "metadata")
    return _Item(kind, chunk[kind.id_key], opener)


def pick(event: Obj, *keys: str) -> Obj:
    return {key: event[key] for key in keys if key in event}
