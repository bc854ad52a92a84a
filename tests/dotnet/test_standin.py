"""The stand-in answers each captured request as the real build did."""

import json

import httpx
import pytest

from tests.dotnet.standin import BUILDS, StandIn
from tests.support import PUBLIC_DATA

FOLDER = PUBLIC_DATA / "wire" / "dotnet_live"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the .NET captures are not here")


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


def content(raw):
    call = raw.get("toolCall", raw)
    return raw["$type"], raw.get("requestId"), call["callId"], call["name"], call["arguments"]


def gist(events):
    """All but the model's own part: its words, and the ids of its messages."""
    for event in events:
        if event["type"] == "TOOL_CALL_START":
            contents = list(map(content, event["rawEvent"]["contents"]))
            yield event["toolCallId"], event["toolCallName"], contents
        elif event["type"] == "TEXT_MESSAGE_START":
            yield "text"
        elif not event["type"].startswith("TEXT_MESSAGE"):
            yield event


def new_call_ids(exchange):
    sent = json.dumps(exchange["request"])
    ids = (event.get("toolCallId") for event in exchange["events"])
    return dict.fromkeys(id_ for id_ in ids if id_ and id_ not in sent)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_capture(client, name):
    [build] = (build for build in BUILDS if name.startswith(f"{build}."))
    with StandIn(build) as server:
        for exchange in json.loads((FOLDER / f"{name}.json").read_text()):
            server.call_ids = iter(new_call_ids(exchange))
            response = client.post(server.url, json=exchange["request"])
            events = [json.loads(line[5:]) for line in response.text.splitlines() if line]
            assert response.status_code == exchange.get("status", 200)
            assert list(gist(events)) == list(gist(exchange["events"]))
            assert client.get(f"{server.url}/effects").json() == exchange["effects"]
