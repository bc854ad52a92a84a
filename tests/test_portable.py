"""The real commands, with what only POSIX has taken away from signoff's own code."""

import json
import ntpath
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from signoff.files import relative_path, write_atomically
from signoff.terminal.external import command_to_open
from signoff.testing import says
from tests.support import ROOT
from tests.support.command import BIN, SIGNOFF, free_port
from tests.support.terminal import Terminal
from tests.support.wire import Wire, run

HELLO = {"url": "demo", "turns": [{"say": "hi"}]}
DELETE = {
    "effects": "demo/effects/{thread_id}",
    "turns": [{"say": "delete a.txt", "policy": [{"do": "approve"}]}],
}


@pytest.fixture(autouse=True)
def without_posix(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests" / "support" / "without_posix"))


@pytest.mark.parametrize("code", ["import fcntl", "import signal; signal.SIGHUP"])
def test_signoff_alone_loses_what_only_posix_has(project, code):
    project.write("other.py", code)
    project.write("signoff_own.py", code)
    script = "import other\ntry: import signoff_own\nexcept Exception as error: print(error)"
    assert "Windows has no" in project.signoff("-c", script, program=sys.executable).out


def test_a_run_with_its_server_commands_reports_and_recording(project):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    check = {"run": "echo café", "output": "café"}
    commands = {"before": "echo one > ran\necho two >> ran", "after": "echo three >> ran"}
    scenario = DELETE | commands | {"url": url, "effects": "/effects", "expect": {"check": [check]}}
    outcome = project.run(
        scenario,
        *("--start", f"{SIGNOFF} serve demo --port {port} & wait", "--record", "recordings"),
        *("--log", "log.jsonl", "--junit", "junit.xml", "--report", "html=page.html"),
    )
    assert outcome.code == 0, outcome.output
    assert project.read("ran").split() == ["one", "two", "three"]
    assert json.loads(project.read("log.jsonl"))["status"] == "approved"
    assert "<testcase" in project.read("junit.xml")
    assert "delete_file" in project.read("page.html")
    assert project.run(scenario).kinds == ["transport"]  # the server has been stopped
    assert project.run(scenario, "--replay", "recordings").code == 0
    assert project.signoff("check", "scenario.yaml").code == 0


def test_a_server_that_fails_has_its_output_shown(project):
    scenario = HELLO | {"url": f"http://127.0.0.1:{free_port()}"}
    assert "│ no database" in project.run(scenario, "--start", "echo no database; exit 7").err


def test_a_script_for_cmd_skips_comments_and_stops_at_a_failing_line(project):
    script = "rem a comment\n\necho one ^\ntwo\n:: another\nexit 4\necho three"
    outcome = project.run(HELLO | {"before": script})
    assert "ended with status 4" in outcome.out
    assert "│ one two" in outcome.out
    assert "│ three" not in outcome.out


@pytest.mark.parametrize(
    ("said", "command", "kinds"),
    [
        ("a & b", "echo %SAID%", ["setup"]),
        ("a & b", 'echo "%said%"', []),
        ('a" & b', 'echo "%said%"', ["setup"]),
    ],
)
def test_cmd_is_not_given_an_agents_text_to_run(project, said, command, kinds):
    turns = [{"say": "a", "expect": {"text": {"capture": "said"}}}]
    with Wire(run(says(said))) as wire:
        outcome = project.run({"url": wire.url, "turns": turns, "after": command})
    assert outcome.kinds == kinds
    assert ("cmd.exe would read" in outcome.out) == bool(kinds)


def test_a_variable_named_path_is_given_only_to_a_command_that_names_it(project):
    checks = [
        {"run": "printenv path || echo none", "output": "none"},
        {"run": "printenv path # %path%", "output": "a.txt"},
    ]
    assert project.run(HELLO | {"vars": {"path": "a.txt"}, "expect": {"check": checks}}).code == 0


def test_an_interrupted_run_stops_its_command_and_cleans_up(project):
    project.write("s.yaml", HELLO | {"before": "touch began; sleep 60", "after": "touch clean"})
    with project.started("run", "s.yaml") as process:
        while not (project.folder / "began").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 130
    assert (project.folder / "clean").exists()


def test_a_conversation_is_parked_listed_and_resumed(project):
    project.signoff("chat", "demo", "-m", "delete a.txt", "--park", "parked/a.json")
    assert (project.folder / "parked/a.json").stat().st_mode & 0o777 == 0o600
    assert "delete_file" in project.signoff("pending", "parked").out
    outcome = project.signoff("resume", "parked/a.json", "--auto", "approve")
    assert (outcome.code, "I deleted a.txt" in outcome.out) == (0, True), outcome.output
    assert not list(project.folder.rglob("*.tmp"))


def test_an_audit(project):
    project.write("s.yaml", DELETE | {"url": "demo"})
    outcome = project.reported("audit", "s.yaml", "--yes")
    assert (outcome.code, bool(outcome.report["probes"])) == (0, True), outcome.output


def test_a_card_in_a_chat(project):
    with Terminal(project.folder, "chat", "demo") as terminal:
        terminal.say("delete a.txt")
        terminal.answer("y")
        terminal.wait_for("I deleted a.txt")


def test_pytest_runs_a_scenario_that_takes_a_lock(project):
    project.write("s.yaml", HELLO | {"before": "echo"})
    assert "1 passed" in project.signoff("--signoff", program=BIN / "pytest").out


def test_defaults_in_a_folder_that_all_users_share_are_not_read(project):
    project.write("public/signoff.yaml", "unknown: 1")
    scenario = project.write("public/suite/s.yaml", HELLO)
    project.folder /= "elsewhere"
    project.folder.mkdir()
    assert project.signoff("check", scenario).code == 2
    assert project.signoff("check", scenario, env={"PUBLIC": str(scenario.parents[1])}).code == 0


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", ntpath.relpath)
        found = relative_path("//host/share/a.yaml", "C:/work")
    assert found == Path("//host/share/a.yaml")


def test_a_write_waits_for_a_reader_to_close_the_file(tmp_path, monkeypatch):
    replace, closed_at = Path.replace, time.monotonic() + 0.2

    def replace_unless_open(draft, target):
        if time.monotonic() < closed_at:
            raise PermissionError
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(Path, "replace", replace_unless_open)
        write_atomically(tmp_path / "a.json", "é\n")
    assert (tmp_path / "a.json").read_bytes() == "é\n".encode()


def test_an_editors_command_is_quoted_for_cmd(project, monkeypatch):
    editor, file = str(project.write("Program Files/edit.exe", "")), Path("a b.json")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        commands = [command_to_open(each, file) for each in ("code --wait", editor)]
    assert commands == ['code --wait "a b.json"', f'"{editor}" "a b.json"']
