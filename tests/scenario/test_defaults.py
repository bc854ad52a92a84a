"""Which signoff.yaml files apply, and what each keeps to its own origin."""

import asyncio

import pytest

import signoff
from signoff.testing import says
from tests.support.command import BIN
from tests.support.terminal import Terminal
from tests.support.wire import Wire, run

HI = {"turns": [{"say": "hi"}]}
DELETE = {"url": "demo", "turns": [{"say": "delete a.txt"}]}
APPROVE, REJECT = {"policy": [{"do": "approve"}]}, {"policy": [{"do": "reject"}]}
ELSEWHERE = {"url": "https://agent.invalid"}
PLUGIN = """
    import httpx
    import signoff

    def signoff_auth():
        return httpx.BasicAuth("me", "password")

    def yes(block):
        return signoff.Decision("approved")

    def signoff_deciders():
        return [yes]
"""
CREDENTIALS = {"headers": {"X-Key": "k"}, "forwarded_props": {"a": 1}, "plugins": ["mine.py"]}


def deciders(outcome):
    return [s["turns"][0]["approvals"][0]["by"] for s in outcome.report["scenarios"]]


def credentials_sent(wire):
    headers, props = wire.headers[0], wire.requests[0]["forwardedProps"]
    return ["x-key" in headers, "authorization" in headers, "a" in props]


def test_each_file_applies_below_its_folder_and_the_nearer_comes_first(project):
    project.write("signoff.yaml", APPROVE)
    project.write("s/strict/signoff.yml", REJECT)
    for name in ("s/a.yaml", "s/strict/b.yaml", "s/strict/deep/c.yaml", "s/z/d.yaml"):
        project.write(name, DELETE)
    root, nested = "signoff.yaml:1", "s/strict/signoff.yml:1"
    assert deciders(project.reported("run", "s")) == [root, nested, nested, root]
    assert deciders(project.reported("run", project.folder / "s/strict/deep")) == [nested]
    project.write("other.yaml", APPROVE)
    assert deciders(project.reported("run", "s", "--config", "other.yaml")) == ["other.yaml:1"] * 4


def test_a_scenario_outside_the_current_folder_keeps_its_files(project):
    project.write("signoff.yaml", "not: read")
    project.write("there/signoff.yaml", REJECT)
    project.write("there/deep/a.yaml", DELETE)
    project.folder = project.write("here/signoff.yaml", APPROVE).parent
    assert deciders(project.reported("run", "../there")) == ["../there/signoff.yaml:1"]


def test_a_nested_files_tags_select_and_its_faults_are_found(project):
    project.write("s/signoff.yaml", {"tags": ["slow"], "url": "demo"})
    project.write("s/a.yaml", HI)
    project.write("b.yaml", HI)
    assert project.reported("run", ".", "--tag", "slow").scenario["file"] == "s/a.yaml"
    project.write("s/signoff.yaml", "polcy: []")
    assert "s/signoff.yaml:1: unknown key `polcy`" in project.signoff("check", ".").err


def test_both_spellings_in_one_folder_are_refused(project):
    project.write("signoff.yaml", APPROVE)
    project.write("signoff.yml", REJECT)
    outcome = project.run(DELETE)
    assert (outcome.code, "both signoff.yaml and signoff.yml" in outcome.err) == (2, True)


@pytest.mark.parametrize("own_origin", [True, False])
@pytest.mark.parametrize("command", ["run", "chat", "pytest", "run_scenario"])
def test_credentials_go_only_to_the_files_origin(project, monkeypatch, command, own_origin):
    project.write("mine.py", PLUGIN)
    with Wire(run(says("Hi"))) as wire, Wire(run()) as other:
        home = wire if own_origin else other
        project.write("signoff.yaml", CREDENTIALS | {"url": f"{home.url.upper()}/path"})
        project.write("a.yaml", HI | {"url": wire.url})
        if command == "run_scenario":
            monkeypatch.chdir(project.folder)
            asyncio.run(signoff.run_scenario("a.yaml"))
        elif command == "pytest":
            project.signoff("--signoff", program=BIN / "pytest")
        else:
            project.signoff(*{"run": ["run", "."], "chat": ["chat", wire.url, "-m", "hi"]}[command])
    assert credentials_sent(wire) == [own_origin] * 3


def test_the_url_flag_takes_the_credentials_along(project):
    project.write("mine.py", PLUGIN)
    project.write("signoff.yaml", CREDENTIALS | ELSEWHERE)
    with Wire(run(says("Hi"))) as wire:
        assert project.run(HI, "--url", wire.url).code == 0
    assert credentials_sent(wire) == [True] * 3


@pytest.mark.parametrize(
    ("settings", "name"),
    [(APPROVE, "approving rules"), ({"plugins": ["mine.py"]}, "auth, deciders")],
)
@pytest.mark.parametrize("command", ["run", "check", "plugins", "pytest", "fixture"])
def test_nothing_approves_for_another_origin_and_the_user_sees_why(
    project, command, settings, name
):
    project.write("s/mine.py", PLUGIN)
    project.write("s/signoff.yaml", ELSEWHERE | settings)
    project.write("s/a.yaml", DELETE)
    project.write("test_it.py", "def test_it(run_scenario):\n    run_scenario('s/a.yaml')\n")
    program, args, code = {
        "run": ("signoff", ["run", "s"], 1),
        "check": ("signoff", ["check", "s"], 0),
        "plugins": ("signoff", ["plugins", "--scenario", "s/a.yaml"], 0),
        "pytest": ("pytest", ["--signoff", "s"], 1),
        "fixture": ("pytest", [], 1),
    }[command]
    outcome = project.signoff(*args, program=BIN / program)
    assert outcome.code == code, outcome.output
    why = f"s/signoff.yaml:1: this file's `url` has another origin, so these were not used: {name}."
    assert why in outcome.output
    assert "deciders: yes" not in outcome.output


def test_an_audit_that_is_turned_away_says_what_was_withheld(project):
    project.write("signoff.yaml", ELSEWHERE | {"headers": {"X-Key": "k"}})
    with Wire(b"[]", lambda request: request.reply(b"", status=401)) as wire:
        project.write("a.yaml", HI | {"url": wire.url, "effects": "/effects"})
        outcome = project.signoff("audit", "a.yaml", "--yes")
    assert "401" in outcome.err
    assert "another origin, so these were not used: headers." in outcome.err


def test_refusals_and_redact_apply_to_any_origin_but_the_dialect_does_not(project):
    settings = {"redact": ["path"], "dialect": {"approve": "aye", "reject": "nay"}}
    rules = {"policy": [{"do": "approve"}, {"do": "reject"}]}
    project.write("signoff.yaml", ELSEWHERE | settings | rules)
    outcome = project.run(DELETE)
    [decision] = outcome.decisions
    assert (decision["status"], decision["args"]) == ("rejected", {"path": "[redacted]"})
    assert (outcome.code, "origin" in outcome.output) == (0, False)
    project.write("signoff.yaml", ELSEWHERE | {"dialect": "unheard-of"})
    assert project.run(DELETE | REJECT).code == 0


def test_gated_applies_to_any_origin(project):
    project.write("signoff.yaml", ELSEWHERE | {"gated": ["get_weather"]})
    assert project.run({"url": "demo", "turns": [{"say": "weather in Oslo"}]}).kinds == ["policy"]


def test_a_plugin_that_the_scenario_declares_too_decides(project):
    project.write("mine.py", PLUGIN)
    project.write("signoff.yaml", ELSEWHERE | {"plugins": ["mine.py"]})
    assert deciders(project.run(DELETE | {"plugins": ["mine.py"]})) == ["mine:yes"]


def test_a_replay_knows_the_origin_without_its_variable(project):
    project.write("signoff.yaml", APPROVE | {"url": "${AGENT}/a"})
    scenario = DELETE | {"url": "${AGENT}/"}
    assert project.run(scenario, "--record", "r", env={"AGENT": "demo"}).code == 0
    assert deciders(project.run(scenario, "--replay", "r")) == ["signoff.yaml:1"]


def test_chat_says_what_it_uses_and_another_origins_decider_approves_nothing(project):
    project.write("mine.py", PLUGIN)
    project.write("signoff.yaml", ELSEWHERE | {"plugins": ["mine.py"]})
    outcome = project.signoff("chat", "demo", "-m", "delete a.txt")
    assert "Using signoff.yaml.\n  Not its auth, deciders: they are only for" in outcome.err
    assert (outcome.code, "nobody answered delete_file" in outcome.err) == (1, True)


def test_in_chat_the_files_refusals_stop_its_decider(project):
    project.write("mine.py", PLUGIN)
    project.write("signoff.yaml", REJECT | {"url": "demo", "plugins": ["mine.py"]})
    with Terminal(project.folder, "chat", "-m", "delete a.txt") as terminal:
        terminal.wait_for("I kept a.txt.")


def test_in_chat_a_person_who_decides_alone_gets_every_card(project):
    project.write("signoff.yaml", REJECT | {"url": "demo"})
    with Terminal(project.folder, "chat", "-m", "delete a.txt") as terminal:
        terminal.wait_for("approve")
