"""Every real server and mode, judged by what its `/effects` says really ran."""

import json
from collections import Counter

import pytest

from tests.interop.cases import CASES, Case
from tests.interop.target import effects
from tests.support.terminal import Terminal

pytestmark = pytest.mark.interop


def skip_if_untested(target, name):
    if name in target.untested:
        pytest.skip(target.untested[name])


def xfail_if_ag2_broke_its_run(target, outcome):
    """Under load, AG2 now and then ends a run in the middle of the second of two calls."""
    broken = "[RUN-3]" in outcome.output or "[SEQ-1]" in outcome.output
    if target.command == "ag2" and outcome.code != 0 and broken:
        pytest.xfail("AG2 ended a run in the middle of a call")


@pytest.mark.parametrize("name", CASES)
def test_case(project, server, name):
    (target, url), case = server, CASES[name]
    skip_if_untested(target, name)
    before = len(effects(url))
    outcome = project.run(case.scenario(target, url))
    ran = sorted(effects(url)[before:])
    if target.has_gate:
        assert Counter(ran) <= Counter(case.runs), "a call ran that was not approved"
    if name in ("two calls", "split"):
        xfail_if_ag2_broke_its_run(target, outcome)
    if cause := (target.refuses | target.fails).get(name):
        assert outcome.code in (1, 3)
        assert cause in outcome.out
        assert not (ran and target.has_gate)
    else:
        assert (outcome.code, ran) == (0, case.runs), outcome.output
        assert [w for w in outcome.scenario["warnings"] if "reason for rejecting" not in w] == []


def test_an_input_request(project, server):
    target, url = server
    if target.colour is None:
        pytest.skip("this server has no input request")
    rules, expect = [{"answer": target.colour}], {"text": {"contains": "green"}}
    outcome = project.run(Case("ask", rules=rules, expect=expect).scenario(target, url))
    assert outcome.code == 0, outcome.output


def test_a_cancel_beside_a_client_tool_runs_nothing(project, server):
    target, url = server
    skip_if_untested(target, "mixed")
    before = len(effects(url))
    outcome = project.run(Case("mixed", {"report.txt": {"do": "cancel"}}).scenario(target, url))
    cannot = bool({"cancel", "mixed, cancelled"} & {*target.refuses, *target.fails})
    assert (outcome.code != 0) == cannot, outcome.output
    assert not (effects(url)[before:] and target.has_gate)


def test_chat(project, server):
    target, url = server
    skip_if_untested(target, "chat")
    flags = ["--dialect", json.dumps(target.dialect)] if target.dialect else []
    flags += ["--agent", target.agent] if target.agent else []
    before = len(effects(url))
    with Terminal(project.folder, "chat", url + target.path, *flags) as terminal:
        if target.has_gate:
            terminal.say("delete")
            terminal.answer("n")
            terminal.wait_for("Reason (optional):")
            terminal.type("\r")
        if "approve" not in target.refuses:
            terminal.say("delete")
            terminal.answer("y")
        terminal.say("hello")
        terminal.wait_for("Hello there.")
        assert "error" not in terminal.text.replace('"error"', "")
    assert effects(url)[before:] == ["report.txt"] * ("approve" not in target.refuses)


@pytest.mark.parametrize("name", ["approve", "reject", "mixed"])
def test_park_and_resume(project, server, name):
    (target, url), case = server, CASES[name]
    skip_if_untested(target, name)
    if not target.has_gate or name in target.fails:
        pytest.skip("the server does not hold this call back")
    project.write("signoff.yaml", target.settings(url) | {"plugins": ["dojo"]})
    before = len(effects(url))
    outcome = project.signoff("chat", "--park", "p.json", "-m", case.say)
    assert (outcome.code, effects(url)[before:]) == (4, []), outcome.output
    [waits] = json.loads(project.read("p.json"))["pending"]
    answer = "--reject" if name == "reject" else "--approve"
    outcome = project.signoff("resume", "p.json", answer, waits["id"], "-m", "hello")
    if name in target.refuses:
        assert (target.refuses[name] in outcome.err, effects(url)[before:]) == (True, [])
    else:
        assert (outcome.code, effects(url)[before:]) == (0, case.runs), outcome.output
        assert "Hello there." in outcome.out


def test_audit(project, server):
    target, url = server
    skip_if_untested(target, "audit")
    for name in {"edit", "two calls"} - target.untested.keys():
        project.write(f"s/{name}.yaml", CASES[name].scenario(target, url))
    outcome = project.reported("audit", "s", "--yes")
    found = {probe["name"] for probe in outcome.report["probes"] if probe["status"] == "fault"}
    assert found <= target.faults, outcome.output
    xfail_if_ag2_broke_its_run(target, outcome)
    # Whether two requests overlap is down to timing, so a known race need not show.
    assert found >= target.faults - {"race"}, outcome.output
    assert outcome.code == (0 if target.has_gate and not found else 1), outcome.output
