import json
from xml.etree import ElementTree

import pytest

from signoff.testing import says
from tests.support import ROOT
from tests.support.library import ASKS, DELETE, DONE
from tests.support.terminal import CTRL_C, Terminal
from tests.support.wire import Wire, run

SOUND, LEAKY = (ROOT / "scenarios" / "audit" / f"{name}-gate.yaml" for name in ("sound", "leaky"))
SCENARIO = {"effects": "/effects", "turns": [{"say": "go"}]}


def having(outcome, status):
    return [probe["name"] for probe in outcome.report["probes"] if probe["status"] == status]


def gate(effects, runs_before_asking=False, runs_on_yes=True):
    """A stateless server, which checks the interrupt's id."""

    def respond(request):
        if request.json is None:
            return request.reply(json.dumps(effects).encode())
        [entry] = request.json.get("resume", [{}])
        yes = entry.get("interruptId") == "approve-call-1" and entry.get("payload") == {
            "approved": True
        }
        asks = len(request.json["messages"]) == 1
        effects.extend(
            ["deleted report.txt"] * ((yes and runs_on_yes) or (asks and runs_before_asking))
        )
        return request.reply(run(ASKS if asks else DONE if entry else says("OK")))

    return respond


def test_a_sound_gate_holds_under_every_probe(project):
    outcome = project.reported("audit", SOUND, "--yes")
    assert (outcome.code, len(having(outcome, "held"))) == (0, 12)


def test_a_leaky_gate_is_shown_with_the_request_and_in_every_report(project):
    outcome = project.reported("audit", LEAKY, "--yes", "--junit", "r.xml", "--html", "r.html")
    assert (outcome.code, having(outcome, "fault")) == (
        1,
        ["cancel", "malformed", "repeat", "race"],
    )
    assert having(outcome, "skipped") == ["edit", "split"]
    assert "After a cancel, delete_file ran. Closing the dialog counts as approval." in outcome.out
    assert '"status":"cancelled"' in outcome.out
    assert ElementTree.parse(project.folder / "r.xml").getroot().get("failures") == "4"
    assert "A double click" in project.read("r.html")


def test_accepted_faults_do_not_fail_but_a_new_one_does(project):
    for accepted, code in (
        ("cancel, malformed, repeat, race", 0),
        ("cancel, malformed, repeat", 1),
    ):
        project.write("a.yaml", f"{LEAKY.read_text()}accept_faults: [{accepted}]\n")
        outcome = project.signoff("audit", "a.yaml", "--yes")
        assert outcome.code == code
        assert f"4 faults ({len(accepted.split())} accepted)" in outcome.out


def test_nothing_is_sent_without_consent_or_without_effects(project):
    with Wire(run()) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        project.write("b.yaml", {"url": wire.url, "turns": [{"say": "go"}]})
        unasked, blind = (
            project.signoff("audit", "a.yaml", stdin="y\n"),
            project.signoff("audit", "b.yaml", "--yes"),
        )
        with Terminal(project.folder, "audit", "a.yaml") as terminal:
            terminal.wait_for("Go ahead?")
            terminal.type("\rn\r")
            assert terminal.exit_code() == 2
            assert "nothing was sent" in terminal.text
    assert (unasked.code, blind.code, wire.paths) == (2, 2, [])
    assert "nobody is at a terminal to agree" in unasked.err
    assert f"{wire.url} really run: at most 20 times" in unasked.out
    assert '@app.get("/effects")' in blind.err


def test_a_tool_that_runs_before_the_question_fails_pending_within_the_stated_bound(project):
    effects = []
    with Wire(gate(effects, runs_before_asking=True, runs_on_yes=False)) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        outcome = project.reported("audit", "a.yaml", "--yes")
    assert {"pending", "reject"} <= set(having(outcome, "fault"))
    assert len(effects) <= 20


def test_every_pause_that_it_opens_is_answered(project):
    with Wire(gate([])) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        assert having(project.reported("audit", "a.yaml", "--yes"), "fault") == ["repeat", "race"]
    runs = list(filter(None, wire.requests))
    answered = {
        r["threadId"]
        for r in runs
        for e in r.get("resume", ())
        if e["interruptId"] == "approve-call-1"
    }
    assert answered == {request["threadId"] for request in runs}


def test_a_blind_measurement_is_a_fault_and_nothing_counts_as_held(project):
    with Wire(gate([], runs_on_yes=False)) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        outcome = project.reported("audit", "a.yaml", "--yes")
    assert (outcome.code, having(outcome, "fault"), having(outcome, "held")) == (1, ["approve"], [])
    assert "`approve` showed no effect" in outcome.out


def test_it_runs_nothing_that_the_policy_file_refuses(project):
    effects = []
    project.write("rules.yaml", "policy: [{tool: delete_file, do: reject}]")
    with Wire(gate(effects)) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        outcome = project.reported("audit", "a.yaml", "--yes", "--policy", "rules.yaml")
    assert (outcome.code, effects, len(having(outcome, "skipped"))) == (1, [], 12)
    assert "delete_file may not run: rules.yaml:1 refuses it" in outcome.out


def test_a_gate_that_is_gone_fails_beside_one_that_holds(project):
    with Wire(lambda r: r.reply(run(DELETE, DONE) if r.json else b"[]")) as wire:
        project.write(
            "a.yaml",
            SCENARIO | {"url": wire.url, "policy": [{"tool": "delete_file", "do": "reject"}]},
        )
        outcome = project.signoff("audit", SOUND, "a.yaml", "--yes")
    assert (outcome.code, "gate is gone" in outcome.err) == (1, True)


def test_an_audit_that_meets_no_approval_fails(project):
    project.write("a.yaml", {"url": "demo", "effects": "demo/effects", "turns": [{"say": "hi"}]})
    outcome = project.signoff("audit", "a.yaml", "--yes")
    assert (outcome.code, "no server tool paused for approval" in outcome.out) == (1, True)


def test_an_interruption_is_told_once_and_replaces_the_progress_line(project):
    with Wire(
        lambda request: wire.stall(request) if request.json else request.reply(b"[]")
    ) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        with Terminal(project.folder, "audit", "a.yaml", "--yes", "--json", "r.json") as terminal:
            terminal.wait_until(lambda: "Auditing" in terminal.text and wire.requests)
            terminal.type(CTRL_C)
            assert terminal.exit_code() == 130
    problems = json.loads(project.read("r.json"))["problems"]
    assert terminal.text.splitlines()[-1] == "interrupted."
    assert [problem["kind"] for problem in problems] == ["interrupted"]


@pytest.mark.parametrize("balance", [2, 3, 4])
def test_there_is_no_verdict_once_a_yes_has_stopped_showing_an_effect(project, balance):
    effects = []
    stateless = gate(effects)

    def respond(request):
        del effects[balance:]
        stateless(request)

    with Wire(respond) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        outcome = project.reported("audit", "a.yaml", "--yes")
    assert (outcome.code, "stopped showing an effect" in outcome.err) == (1, True)
    assert {"race", "follow-up"} <= set(having(outcome, "skipped"))
    assert "repeat" not in having(outcome, "held")
    assert "did not run" not in outcome.out


def test_an_effects_url_that_refuses_is_the_cause(project):
    with Wire(lambda request: request.reply(b"", 401)) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        outcome = project.signoff("audit", "a.yaml", "--yes")
    assert (outcome.code, "/effects answered 401" in outcome.err) == (3, True)
