"""Every report says where a failure happened and all that led to it, and keeps skips apart."""

import html
import re
from xml.etree import ElementTree

import pytest

from tests.support.command import BIN, Project
from tests.support.terminal import Terminal

SECRET = "sk-live-0123456789abcdef"
FAILING = """
    url: demo
    description: Receipts <b>matter</b> to ${token}
    vars: {token: "${API_TOKEN}"}
    redact: [size]
    turns:
      - {say: first words, attach: [receipt.txt]}
      - {say: "second words, with ${token}", expect: {text: never}}
"""
CASES = """
    name: Weather in ${city}
    url: demo
    cases: [{city: Oslo}, {city: Rome}]
    turns: [{say: "weather in ${city}"}]
"""
SKIPPED = {"url": "demo", "skip": "the <i>bank</i> is down", "turns": [{"say": "hi"}]}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("explanations"))
    project.write("s/a.yaml", FAILING)
    project.write("s/receipt.txt", "twelve bytes")
    project.write("s/b.yaml", SKIPPED)
    project.write("s/c.yaml", CASES)
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md", "API_TOKEN": SECRET}
    return project, project.reported("run", "s", "--junit", "r.xml", "--html", "r.html", env=env)


@pytest.mark.parametrize("file", [None, "r.xml", "r.html", "summary.md"])
def test_each_report_explains_the_failure_and_the_skip(suite, file):
    project, outcome = suite
    text = html.unescape(project.read(file)) if file else outcome.out
    for expected in (
        f"url: demo\n{'' if file else '  '}thread: {outcome.report['scenarios'][0]['thread_id']}",
        "first words",
        "receipt.txt (12 bytes)",
        "second words",
        "Receipts <b>matter</b>",
        "the <i>bank</i> is down",
    ):
        assert expected in text
    assert SECRET not in text
    assert "twelve bytes" not in text
    assert not (file and re.search("<b>matter|<i>", project.read(file)))


def test_an_annotation_has_the_thread_and_a_skip_has_no_annotation(suite):
    [annotation] = [line for line in suite[1].out.split("\n") if line.startswith("::")]
    assert annotation.endswith(
        f"url: demo%0Athread: {suite[1].report['scenarios'][0]['thread_id']}"
    )


def test_a_skip_is_counted_as_one(suite):
    project, outcome = suite
    assert "\nSKIP b (the <i>bank</i> is down)\nPASS" in outcome.out
    assert "2 passed, 1 failed, 1 skipped in" in outcome.out
    root = ElementTree.parse(project.folder / "r.xml").getroot()
    assert [root.get(key) for key in ("failures", "errors", "skipped")] == ["1", "0", "1"]
    assert root.find(".//skipped").get("message") == SKIPPED["skip"]


def test_only_a_case_has_case_in_json(suite):
    cases = [scenario.get("case", "absent") for scenario in suite[1].report["scenarios"]]
    assert cases == ["absent", "absent", {"city": "Oslo"}, {"city": "Rome"}]


def test_pytest_explains_a_failure_too(suite):
    env = {"API_TOKEN": SECRET}
    outcome = suite[0].signoff("--signoff", "s/a.yaml", program=str(BIN / "pytest"), env=env)
    assert re.search(r"url: demo\nthread: \S+\nturn 1:\n.*first words\n.*receipt.txt", outcome.out)


def test_the_progress_bar_counts_no_skip_as_a_failure(project):
    project.write("a.yaml", SKIPPED)
    project.write("b.yaml", CASES)
    with Terminal(project.folder, "run", ".", "--repeat", 2) as terminal:
        assert terminal.exit_code() == 0
    assert "━━━━──────────────── 1 of 5" in terminal.raw
    assert "not passed" not in terminal.raw
    assert "━" not in terminal.text
