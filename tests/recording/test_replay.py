import json
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from signoff.testing import approval, calls, pauses, says
from tests.support import ROOT
from tests.support.command import SIGNOFF, free_port
from tests.support.library import DELETE, DONE
from tests.support.wire import Wire, run

TURNS = [
    {
        "say": "delete a.txt",
        "policy": [{"do": "approve"}],
        "expect": {"effects": [{"path": "a.txt"}]},
    },
    {"say": "plan it", "policy": [{"do": "approve", "answer": {"deselect": [1]}}]},
]
SCENARIO = {"url": "demo", "effects": "demo/effects", "plugins": ["dojo"], "turns": TURNS}


def test_the_shipped_scenarios_pass_live_and_from_their_recordings(project):
    live = project.reported("run", ROOT / "scenarios")
    replayed = project.reported("run", ROOT / "scenarios", "--replay", ROOT / "recordings")
    assert (live.code, replayed.code) == (0, 0)
    texts = [
        [t["text"] for s in each.report["scenarios"] for t in s["turns"]]
        for each in (live, replayed)
    ]
    assert texts[0] == texts[1]


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (
            {"turns": [TURNS[0] | {"policy": [{"do": "reject"}]}]},
            r'-\s+"approved": true\n\s+\+\s+"approved": false',
        ),
        ({"turns": [TURNS[0] | {"say": "delete b.txt"}]}, r'\+\s+"say": "delete b.txt"'),
        ({"turns": [TURNS[0], TURNS[1] | {"policy": [{"do": "reject"}]}]}, r"\+.*rejected all"),
        ({"plugins": []}, r'-\s+"name": "change_background"'),
        ({"turns": TURNS[:1]}, "2 left unplayed"),
        ({"turns": [*TURNS, {"say": "more"}]}, "no further reading"),
    ],
)
def test_a_replay_that_diverges_fails_with_the_difference(project, change, shown):
    assert project.run(SCENARIO, "--record", "tapes").code == 0
    outcome = project.run(SCENARIO | change, "--replay", "tapes")
    assert (outcome.code, outcome.kinds) == (1, ["replay"])
    assert re.search(shown, outcome.out)
    assert "may have run" not in outcome.out


def test_it_needs_no_server_no_secrets_and_no_unexpired_interrupt(project):
    scenario = {"url": "${URL}", "headers": {"A": "${KEY}"}, "turns": [{"say": "go"}]}

    def asks(request):
        soon = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
        request.reply(run(DELETE, pauses(approval(expiresAt=soon))))

    with Wire(asks, run(DONE)) as wire:
        env = {"URL": wire.url, "KEY": "k"}
        assert project.run(scenario, "--auto", "approve", "--record", "tapes", env=env).code == 0
    time.sleep(3)
    assert project.run(scenario, "--auto", "approve", "--replay", "tapes").code == 0


def test_a_failure_is_recorded_and_fails_again(project):
    with Wire(lambda request: request.reply(run(says("So far"))[:-9], complete=False)) as wire:
        live = project.run({"url": wire.url, "turns": [{"say": "go"}]}, "--record", "tapes")
    replayed = project.reported("run", "scenario.yaml", "--replay", "tapes")
    assert (replayed.code, replayed.scenario["problems"]) == (3, live.scenario["problems"])
    assert "the stream was cut" in replayed.out


def test_only_what_a_dialect_reads_keeps_its_raw_event(project):
    bulk = {"rawEvent": {"id": "i", "value": "Go?"}}
    events = [{"type": "RAW", "event": 1}, *(e | bulk for e in says("Hi"))]
    with Wire(
        run(events, {"type": "CUSTOM", "name": "on_interrupt", "value": "Go?"} | bulk)
    ) as wire:
        project.run({"url": wire.url, "turns": [{"say": "go"}]}, "--record", "tapes")
    kept = json.loads(project.read("tapes/scenario.json"))["exchanges"][0]["events"]
    assert [event["type"] for event in kept if "rawEvent" in event or event["type"] == "RAW"] == [
        "CUSTOM"
    ]


def test_scenarios_of_one_name_never_share_a_file(project):
    for folder in "ab":
        project.write(f"s/{folder}/same.yaml", {"url": "demo", "turns": [{"say": folder}]})
        project.signoff("run", f"s/{folder}/same.yaml", "--record", "tapes")
    assert project.signoff("run", "s", "--replay", "tapes").code == 0


def test_another_scenarios_recording_is_not_borrowed(project):
    for folder in "ab":
        project.write(
            f"{folder}/same.yaml", {"name": folder, "url": "demo", "turns": [{"say": "hi"}]}
        )
    project.signoff("run", "a", "--record", "tapes")
    outcome = project.reported("run", "b", "--replay", "tapes")
    assert outcome.kinds == ["replay"]
    assert "no recording of b/same.yaml" in outcome.out


def test_a_secret_in_what_was_sent_does_not_stop_a_replay(project):
    tool = {"name": "whoami", "result": {"team": "[acme] *", "number": 1000}}
    headers = {"X-Team": "${TEAM}", "X-Number": "${NUMBER}"}
    with Wire(run(calls("whoami", {})), run(DONE)) as wire:
        scenario = {"url": wire.url, "headers": headers, "client_tools": [tool]}
        scenario["turns"] = [{"say": "hi"}]
        project.run(scenario, "--record", "tapes", env={"TEAM": "acme", "NUMBER": "1000"})
    assert "acme" not in project.read("tapes/scenario.json")
    assert project.run(scenario, "--replay", "tapes").code == 0


@pytest.mark.parametrize(
    ("key", "before", "after"),
    [
        ("state", {"page": "old"}, {"page": "new"}),
        ("state", {}, {"page": "new"}),
        ("forwarded_props", {"who": "${WHO}", "mode": "old"}, {"who": "${WHO}", "mode": "new"}),
        ("messages", [{"role": "user", "content": "old"}], [{"role": "user", "content": "new"}]),
        ("context", [], [{"description": "page", "value": "new"}]),
    ],
)
def test_a_scenario_that_starts_otherwise_is_a_mismatch(project, key, before, after):
    scenario = {"url": "demo", "turns": [{"say": "hi"}]}
    assert project.run(scenario | {key: before}, "--record", "tapes", env={"WHO": "7"}).code == 0
    assert project.run(scenario | {key: before}, "--replay", "tapes").code == 0
    outcome = project.run(scenario | {key: after}, "--replay", "tapes", env={"WHO": "8"})
    assert outcome.kinds == ["replay"]
    assert re.search(rf'starts otherwise.*{key}.*\+\s+"\w+": "new"', outcome.out, re.DOTALL)


def test_a_run_that_ends_in_an_error_replaces_no_recording(project):
    scenario = {"url": "demo", "turns": [{"say": "hi"}]}
    project.run(scenario, "--record", "tapes")
    good = project.read("tapes/scenario.json")
    down = project.run(scenario, "--record", "tapes", "--url", f"http://127.0.0.1:{free_port()}")
    assert down.kinds == ["transport"]
    assert "tapes/scenario.json was not replaced" in down.output
    assert project.read("tapes/scenario.json") == good
    scenario["turns"] = [{"say": "hello", "expect": {"text": "no"}}]
    assert project.run(scenario, "--record", "tapes").kinds == ["expectation"]
    assert '"say": "hello"' in project.read("tapes/scenario.json")


def test_of_several_repeats_the_first_failure_is_kept(project):
    with Wire(run(says("bad")), run(says("good"))) as wire:
        scenario = {"url": wire.url, "turns": [{"say": "hi", "expect": {"text": "good"}}]}
        project.run(scenario, "--repeat", 2, "--record", "tapes")
    outcome = project.run(scenario, "--replay", "tapes")
    assert outcome.kinds == ["expectation"]
    assert "`text` is not as expected" in outcome.out


def test_a_missing_or_damaged_recording_fails(project):
    project.write("tapes/other.json", "{}")
    outcome = project.run(SCENARIO, "--replay", "tapes")
    assert outcome.kinds == ["replay"]
    assert "no recording of scenario.yaml" in outcome.out
    project.write("tapes/scenario.json", '{"version": 1, "exch')
    assert "not a recording" in project.run(SCENARIO, "--replay", "tapes").out


def test_a_failed_write_leaves_the_earlier_recording_whole(project):
    project.run(SCENARIO, "--record", "tapes")
    before = project.read("tapes/scenario.json")
    full_disk = f"ulimit -f 1; {SIGNOFF} run scenario.yaml --record tapes"
    outcome = project.signoff("-c", full_disk, program="sh")
    assert (outcome.code != 0, "cannot be written" in outcome.out) == (True, True)
    assert [path.read_text() for path in (project.folder / "tapes").iterdir()] == [before]
