import re
from xml.etree import ElementTree

import pytest

from signoff.testing import fails, says
from tests.support.command import Project
from tests.support.library import ASKS, DONE
from tests.support.wire import Wire, run

HOSTILE = "<script>x</script>]]> \x00\x1b[2J\ufffe\u202e\n::error::forged\n##[error]forged | a"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reports"))
    project.write("s/a.yaml", "policy: [{do: reject, reason: never}]\nturns: [{say: go}]")
    project.write("s/b.yaml", "turns:\n  - say: go\n    expect:\n      text: polite")
    project.write("s/c.yaml", "turns: [{say: go}]")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_WORKSPACE": "."}
    with Wire(run(ASKS), run(DONE), run(says(HOSTILE)), run(fails(HOSTILE))) as wire:
        flags = ("--url", wire.url, "--junit", "out/r.xml", "--html", "out/r.html")
        return project, project.reported("run", "s", *flags, env=env)


def test_json_has_what_the_contract_promises(suite):
    report = suite[1].report
    first = report["scenarios"][0]
    assert (report["version"], first["file"], first["status"]) == (1, "s/a.yaml", "passed")
    assert (
        first["turns"][0]["approvals"][0].items()
        >= {
            "tool": "delete_file",
            "call_id": "call-1",
            "args": {"path": "report.txt"},
            "edited_args": None,
            "reason": "never",
            "status": "rejected",
            "by": "s/a.yaml:1",
        }.items()
    )
    assert first["messages"][2]["toolCallId"] == "call-1"
    assert report["scenarios"][1]["turns"][0]["text"] == HOSTILE


def test_junit_is_valid_and_keeps_failures_apart_from_errors(suite):
    root = ElementTree.parse(suite[0].folder / "out/r.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in root.iter("testcase")] == [
        [],
        ["failure"],
        ["error"],
    ]


def test_the_page_stands_alone_and_shows_the_agents_text_as_text(suite):
    page = suite[0].read("out/r.html")
    for expected in (
        "rejected by s/a.yaml:1: never",
        "is not as expected",
        "first token after",
        "&lt;script&gt;",
    ):
        assert expected in page
    assert not re.search("<script|src=|href=|[\x00\x1b\u202e]", page)


def test_github_gets_our_annotations_and_none_of_the_agents(suite):
    project, outcome = suite
    commands = [line for line in outcome.output.split("\n") if line.strip().startswith("::")]
    assert [command.split("::")[1] for command in commands] == [
        "error file=s/b.yaml,line=4,title=b",
        "error file=s/c.yaml,line=1,title=c",
    ]
    assert not re.search(r"##\[|\x1b", outcome.output)
    assert "1 passed, 1 failed, 1 error" in project.read("summary.md")
    assert "<script>" not in project.read("summary.md")


def test_a_bad_scenario_leaves_no_earlier_green_report(project):
    assert project.run({"url": "demo", "turns": [{"say": "hi"}]}).report["exit_code"] == 0
    problem = project.run("turns: 1").report["problems"][0]
    assert problem["kind"] == "usage"
    assert "`turns` must be a list" in problem["message"]


def test_a_report_that_cannot_be_written_stops_the_run_first(project):
    project.write("a.yaml", "turns: [{say: go}]")
    with Wire(run()) as wire:
        outcome = project.signoff("run", "a.yaml", "--url", wire.url, "--json", "a.yaml/r.json")
    assert (outcome.code, "r.json: cannot be written" in outcome.err) == (2, True)
    assert wire.requests == []
