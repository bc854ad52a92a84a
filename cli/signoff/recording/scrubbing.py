"""A run's frames as they are kept: without bulk that nothing reads, and without secrets."""

import json

from signoff.dialects.selection import Dialects
from signoff.redaction import Redactor
from signoff.redaction.wire import masked_wire
from signoff.values import Json, Obj, join_surrogates, parse


def trimmed(data: str, dialects: Dialects) -> Json:
    """The event less its `rawEvent`; None for a RAW event; the text for what is no event."""
    try:
        event = parse(data)
    except ValueError:
        event = _parse_leniently(data)
    if not isinstance(event, dict):
        return data
    if event.get("type") == "RAW" and "event" in event:
        return None
    # A dialect is only ever shown events that have what the protocol demands of them.
    needed = {"CUSTOM": "name", "TOOL_CALL_START": "toolCallId"}.get(str(event.get("type")), "")
    is_read = isinstance(event.get(needed), str) and dialects.reads_raw_event(event)
    if event.get("rawEvent") is not None and not is_read:
        del event["rawEvent"]
    return event


def scrubbed(events: list[Json], redactor: Redactor) -> list[Json]:
    """Masked copies of events. A secret can span deltas, so each item is masked as a whole."""
    events = [dict(event) if isinstance(event, dict) else event for event in events]
    for deltas in _deltas_by_item(events):
        whole = join_surrogates("".join(event["delta"] for event in deltas))
        if (masked := redactor.text(whole)) != whole:
            for event in deltas:
                event["delta"] = ""
            deltas[0]["delta"] = masked
    return [_scrub(event, redactor) for event in events]


def _deltas_by_item(events: list[Json]) -> list[list[Obj]]:
    """The events that carry a piece of text, grouped by their message or call."""
    items: dict[tuple[str, str], list[Obj]] = {}
    latest: dict[str, str] = {}
    for event in filter(_has_a_text_delta, events):
        kind = str(event.get("type")).rpartition("_")[0]
        lane = f"{kind} {event.get('subagentRunId')}"
        # A chunk without an id continues the latest item.
        item_id = event.get("messageId") or event.get("toolCallId") or latest.get(lane)
        latest[lane] = str(item_id or latest.get(kind))
        latest[kind] = latest[lane]
        items.setdefault((kind, latest[lane]), []).append(event)
    return list(items.values())


def _has_a_text_delta(event: Json) -> bool:
    return isinstance(event, dict) and isinstance(event.get("delta"), str)


def _scrub(event: Json, redactor: Redactor) -> Json:
    if _has_a_text_delta(event):  # which is masked already, as part of its item
        return masked_wire(event | {"delta": ""}, redactor) | {"delta": event["delta"]}
    return masked_wire(event, redactor)


def _parse_leniently(data: str) -> Json:
    """Parse an event that may have a lone surrogate. None if it is not JSON, or may nest deeply."""
    try:
        return json.loads(data) if data.count("{") + data.count("[") < 100 else None
    except ValueError:
        return None
