"""`--help`, the command reference that is made from it, and shell completion."""

import os
import re
import shutil

import pexpect
import pytest

from tests.support.command import BIN, environment
from tests.support.command_reference import PAGE, help_texts, reference

pytestmark = pytest.mark.xdist_group("help")


@pytest.fixture(scope="module")
def texts():
    return help_texts()


def test_the_reference_is_what_the_program_prints(texts):
    hint = "run: python -m tests.support.command_reference"
    assert PAGE.read_text(encoding="utf-8") == reference(texts), hint


@pytest.mark.parametrize("command", ["run", "audit"])
def test_options_stand_under_headings(texts, command):
    sections = dict(re.findall(r"(?m)^(\w[\w ]*):\n((?: .*\n)+)", texts[f"signoff {command}"]))
    assert list(sections)[:4] == ["Arguments", "Agent", "Approvals", "Choosing scenarios"]
    assert "--url URL" in sections["Agent"]
    assert "--junit FILE" in sections["Output"]
    assert re.search(r"--start-timeout SECONDS .* Default: 60\.", sections["Agent"])


def test_help_is_plain_text_that_fits_80_columns_and_shows_no_python_types(texts):
    assert "signoff plugins new" in texts
    for text in texts.values():
        assert text.isascii()
        assert max(map(len, text.splitlines())) <= 80
        assert not re.search(r"[<>\x1b]|\b(None|str|int|float|Path)\b|\{[A-Z]", text), text


def test_help_imports_nothing_heavy(project):
    outcome = project.signoff("run", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"(?m)\| +(\w+)$", outcome.err))
    assert "typer" in imported
    assert not imported & {"ag_ui", "httpx", "rich", "yaml"}


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        ("--json -", "{"),
        ("--junit -", "<?xml"),
        ("--html -", "<!doctype html>"),
    ],
)
def test_a_dash_sends_a_report_to_stdout_as_the_help_says(project, flags, start):
    project.write("a.yaml", {"url": "demo", "turns": [{"say": "hi"}]})
    assert project.signoff("run", "a.yaml", *flags.split()).out.startswith(start)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_tab_completes_commands_options_choices_and_files_in_bash(project):
    env = {"HOME": str(project.folder), "PATH": f"{BIN}:{os.environ['PATH']}"}
    project.write(".bashrc", "PS1='ready> '\n")
    project.write("refund.yaml", "")
    # The `exit` keeps bash as the parent process, which is how the shell is detected.
    installed = project.signoff("-c", "signoff --install-completion; exit", program="bash", env=env)
    assert "bash completion installed" in installed.out, installed.output

    with pexpect.spawn(
        "bash", cwd=project.folder, env=environment(TERM="dumb", **env), encoding="utf-8"
    ) as bash:
        bash.expect_exact("ready> ")
        bash.send("signoff ru\t--fail\t--auto rej\tref\t")
        bash.expect_exact("signoff run --fail-fast --auto reject refund.yaml")
