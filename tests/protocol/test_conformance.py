"""The protocol's own client test streams (ag-ui-protocol/ag-ui, MIT), served over HTTP."""

import json

import pytest

from signoff.errors import SignoffError
from signoff.protocol.stream import Stream
from signoff.protocol.thread import Thread
from tests.support import PUBLIC_DATA
from tests.support.library import against, kinds
from tests.support.wire import frames

FOLDER = PUBLIC_DATA / "conformance"
# The other era cases rewrite requests for retired servers, which is optional (VER-3).
ERAS = ("era-0-0-45-thinking-translated", "era-current-peer-keeps-modern-content")
CASES = [p for p in sorted(FOLDER.glob("*.json")) if p.stem in ERAS or "era-" not in p.stem[:4]]
# Where a case pins a gap that the reference client admits, the specification holds.
CORRECTED = {
    "truncated-run-reported-as-completed": {"outcome": "failed", "noWarnings": False},
    "unknown-enum-value-role-fatal": {"outcome": "completed", "warnings": ["role"]},
    "era-current-peer-keeps-modern-content": {"noWarnings": False},
}

pytestmark = pytest.mark.skipif(not CASES, reason="the public conformance streams are not here")


def fits(expected, actual):
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and fits(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(fits, expected, actual))
    return expected == actual


def at(value, path):
    for key in path.split("."):
        value = value[int(key)] if isinstance(value, list) else value.get(key, ...)
    return value


def load(path):
    case = json.loads(path.read_text())
    return case, case["expect"] | CORRECTED.get(path.stem, {})


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_over_http(path):
    case, expect = load(path)
    history = case.get("input", {}).get("messages", [])
    result, [request, *_] = against(frames(case["stream"]), messages=history)
    ours = [request["messages"].pop()["id"], *(message["id"] for message in history)]
    messages = [message for message in result.messages if message["id"] not in ours]

    assert bool({"protocol", "transport"} & set(kinds(result))) == (expect["outcome"] == "failed")
    assert fits(expect.get("messages", messages), messages)
    assert expect.get("messageCount", len(messages)) == len(messages)
    assert fits(expect.get("state", result.state), result.state)
    assert fits(expect.get("request", {}), request)
    if expect.get("noWarnings") or expect.get("warnings"):
        assert bool(result.warnings) == bool(expect.get("warnings"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_events_that_reach_the_application(path):
    case, expect = load(path)
    events, failure = [], ""
    stream = Stream(Thread("t", {}), events.append, lambda warning: None)
    try:
        for event in case["stream"]:
            stream.feed(json.dumps(event))
        stream.finish()
    except SignoffError as error:
        failure = str(error)
    types = [event["type"] for event in events]

    assert failure.endswith("]") == (expect["outcome"] == "failed"), "it cites its rule"
    assert types == expect.get("eventTypes", types)
    assert not set(types) & set(expect.get("eventTypesAbsent", ()))
    assert all(at(events, where) == value for where, value in expect.get("eventPaths", {}).items())
    assert all(at(events, where) is ... for where in expect.get("eventAbsentPaths", ()))
    errors = [event["message"] for event in events if event["type"] == "RUN_ERROR"]
    assert errors == ([expect["runError"]] if "runError" in expect else errors)
