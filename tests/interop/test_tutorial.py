"""docs/tutorial.md, followed from top to bottom in an empty folder.

Three things differ from the page: uv makes the environment, the clone is this one, and the port is
a free one.
"""

import shlex
import subprocess
from contextlib import contextmanager

import pytest
import yaml

from tests.support import ROOT
from tests.support.command import BIN, free_port
from tests.support.docs import examples, is_quoted_from, run_examples
from tests.support.terminal import Terminal

pytestmark = pytest.mark.interop


def test_the_tutorial_works_as_written(project):
    port = free_port()
    steps = [(language, adapt(code, port)) for language, code in examples("docs/tutorial.md")]
    requirements, install, agent, serve, chat, card, reply, first_run, *rest = steps

    follow(project, requirements, install, agent)
    with second_terminal(project, serve[1]):
        screen = approve_a_refund(project, chat[1])
        assert is_quoted_from(card[1], screen), screen
        assert is_quoted_from(reply[1], screen), screen
        follow(project, first_run)
    follow(project, *rest)

    workflow = yaml.safe_load(project.read(".github/workflows/approvals.yaml"))
    commands = [step.get("run", "") for step in workflow["jobs"]["approvals"]["steps"]]
    run, audit = (("sh", f"{each}\n") for each in commands if each.startswith("signoff"))
    follow(project, run, audit)


def adapt(code, port):
    uv = shlex.quote(str(BIN / "uv"))
    return (
        code.replace("8000", str(port))
        .replace("python3 -m venv", f"{uv} venv --python {shlex.quote(str(BIN / 'python'))}")
        .replace("\npip install", f"\n{uv} pip install")
        .replace("~/signoff", shlex.quote(str(ROOT)))
    )


def follow(project, *steps):
    for language, code in steps:
        if language == "diff":
            edit(project, code)
            continue
        outcome, commands = run_examples(project, [(language, code)], project.folder / ".venv/bin")
        assert outcome.code == 0, outcome.output
        for command in commands:
            assert command.is_true_to_life, f"$ {command.text}\n{command.printed}"


def edit(project, diff):
    """Apply a diff that has `--- FILE` as its first line, and no line numbers."""
    header, *lines = diff.splitlines()
    name = header.removeprefix("--- ")
    old = "\n".join(line[1:] for line in lines if not line.startswith("+"))
    new = "\n".join(line[1:] for line in lines if not line.startswith("-"))
    assert project.read(name).count(old) == 1, diff
    project.write(name, project.read(name).replace(old, new))


@contextmanager
def second_terminal(project, command):
    options = {"cwd": project.folder, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(shlex.split(command), **options) as server:
        try:
            assert any("Uvicorn running" in line for line in server.stderr)
            yield
        finally:
            server.kill()


def approve_a_refund(project, command):
    """Have the page's chat, and give what the screen shows."""
    with Terminal(project.folder, *shlex.split(command)[1:], columns=80) as terminal:
        terminal.say("refund order 1042")
        terminal.answer("y")
        terminal.say("/quit")
        assert terminal.exit_code() == 0
        return terminal.text
