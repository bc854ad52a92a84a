"""CHUNK events expanded into their START, CONTENT and END (CHK-1 to CHK-6)."""

from dataclasses import dataclass

from signoff.protocol.violation import Violation
from signoff.values import Obj

SUBAGENT_ID = "subagentRunId"


@dataclass(frozen=True)
class _Kind:
    """What one type of CHUNK event expands into."""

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
    """A message or a call that chunks have opened."""

    kind: _Kind
    id: str
    opener: Obj

    def is_continued_by(self, kind: _Kind, item_id: str | None) -> bool:
        return kind is self.kind and item_id in (None, self.id)

    def event(self, event_type: str) -> Obj:
        return {"type": event_type, self.kind.id_key: self.id, **pick(self.opener, SUBAGENT_ID)}


class ChunkExpander:
    """Turns the CHUNK events of one response into the events that they stand for."""

    def __init__(self) -> None:
        # One lane for the parent agent (None) and one for each subagent.
        self._lanes: dict[str | None, _Item] = {}

    def expand(self, event: Obj) -> list[Obj]:
        event_type = event["type"]
        if event_type in _KINDS:
            return self._chunk(_KINDS[event_type], event)
        if not self._lanes or event_type in _CLOSE_NONE:
            return [event]
        lanes = list(self._lanes) if event_type in _CLOSE_ALL else [event.get(SUBAGENT_ID)]
        return [*self._close(lanes), event]

    def _close(self, lanes: list[str | None]) -> list[Obj]:
        items = [self._lanes.pop(lane) for lane in lanes if lane in self._lanes]
        return [item.event(f"{item.kind.prefix}_END") for item in items]

    def _chunk(self, kind: _Kind, chunk: Obj) -> list[Obj]:
        item_id = chunk.get(kind.id_key)
        lane = self._lane(kind, item_id, chunk.get(SUBAGENT_ID))
        item = self._lanes.get(lane)
        if item and item.is_continued_by(kind, item_id):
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
        """The agent, or the subagent, whose item a chunk belongs to."""
        lanes = self._lanes.items()
        holders = [lane for lane, item in lanes if item.is_continued_by(kind, item_id)]
        if item_id is not None:
            if holders and tag not in (None, holders[0]):
                raise Violation("CHK-2", "a chunk names another subagent than its item's")
            return holders[0] if holders else tag
        could_be_a_subagents = tag is None and holders and None not in holders
        if not could_be_a_subagents:
            return tag
        if len(holders) > 1:
            raise Violation("CHK-2", "a chunk without an id could continue several items")
        return holders[0]


def _open(kind: _Kind, chunk: Obj) -> _Item:
    is_a_call = kind.prefix == "TOOL_CALL"
    for key in (kind.id_key, "toolCallName") if is_a_call else (kind.id_key,):
        if key not in chunk:
            raise Violation("CHK-4", f"the first chunk of an item must have a {key}")
    opener = {"type": f"{kind.prefix}_START"} | ({"role": kind.role} if kind.role else {})
    opener |= pick(chunk, kind.id_key, *kind.opener_keys, SUBAGENT_ID, "metadata")
    return _Item(kind, chunk[kind.id_key], opener)


def pick(event: Obj, *keys: str) -> Obj:
    return {key: event[key] for key in keys if key in event}
