"""Beside npm's @ag-ui/client."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings

from signoff.testing import says
from tests.support import ROOT
from tests.support.library import play
from tests.support.streams import SEEDED, valid_events
from tests.support.wire import Wire, run

pytestmark = pytest.mark.interop


def official(url, plan):
    script = Path(__file__).parent / "official.mjs"
    return json.loads(
        subprocess.check_output(["node", script, url], input=json.dumps(plan), text=True)
    )


def test_it_gets_each_branch_of_served_recordings(project):
    plan = [{"say": "delete report.txt", "approved": approved} for approved in (True, False)]
    with project.serving(ROOT / "recordings") as url:
        approved, rejected = (end["messages"][-1]["content"] for end in official(url, plan))
    assert approved == "I deleted report.txt."
    assert rejected.startswith("I kept report.txt")


def test_messages_and_state_agree_on_generated_streams():
    streams = []
    settings(SEEDED, max_examples=500)(
        given(valid_events())(lambda events: streams.append(events + says("The end.", "last")))
    )()
    with Wire(lambda r: r.reply(run(streams[int(r.json["messages"][0]["content"])]))) as wire:
        theirs = official(wire.url, [{"say": str(n)} for n in range(len(streams))])
        ours = [play(wire.url, {"say": str(n)}) for n in range(len(streams))]
    for stream, our, their in zip(streams, ours, theirs, strict=True):
        assert our.passed, stream
        assert (our.messages[1:], our.state) == (their["messages"][1:], their["state"]), stream
