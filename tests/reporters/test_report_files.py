"""A report replaces no input and no other report, and never outlives its run."""

import time

import pytest

from tests.support.command import SIGNOFF
from tests.support.wire import Wire

HI = {"url": "demo", "turns": [{"say": "hi"}]}


def contents(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run --json s/*.yaml", "a YAML file's name"),
        ("audit --yes --html s/*.yaml", "a YAML file's name"),
        ("run --junit as-json/*.json", "it holds a scenario"),
        ("run s/a.yaml --json ./s/../s/a.yaml", "this command reads it"),
        ("run s/a.yaml --json link", "this command reads it"),
        ("run s --report json=s/broken.yaml", "reads the YAML files in that folder"),
        ("run s/a.yaml --report json=signoff.yaml", "this command reads it"),
        ("run s/a.yaml --policy rules --json rules", "this command reads it"),
        ("run s/a.yaml --config rules --json rules", "this command reads it"),
        ("run s/broken.yaml --json mine.py", "Python source"),
        ("run s/a.yaml --replay r --json r/old.json", "or a recording"),
        ("run s/a.yaml --record r --json r/a.json", "the recordings need that name"),
        ("run s/a.yaml --record new --json new", "the recordings need that name"),
        ("run s/a.yaml --json out --junit ./out", "would replace each other"),
        ("run s/a.yaml --json out --report html=out/page", "would replace each other"),
    ],
)
def test_a_report_replaces_nothing_else(project, command, cause):
    for name in ("s/a.yaml", "s/b.yaml", "as-json/a.json", "as-json/b.json"):
        project.write(name, HI)
    project.write("s/broken.yaml", "turns: [")
    project.write("signoff.yaml", {"plugins": ["mine.py"]})
    project.write("mine.py", "def signoff_deciders(): return []")
    project.write("rules", "policy: [")
    project.write("r/old.json", {"version": 1, "exchanges": []})
    (project.folder / "link").symlink_to("s/a.yaml")
    before = contents(project)
    outcome = project.signoff("-c", f"{SIGNOFF} {command}", program="sh")
    assert (outcome.code, cause in outcome.err) == (2, True), outcome.output
    assert contents(project) == before


def test_reports_replace_the_last_runs_also_beside_recordings(project):
    project.write("a.yaml", HI)
    flags = ["--record", "out", "--json", "out/r.json", "--junit", "r.xml", "--html", "r.html"]
    assert [project.signoff("run", ".", *flags).code for _ in range(2)] == [0, 0]


def test_a_report_to_redirected_output_keeps_the_log(project):
    project.write("a.yaml", HI)
    project.signoff("-c", f"{SIGNOFF} run a.yaml --json /dev/stdout > log", program="sh")
    assert "1 passed" in project.read("log")
    assert '"exit_code": 0' in project.read("log")


def test_a_killed_run_leaves_no_earlier_report(project):
    assert project.run(HI).code == 0
    with Wire(None) as wire:
        wire.replies = [wire.stall]
        with project.started("run", ".", "--url", wire.url, "--json", "report.json") as process:
            while not wire.requests and process.poll() is None:
                time.sleep(0.01)
    assert wire.requests
    assert not (project.folder / "report.json").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--junit", "scenario.yaml/r.xml"], "cannot be written"),
        (["--html", "scenario.yaml"], "this command reads it"),
        (["--report", "html"], "takes NAME=FILE"),
    ],
)
def test_one_bad_report_leaves_no_earlier_one(project, flags, cause):
    assert project.run(HI).code == 0
    outcome = project.signoff("run", "scenario.yaml", "--json", "report.json", *flags)
    assert cause in outcome.err
    assert not (project.folder / "report.json").exists()
