"""Many scenarios: jobs, filters, shards, repeats, signals."""

import itertools
import re
import signal
import threading
import time
from collections import Counter

import pytest

from signoff.testing import fails, says
from tests.support.command import SIGNOFF
from tests.support.library import ASKS, DELETE, DONE
from tests.support.wire import Wire, run

HELLO = {"url": "demo", "turns": [{"say": "hi"}]}
WRONG_TEXT = "`text` is not as expected"
FAILING = {"url": "demo", "turns": [{"say": "hi", "expect": {"text": "bye"}}]}


def names(outcome):
    return [scenario["name"] for scenario in outcome.report["scenarios"]]


def test_jobs_run_side_by_side_each_on_its_own_thread(project):
    all_there = threading.Barrier(8, timeout=20)
    for n in range(8):
        project.write(f"s/{n}.yaml", HELLO)
    with Wire(lambda request: (all_there.wait(), request.reply(run(says("Hi"))))) as wire:
        outcome = project.reported("run", "s", "--url", wire.url, "--jobs", 8)
    assert (outcome.code, names(outcome)) == (0, list("01234567"))
    assert len({request["threadId"] for request in wire.requests}) == 8
    assert "\x1b" not in outcome.out


def test_scenarios_that_share_effects_take_turns(project):
    for n in range(8):
        turn = {"say": f"delete {n}.txt", "expect": {"effects": [{"path": f"{n}.txt"}]}}
        project.write(f"s/{n}.yaml", {"url": "demo", "effects": "demo/effects", "turns": [turn]})
    assert project.signoff("run", "s", "--jobs", 8, "--auto", "approve").code == 0


def test_filters_and_fail_fast(project):
    project.write("s/a.yaml", FAILING | {"name": "Broken", "tags": ["slow"]})
    project.write("s/b.yaml", HELLO | {"name": "Sound"})
    assert names(project.reported("run", "s", "-k", "sound")) == ["Sound"]
    assert names(project.reported("run", "s", "--tag", "slow")) == ["Broken"]
    stopped = project.reported("run", "s", "--fail-fast")
    assert (stopped.code, names(stopped), stopped.report["not_run"]) == (
        1,
        ["Broken"],
        ["s/b.yaml"],
    )
    assert WRONG_TEXT in stopped.out


def test_shards_are_complete_disjoint_and_stable(project):
    for n in range(12):
        project.write(f"s/{n}.yaml", HELLO)
    shards = [names(project.reported("run", "s", "--shard", f"{i}/3")) for i in (1, 2, 3)]
    assert sorted(int(name) for shard in shards for name in shard) == list(range(12))
    project.write("s/0a.yaml", HELLO)
    assert set(names(project.reported("run", project.folder / "s", "--shard", "2/3"))) - {
        "0a"
    } == set(shards[1])
    assert project.signoff("run", "s/0.yaml", "--shard", "7/1000").code == 0
    refused = project.signoff("run", "s", "--shard", "4/3")
    assert (refused.code, "with I from 1 to N" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("bad_run", "flags", "code", "cause"),
    [
        (says("no"), [], 1, WRONG_TEXT),
        (says("no"), ["--min-pass", "75%"], 0, WRONG_TEXT),
        (says("no"), ["--min-pass", "3"], 0, WRONG_TEXT),
        (says("no"), ["--min-pass", "0.8"], 1, WRONG_TEXT),
        (DELETE + DONE, ["--min-pass", "1"], 1, "its gate is gone"),
    ],
)
def test_repeats_have_a_pass_rate_but_a_policy_problem_always_fails(
    project, bad_run, flags, code, cause
):
    scenario = {
        "policy": [{"tool": "delete_file", "do": "reject"}],
        "turns": [{"say": "hi", "expect": {"text": "Done."}}],
    }
    with Wire(run(bad_run), run(says("Done."))) as wire:
        outcome = project.run(scenario, "--url", wire.url, "--repeat", 4, *flags)
    assert outcome.code == code
    assert cause in outcome.out
    assert "3/4 passed (75%)" in outcome.out


def test_an_error_outranks_a_failure(project):
    with Wire(run(fails("down"))) as wire:
        project.write("s/a.yaml", HELLO | {"url": wire.url})
        project.write("s/b.yaml", FAILING)
        outcome = project.reported("run", "s")
    assert (outcome.code, [s["status"] for s in outcome.report["scenarios"]]) == (
        3,
        ["error", "failed"],
    )
    assert "the agent failed: down" in outcome.out
    assert WRONG_TEXT in outcome.out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_names_the_approval_that_was_sent_and_keeps_the_reports(project, number):
    for name in "abc":
        project.write(f"s/{name}.yaml", HELLO)
    with Wire() as wire:
        wire.replies = [run(says("Hi")), run(ASKS), wire.stall]
        with project.started(
            "run", "s", "--url", wire.url, "--auto", "approve", "--junit", "r.xml"
        ) as process:
            while len(wire.requests) < 3 and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(number)
            output = process.communicate(timeout=20)[0]
    assert process.returncode == 130
    assert "approval of delete_file, which may have run" in output
    assert "1 passed, 0 failed, 1 error, 1 not run" in output
    assert 'name="a"' in project.read("r.xml")


def test_five_thousand_scenarios_against_a_server_that_drops_one_connection_in_ten(project):
    for n in range(5000):
        project.write(f"s/{n}.yaml", b"turns: [{say: '%d'}]" % n)
    serial, dropped, connections = itertools.count(), [], set()
    asks, done = run(ASKS), run(DONE)

    def flaky(request):
        connections.add(request.connection)
        body, n = done if "resume" in request.json else asks, next(serial)
        if n % 10:
            request.reply(body)
            return
        dropped.append(request.json["messages"][0]["content"])
        request.close_connection = True
        if n % 20:
            request.reply(body[: n % len(body)], complete=False)

    with Wire(flaky) as wire:
        flags = ("--url", wire.url, "--auto", "approve", "--jobs", 200)
        outcome = project.reported(
            "run", "s", *flags, env={"PYTHONWARNINGS": "always::ResourceWarning"}
        )
        deadline = time.monotonic() + 10
        while any(each.fileno() >= 0 for each in connections):
            assert time.monotonic() < deadline, "a connection was left open"
            time.sleep(0.05)
    assert sorted(map(int, names(outcome))) == list(range(5000))
    assert sorted(
        s["name"] for s in outcome.report["scenarios"] if s["status"] != "passed"
    ) == sorted(dropped)
    assert max(Counter((r["threadId"], "resume" in r) for r in wire.requests).values()) == 1
    assert (outcome.code, outcome.err) == (3, "")
    failures = [p["message"] for s in outcome.report["scenarios"] for p in s["problems"]]
    assert [each for each in failures if not re.search("no answer from|stream was cut", each)] == []


def test_more_jobs_than_open_files_all_pass(project):
    project.write("a.yaml", {"turns": [{"say": "hi"}]})
    with Wire(lambda r: time.sleep(0.2) or r.reply(run(says("Hi")))) as wire:
        command = f"ulimit -n 128; {SIGNOFF} run a.yaml --url {wire.url} --repeat 200 --jobs 200"
        assert "200 passed" in project.signoff("-c", command, program="sh").out
