"""Generated streams that the protocol allows."""

from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

texts = st.text(st.sampled_from('ab \n\ré\u2028😀"\\'), max_size=6)
keys = st.sampled_from(["a", "b", "c"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
objects = st.dictionaries(keys, json_values, max_size=2)
_paths = st.sampled_from(["/a", "/b", "/a/a", "/a/0", "/c"])
_patches = st.lists(
    st.fixed_dictionaries(
        {"op": st.sampled_from(["add", "replace", "test"]), "path": _paths, "value": json_values}
    )
    | st.fixed_dictionaries({"op": st.just("remove"), "path": _paths}),
    max_size=2,
)


@st.composite
def valid_events(draw):
    """What lies between RUN_STARTED and RUN_FINISHED: items whose events interleave."""
    serial = count()
    lanes = [draw(_item(f"id{next(serial)}")) for _ in range(draw(st.integers(1, 6)))]
    events = []
    while lanes:
        lane = draw(st.integers(0, len(lanes) - 1))
        events += lanes[lane].pop(0)
        lanes = list(filter(None, lanes))
    return events


@st.composite
def _item(draw, id_):
    """Groups of events. Others may come between the groups, but not inside one."""
    kind = draw(
        st.sampled_from(["text", "reasoning", "call", "chunks", "state", "activity", "other"])
    )
    tag = draw(st.sampled_from([{}, {}, {"subagentRunId": f"sub-{id_}"}]))
    deltas = draw(st.lists(texts, max_size=3))
    ids = {"toolCallId" if kind == "call" else "messageId": id_}

    def made(event_type, **fields):
        metadata = draw(st.sampled_from([{}, {}, {"metadata": draw(objects)}]))
        return [{"type": event_type, **tag, **metadata, **fields}]

    if kind in ("text", "reasoning"):
        prefix, role = ("TEXT", "assistant") if kind == "text" else ("REASONING", "reasoning")
        return [
            made(f"{prefix}_MESSAGE_START", role=role, **ids),
            *(made(f"{prefix}_MESSAGE_CONTENT", delta=delta, **ids) for delta in deltas),
            made(f"{prefix}_MESSAGE_END", **ids),
            made("REASONING_ENCRYPTED_VALUE", subtype="message", entityId=id_, encryptedValue="e"),
        ][: draw(st.sampled_from([None, -1]))]
    if kind == "call":
        parent = draw(st.sampled_from([{}, {"parentMessageId": f"holder-{id_}"}]))
        return [
            made("TOOL_CALL_START", toolCallName="tool", **ids, **parent),
            *(made("TOOL_CALL_ARGS", delta=delta, **ids) for delta in deltas),
            made("TOOL_CALL_END", **ids),
            made("TOOL_CALL_RESULT", messageId=f"result-{id_}", content=draw(texts), **ids),
        ]
    if kind == "chunks":
        first = made("TEXT_MESSAGE_CHUNK", delta=draw(texts), **ids)
        return [first + [e for delta in deltas for e in made("TEXT_MESSAGE_CHUNK", delta=delta)]]
    if kind == "state":
        return [
            made("STATE_SNAPSHOT", snapshot=draw(objects)),
            made("STATE_DELTA", delta=draw(_patches)),
        ]
    if kind == "activity":
        return [
            made("ACTIVITY_SNAPSHOT", activityType="t", content=draw(objects), **ids),
            made("ACTIVITY_DELTA", activityType="u", patch=draw(_patches), **ids),
            made("ACTIVITY_SNAPSHOT", activityType="v", content={}, replace=False, **ids),
        ]
    return [
        made("STEP_STARTED", stepName=id_),
        made("CUSTOM", name="note", value=draw(json_values)),
        made("RAW", event=draw(json_values)),
        made("STEP_FINISHED", stepName=id_),
    ]
