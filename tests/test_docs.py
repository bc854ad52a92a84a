"""The manual's examples are run as they are written."""

import ast
import os
import re
import socket

import httpx
import pytest
import yaml

import signoff
import signoff.testing
from signoff.agents.demo import demo_app
from signoff.agents.server import serving
from signoff.plugins.hooks import NAMES as HOOKS
from signoff.testing import ScriptedAgent, approval, calls, fails, pauses, returns, says
from tests.interop import tables
from tests.support import ROOT
from tests.support.command import BIN, free_port
from tests.support.diagram import state_diagram
from tests.support.docs import (
    anchors,
    blocks,
    examples,
    is_quoted_from,
    links,
    run_examples,
    run_page,
    write_files,
)
from tests.support.terminal import Terminal
from tests.support.wire import Wire, frames

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ALWAYS_RUN = {
    *("configuration", "dialects", "parking", "plugins", "python", "renderers", "rules"),
    *("scenarios", "suites"),
}
WITH_OUTPUT = {page.stem for page in (ROOT / "docs").glob("*.md") if blocks(page, "console")}
# The tutorial installs Pydantic AI, so tests/interop/test_tutorial.py runs it.
RUNNABLE = sorted((ALWAYS_RUN | WITH_OUTPUT) - {"tutorial"})
TYPED = ["dialects", "parking", "plugins", "python", "renderers"]


@pytest.mark.parametrize("page", RUNNABLE)
def test_every_command_on_the_page_works_and_prints_what_is_shown(project, page):
    outcome, commands = run_page(project, f"docs/{page}.md")
    assert outcome.code == 0, outcome.output
    assert outcome.output
    for command in commands:
        assert command.is_true_to_life, f"$ {command.text}\n{command.printed}"


def test_the_python_examples_pass_strict_mypy(project):
    for page in TYPED:
        write_files(project, f"docs/{page}.md")
    outcome = project.signoff("--strict", ".", program=BIN / "mypy")
    assert outcome.code == 0, outcome.output


def test_every_public_name_and_hook_is_in_the_reference():
    in_code = " ".join(re.findall(r"`[^`]+`", (ROOT / "docs/api.md").read_text()))
    names = {*signoff.__all__, *signoff.testing.__all__, *HOOKS}
    assert names - set(re.findall(r"\w+", in_code)) == set()


def test_every_member_of_a_dialect_is_described():
    rows = re.findall(r"(?m)^\| `(\w+)", (ROOT / "docs/dialects.md").read_text())
    assert {name for name in dir(signoff.Dialect) if name[0] != "_"} - set(rows) == set()


def test_the_readme_shows_real_output(project):
    # Its `sh` examples install signoff and run these tests.
    chosen = [(language, code) for language, code in examples("README.md") if language != "sh"]
    _, [command] = run_examples(project, chosen)
    assert command.is_true_to_life, command.printed


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in links("README.md")}
    assert set(PAGES) - listed == {ROOT / "README.md"}


def test_the_scenarios_on_the_other_pages(project):
    write_files(project, "docs/frameworks.md")
    assert project.signoff("check", "graph.yaml").code == 0


@pytest.mark.parametrize(
    ("typed", "reply"), [("a.txt", "I deleted a.txt."), ("y", "I kept a.txt.")]
)
def test_the_renderer_that_asks(project, typed, reply):
    write_files(project, "docs/renderers.md")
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
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def rule_ids_in_messages(source):
    """The ids in a module's strings. Comments and docstrings never reach a user."""
    nodes = list(ast.walk(ast.parse(source.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    found = re.findall(r"(?m)(?:^|\[)([A-Z]{2,}-\d+)(?:$|\])", "\n".join(map(str, strings)))
    return {each for each in found if not each.startswith(("UTF-", "SHA-"))}


def test_the_protocol_page_explains_exactly_the_rules_that_messages_cite():
    sources = [*ROOT.glob("cli/signoff/**/*.py"), *ROOT.glob("plugins/signoff_plugins/**/*.py")]
    cited = set().union(*map(rule_ids_in_messages, sources))
    explained = re.findall(r"(?m)^\| `([A-Z]+-\d+)`", (ROOT / "docs/protocol.md").read_text())
    assert sorted(explained) == sorted(cited)


def test_the_protocol_pages_example_is_real(project):
    stray_text = {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m1", "delta": "Hi"}
    with ScriptedAgent([stray_text]) as agent:
        output = ask_to_delete(project, agent.url)
    [shown] = blocks("docs/protocol.md", "text")
    assert is_quoted_from(shown, output), output


def ask_to_delete(project, url, extra="", command="run"):
    """What signoff prints for a scenario of one turn, with `extra` as its fourth line."""
    project.write("delete.yaml", f"url: {url}\nturns:\n  - say: delete report.txt\n{extra}")
    return project.signoff(command, "delete.yaml").output


def scenario_mistakes(project):
    for extra in (
        "headers: {Authorization: 'Bearer ${AGENT_TOKEN}'}",
        "    policy: [{tool: delete_file, args: {path: reports.txt}, do: approve}]",
        "    expects: {text: deleted}",
    ):
        yield ask_to_delete(project, "demo", extra)
    for extra in ("", "effects: demo/effects"):
        yield ask_to_delete(project, "demo", extra, command="audit")


def network_failures(project):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        yield ask_to_delete(project, f"http://127.0.0.1:{not_listening.getsockname()[1]}")
    cut_short = frames([{"type": "RUN_STARTED", "threadId": "t", "runId": "r"}, *says("Hi")])
    for reply in (
        lambda request: request.reply([], status=404),
        lambda request: request.reply([], status=401),
        lambda request: request.reply([b"<html>"], headers={"Content-Type": "text/html"}),
        lambda request: request.reply(cut_short),
    ):
        with Wire(reply) as server:
            yield ask_to_delete(project, f"{server.url.rstrip('/')}/chat")


def agent_failures(project):
    call = calls("delete_file", {"path": "report.txt"})
    bare_interrupt = {"id": "1", "reason": "langgraph:interrupt", "message": "Delete report.txt?"}
    no_edits = {"type": "object", "properties": {"approved": {"type": "boolean"}}}
    for reply, rule in (
        (says("Are you sure?"), "{tool: delete_file, do: approve}"),
        (call + returns("Deleted"), "{tool: delete_file, do: approve}"),
        (call, ""),
        (pauses(bare_interrupt), "{do: reject}"),
        (call + pauses(approval(responseSchema=no_edits)), "{do: approve, edit: {path: b.txt}}"),
        (fails("model overloaded"), ""),
    ):
        with ScriptedAgent(reply) as agent:
            yield ask_to_delete(project, agent.url, f"    policy: [{rule}]")


def test_the_troubleshooting_page_quotes_real_messages(project, monkeypatch):
    monkeypatch.delenv("AGENT_TOKEN", raising=False)
    outputs = [*scenario_mistakes(project), *network_failures(project), *agent_failures(project)]
    for shown in blocks("docs/troubleshooting.md", "text"):
        assert any(is_quoted_from(shown, output) for output in outputs), "\n".join(outputs)
