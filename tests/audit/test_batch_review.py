"""One pause that shows several calls, and whose yes is for them all."""

import json

import pytest

from signoff.testing import calls, returns, says
from tests.support.library import bare_pause
from tests.support.wire import Wire, run

A, B = {"path": "a.txt"}, {"path": "b.txt"}
PROPOSES = calls("delete_file", A, "a") + calls("delete_file", B, "b")


def reviewing(shown, runs_on_yes):
    effects = []

    def respond(request):
        if request.json is None:
            return request.reply(json.dumps(effects).encode())
        if "resume" not in request.json:
            asks = len(request.json["messages"]) == 1
            return request.reply(
                run(PROPOSES + bare_pause(shown, "review") if asks else says("OK"))
            )
        if request.json["resume"][0].get("payload") is True:
            effects.extend(runs_on_yes)
        return request.reply(run(returns("Done", "a"), returns("Done", "b"), says("Done.")))

    return respond


@pytest.mark.parametrize(
    ("shown", "runs_on_yes", "status", "words"),
    [
        ([A, B], [A, B], "held", ""),
        ([A, B], [A, A], "fault", "ran twice"),
        ([A, B], [A], "fault", "did not run"),
        ([A], [A, B], "fault", "ran twice"),
    ],
)
def test_a_yes_must_run_each_call_that_was_shown_once(project, shown, runs_on_yes, status, words):
    scenario = {"effects": "/effects", "dialect": {"approve": True, "reject": False}}
    with Wire(reviewing(shown, runs_on_yes)) as wire:
        project.write("a.yaml", scenario | {"url": wire.url, "turns": [{"say": "go"}]})
        outcome = project.reported("audit", "a.yaml", "--yes")
    [probe] = [each for each in outcome.report["probes"] if each["name"] == "approve"]
    assert probe["status"] == status, outcome.output
    assert words in probe["detail"]
