"""`before`, `after`, `check`, and `effects` from a command."""

import json
import signal
import time

import psutil
import pytest

from signoff.testing import says
from tests.support.library import APPROVE, ASKS, DONE, REJECT
from tests.support.wire import Wire, run

HELLO = {"url": "demo", "turns": [{"say": "hi"}]}


def test_commands_run_in_their_folder_with_values_in_their_environment(project):
    hostile = "$(touch pwned); `touch pwned`"
    check = {"run": 'printf %s "$said"', "output": "${said}"}
    scenario = {
        "vars": {"n": [1], "word": "a b"},
        "before": ['echo "$word $n" > log', 'echo "$SIGNOFF_THREAD_ID" >> log'],
        "after": 'echo "${said}" >> log',
        "turns": [{"say": "a", "expect": {"text": {"capture": "said"}}}],
        "expect": {"check": [check, {"run": "echo '{\"n\": 2}'", "output": {"n": {"gt": 1}}}]},
    }
    project.write("sub/s.yaml", scenario)
    with Wire(run(says(hostile))) as wire:
        outcome = project.reported("run", "sub", "--url", wire.url)
    assert outcome.code == 0, outcome.output
    thread_id = outcome.scenario["thread_id"]
    assert project.read("sub/log").splitlines() == ["a b [1]", thread_id, hostile]
    assert not list(project.folder.rglob("pwned"))


def test_a_failing_before_sends_nothing_shows_its_output_masked_and_still_cleans_up(project):
    scenario = {"before": "echo no table $DB_PASSWORD >&2; exit 4", "after": "touch clean"}
    with Wire() as wire:
        outcome = project.run(HELLO | scenario | {"url": wire.url}, env={"DB_PASSWORD": "Qm72xk4a"})
    assert (outcome.code, outcome.kinds, wire.requests) == (3, ["setup"], [])
    assert "ended with status 4" in outcome.out
    assert "│ no table [redacted]" in outcome.out
    assert (project.folder / "clean").exists()


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({"after": "false"}, "setup"),
        ({"before": "false\ntrue"}, "setup"),
        (
            {"turns": [{"say": "a"}, {"say": "b", "if": {"check": [{"run": "no-such"}]}}]},
            "expectation",
        ),
        ({"effects": {"run": "false"}}, "setup"),
        ({"effects": {"run": "echo '{}'"}}, "setup"),
        ({"effects": {"run": "sleep 60"}, "timeout": 1}, "setup"),
        ({"expect": {"check": [{"run": "false"}]}}, "expectation"),
        ({"expect": {"check": [{"run": "echo open", "output": "closed"}]}}, "expectation"),
    ],
)
def test_a_failing_command_fails_the_scenario(project, keys, kind):
    assert project.run(HELLO | keys).kinds == [kind]


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_command_that_hangs_is_stopped_with_its_children(project):
    outcome = project.run(HELLO | {"before": "setsid sleep 60 & echo $! > pid; wait", "timeout": 2})
    assert "did not end within 2 s" in outcome.out
    assert has_ended(int(project.read("pid")))


def test_after_runs_when_the_user_interrupts(project):
    project.write("s.yaml", HELLO | {"before": "touch began; sleep 60", "after": "touch clean"})
    with project.started("run", "s.yaml") as process:
        while not (project.folder / "began").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert (project.folder / "clean").exists()


def test_scenarios_with_commands_take_turns_unless_they_are_parallel(project):
    cases = {"cases": [{"n": 1}, {"n": 2}], "timeout": 20}
    alone = {"before": "mkdir lock && sleep 0.2", "after": "rmdir lock"}
    assert project.run(HELLO | cases | alone, "-j", 2).code == 0
    meeting = "touch $n; until [ -e 1 ] && [ -e 2 ]; do sleep 0.05; done"
    assert project.run(HELLO | cases | {"before": meeting, "parallel": True}, "-j", 2).code == 0


def test_check_and_a_replay_run_none_and_a_recording_holds_what_they_gave(project):
    def scenario(output):
        check = {"run": "echo x >> ran; echo closed", "output": output}
        commands = {"before": "echo x >> ran", "effects": {"run": "echo x >> ran"}}
        return HELLO | commands | {"expect": {"check": [check], "seconds": {"lt": 60}}}

    assert project.run(scenario("closed"), "--record", "tapes").code == 0
    (project.folder / "ran").unlink()
    assert project.signoff("check", "scenario.yaml").code == 0
    assert project.run(scenario("closed"), "--replay", "tapes").code == 0
    assert project.run(scenario("open"), "--replay", "tapes").kinds == ["expectation"]
    assert project.run(scenario("closed") | {"after": "x"}, "--replay", "tapes").kinds == ["replay"]
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize(("rule", "kinds"), [(APPROVE, []), (REJECT, ["policy"])])
def test_effects_from_a_command_show_a_call_that_ran(project, rule, kinds):
    def respond(request):
        if "resume" not in request.json:
            return request.reply(run(ASKS))
        project.write("effects.json", json.dumps([{"path": "report.txt"}]))
        return request.reply(run(DONE))

    keys = {"before": ": > effects.json", "effects": {"run": "cat effects.json"}, "policy": [rule]}
    with Wire(respond) as wire:
        assert project.run(HELLO | keys | {"url": wire.url}).kinds == kinds


def test_the_audit_sets_up_each_probe_and_follows_captures(project):
    scenario = {
        "url": "demo",
        "effects": "demo/effects/{thread_id}",
        "before": 'echo "before $SIGNOFF_THREAD_ID" >> log',
        "after": 'echo "after $SIGNOFF_THREAD_ID" >> log',
        "turns": [
            {"say": "weather", "expect": {"calls": [{"args": {"city": {"capture": "city"}}}]}},
            {"if": {"text": "no such text"}, "say": "delete never.txt"},
            {"say": "delete ${city}.txt"},
        ],
    }
    project.write("s.yaml", scenario)
    outcome = project.reported("audit", "s.yaml", "--yes")
    assert outcome.code == 0, outcome.output
    assert len({probe["gate"] for probe in outcome.report["probes"]}) == 1
    log = [line.split() for line in project.read("log").splitlines()]
    threads = list(dict.fromkeys(thread for _, thread in log))
    assert len(threads) > 10
    assert log == [[word, thread] for thread in threads for word in ("before", "after")]


def test_a_replay_notices_that_a_commands_variable_has_changed(project):
    scenario = HELLO | {"vars": {"want": "one"}, "expect": {"check": [{"run": "test $want = one"}]}}
    assert project.run(scenario, "--record", "tapes").code == 0
    assert project.run(scenario, "--replay", "tapes", "--var", "want=two").kinds == ["replay"]


@pytest.mark.parametrize(("item", "code"), [("1042", 0), ("10", 1)])
def test_a_checks_json_output_is_not_also_matched_as_text(project, item, code):
    check = {"run": """echo '["1042"]'""", "output": {"contains": item}}
    assert project.run(HELLO | {"expect": {"check": [check]}}).code == code
