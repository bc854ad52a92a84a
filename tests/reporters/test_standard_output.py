"""With `--json -`, standard output holds the report and nothing else."""

import json
from xml.etree import ElementTree

import pexpect
import pytest

from tests.support import ROOT
from tests.support.command import SIGNOFF, environment
from tests.support.terminal import QUESTION

NOISY = """
    import atexit, os

    print("from a print")
    os.system("echo from a program")
    atexit.register(print, "from the exit")

    def signoff_deciders():
        return []
"""


def test_transcripts_annotations_and_plugins_go_to_standard_error(project):
    project.write("noisy.py", NOISY)
    project.write("a.yaml", "url: demo\nturns: [{say: héllo, expect: {text: never}}]")
    flags = ("--json", "-", "-v", "--plugin", "noisy.py")
    outcome = project.signoff("run", "a.yaml", *flags, env={"GITHUB_ACTIONS": "true"})
    assert json.loads(outcome.out)["scenarios"][0]["turns"][0]["say"] == "héllo"
    for noise in ("a print", "a program", "the exit", "── a ──", "FAIL", "::error"):
        assert noise in outcome.err
    assert not (project.folder / "-").exists()


def test_an_audit_writes_its_report_there_too(project):
    outcome = project.signoff(
        "audit", ROOT / "scenarios/audit/sound-gate.yaml", "--yes", "--json=-"
    )
    assert json.loads(outcome.out)["probes"]
    assert "0 faults" in outcome.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run a.yaml", "`turns` must be a list"),
        ("audit a.yaml", "`turns` must be a list"),
        ("run a.yaml --junit a.yaml", "this command reads it"),
        ("run a.yaml --html -", "would replace each other"),
    ],
)
def test_bad_input_still_gives_a_report(project, command, cause):
    project.write("a.yaml", "turns: 1")
    outcome = project.signoff(*command.split(), "--json", "-")
    report = json.loads(outcome.out)
    assert (outcome.code, report["exit_code"]) == (2, 2)
    assert cause in report["problems"][0]["message"]
    assert cause in outcome.err


def test_another_report_can_go_there_instead(project):
    project.write("a.yaml", "url: demo\nturns: [{say: hi}]")
    outcome = project.signoff("run", "a.yaml", "--junit", "-")
    assert ElementTree.fromstring(outcome.out).get("tests") == "1"


def test_a_person_is_still_asked_while_the_report_is_redirected(project):
    project.write("a.yaml", "url: demo\nturns: [{say: delete a.txt}]")
    command = ["-c", f"{SIGNOFF} run a.yaml --json - > out"]
    env = environment(TERM="xterm", PROMPT_TOOLKIT_NO_CPR="1")
    with pexpect.spawn("sh", command, cwd=project.folder, env=env, timeout=120) as shell:
        shell.expect_exact(QUESTION[2:])
        shell.send("y\r")
        shell.expect(pexpect.EOF)
    [turn] = json.loads(project.read("out"))["scenarios"][0]["turns"]
    assert [(each["status"], each["by"]) for each in turn["approvals"]] == [("approved", "person")]
