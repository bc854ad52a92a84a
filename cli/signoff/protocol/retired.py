"""Shapes from before AG-UI 1.0, translated into today's (OLD-1 to OLD-3)."""

from collections.abc import Iterator
from uuid import uuid4

from signoff.attachments import MEDIA_PARTS, part_type
from signoff.protocol.violation import Warn
from signoff.values import Json, Obj

_USAGE_COUNTS = ("provider", "reasoningTokens", "cachedInputTokens", "cacheWriteInputTokens")
_ALWAYS_NULLABLE = ("rawEvent", "subagentRunId")
_NULLABLE = {
    "RUN_STARTED": (
        *("parentRunId", "input", "input/state", "input/forwardedProps"),
        *("input/tools/parameters", "input/resume/payload"),
    ),
    "RUN_FINISHED": (
        *("result", "outcome", "outcome/pendingToolCallIds"),
        *(f"usage/{count}" for count in _USAGE_COUNTS),
    ),
    "RUN_ERROR": ("usage",),
    "SUBAGENT_FINISHED": ("result",),
    "TOOL_CALL_START": ("parentMessageId",),
    "TOOL_CALL_CHUNK": ("parentMessageId",),
    "TOOL_CALL_RESULT": ("role",),
}
_THINKING = {
    "THINKING_START": "REASONING_START",
    "THINKING_END": "REASONING_END",
    "THINKING_TEXT_MESSAGE_START": "REASONING_MESSAGE_START",
    "THINKING_TEXT_MESSAGE_CONTENT": "REASONING_MESSAGE_CONTENT",
    "THINKING_TEXT_MESSAGE_END": "REASONING_MESSAGE_END",
}
_MESSAGES = {"MESSAGES_SNAPSHOT": ["messages"], "RUN_STARTED": ["input", "messages"]}


class Translator:
    """Brings the events of one response up to date, with a warning for each change."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._ids_made: dict[str, str] = {}

    def translate(self, event: Obj) -> None:
        """Bring an event up to date, in place."""
        if event["type"] in _THINKING:
            self._thinking(event)
        for path in (*_ALWAYS_NULLABLE, *_NULLABLE.get(event["type"], ())):
            *parents, key = path.split("/")
            for holder in _objects_at(event, parents):
                self._drop_null(holder, key, path)
        if path_to_messages := _MESSAGES.get(event["type"]):
            for message in _objects_at(event, path_to_messages):
                if isinstance(message.get("content"), list):
                    message["content"] = list(self._parts(message["content"]))

    def _thinking(self, event: Obj) -> None:
        old, new = event["type"], _THINKING[event["type"]]
        item, _, stage = new.rpartition("_")
        if stage == "START":
            self._ids_made[item] = str(uuid4())
        event.update(type=new, messageId=self._ids_made.get(item, ""))
        if new == "REASONING_MESSAGE_START":
            event["role"] = "reasoning"
        loss = ", without its title" if event.pop("title", None) else ""
        self._warn("OLD-2", f"read the retired {old} as {new}{loss}")

    def _drop_null(self, holder: Obj, key: str, path: str) -> None:
        if key in holder and holder[key] is None:
            del holder[key]
            self._warn("OLD-1", f"read null in /{path} as absent")

    def _parts(self, parts: list[Json]) -> Iterator[Json]:
        sources = [part.get("source") for part in _objects_at(parts, [])]
        for part in parts:
            kind = part.get("type") if isinstance(part, dict) else None
            if kind in MEDIA_PARTS:
                self._drop_null(part, "metadata", "content/metadata")
            if kind != "binary":
                yield part
            elif (modern := _modern_part(part)) and modern["source"] not in sources:
                self._warn("OLD-3", f"read a retired binary part as {modern['type']}")
                yield modern
            else:
                self._warn("OLD-3", "dropped a retired binary part that has no content of its own")


def _modern_part(binary: Obj) -> Obj | None:
    channel = next((key for key in ("data", "url") if binary.get(key)), None)
    if channel is None:
        return None
    source = {"type": channel, "value": binary[channel], "mimeType": binary.get("mimeType")}
    part: Obj = {"type": part_type(str(binary.get("mimeType"))), "source": source}
    if binary.get("filename"):
        part["metadata"] = {"filename": binary["filename"]}
    return part


def _objects_at(value: Json, path: list[str]) -> Iterator[Obj]:
    """The objects at a path of keys, looking through lists."""
    if isinstance(value, list):
        for item in value:
            yield from _objects_at(item, path)
    elif isinstance(value, dict):
        yield from _objects_at(value.get(path[0]), path[1:]) if path else [value]
