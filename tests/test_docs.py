"""The manual's examples are run as they are written."""

import os
import re

import httpx
import pytest
import yaml

from signoff.agents.demo import demo_app
from signoff.agents.server import serving
from tests.interop import tables
from tests.support import ROOT
from tests.support.command import BIN, free_port
from tests.support.diagram import state_diagram
from tests.support.terminal import Terminal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def write_files(project, page):
    """Each example that starts with a file's name in a comment."""
    for code in blocks(page, "(?:python|yaml)"):
        if name := re.match(r"# (\w+\.(py|yaml))\n", code):
            project.write(name[1], code)


@pytest.mark.parametrize(
    "page",
    [
        "docs/plugins.md",
        "docs/python.md",
        "docs/scenarios.md",
        "docs/rules.md",
        "docs/suites.md",
        "docs/parking.md",
        "docs/configuration.md",
    ],
)
def test_every_command_on_the_page_works(project, page):
    write_files(project, page)
    script = "".join(blocks(page, "sh"))
    outcome = project.signoff(
        "-ec", script, program="sh", env={"PATH": f"{BIN}:{os.environ['PATH']}"}
    )
    assert outcome.code == 0, outcome.output
    assert outcome.out


def test_the_scenarios_on_the_other_pages(project):
    write_files(project, "README.md")
    write_files(project, "docs/frameworks.md")
    assert project.signoff("run", "delete.yaml").code == 0
    assert project.signoff("check", "graph.yaml").code == 0


@pytest.mark.parametrize(
    ("typed", "reply"), [("a.txt", "I deleted a.txt."), ("y", "I kept a.txt.")]
)
def test_the_renderer_that_asks(project, typed, reply):
    write_files(project, "docs/plugins.md")
    with Terminal(
        project.folder, "chat", "demo", "--plugin", "careful.py", "-m", "delete a.txt"
    ) as terminal:
        terminal.wait_for("Type the file's name")
        terminal.type(f"{typed}\r")
        terminal.wait_for(reply)


def test_the_cron_and_two_job_recipes(project):
    [workflow] = map(yaml.safe_load, blocks("docs/parking.md", "yaml"))
    ask, answer = workflow["jobs"]["ask"]["steps"][1], workflow["jobs"]["answer"]["steps"][-1]
    cron = blocks("docs/parking.md", "crontab")[0].split(" ", 5)[5].replace("\\%", "%")
    with serving(demo_app()) as url:

        def job(script, attempt=1):
            env = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(project.folder)}
            env |= {"AGENT_URL": url, "GITHUB_STEP_SUMMARY": "summary"}
            env["GITHUB_RUN_ATTEMPT"] = str(attempt)
            return project.signoff("-ec", script, program="sh", env=env).code

        assert (job(cron), job(ask["run"])) == (4, 0)
        assert "old.log" in project.read("summary")
        artifact = project.read("deploy.json")
        assert job(answer["run"]) == 0
        project.write("deploy.json", artifact)
        assert job(answer["run"], attempt=2) == 1
        assert len(httpx.get(f"{url}/effects", trust_env=False).json()) == 1


def test_the_ci_examples_commands_work(project):
    github, gitlab = map(yaml.safe_load, blocks("docs/ci.md", "yaml"))
    commands = [github["jobs"]["approvals"]["steps"][-1]["run"], gitlab["approvals"]["script"][-1]]
    project.write("app.py", "from signoff.agents.demo import demo_app\napp = demo_app()")
    project.write("scenarios/a.yaml", {"turns": [{"say": "hi"}]})
    port = str(free_port())
    env = {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "UVICORN_PORT": port,
        "CI_NODE_INDEX": "1",
        "CI_NODE_TOTAL": "1",
    }
    for command in commands:
        assert (
            "1 passed"
            in project.signoff("-c", command.replace("8000", port), program="sh", env=env).out
        )


def test_the_tables_are_what_the_interop_tests_assert():
    assert tables.support() in (ROOT / "docs/frameworks.md").read_text()
    assert tables.audit() in (ROOT / "docs/audit.md").read_text()


def test_the_state_diagram_is_the_transition_table():
    assert blocks("docs/architecture.md", "mermaid") == [state_diagram()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
