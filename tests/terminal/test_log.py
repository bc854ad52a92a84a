"""The result lines and the progress line of `run`, on a terminal and in a pipe."""

import re
import sys

import pytest

from tests.support.terminal import Terminal

NAME = "[red]a[/red] :smile: \x1b[2J " + "long " * 20 + "name"
ESCAPED = NAME.replace("\x1b", "\\u001b")

TABLE = r"""
from rich.table import Table
from signoff.commands.log import Log

table = Table("tool", "verdict", box=None, pad_edge=False)
table.add_row("::error::[red]x", "\x1b[2J")
Log().print(table)
"""


@pytest.fixture
def suite(project):
    project.write("a.yaml", {"name": NAME, "url": "demo", "turns": [{"say": "hi"}]})
    return project


def test_a_terminal_gets_colours_and_whole_lines_and_keeps_no_progress_line(suite):
    with Terminal(suite.folder, "run", "a.yaml", columns=12) as terminal:
        assert terminal.exit_code() == 0
    assert f"\x1b[32mPASS \x1b[0m {ESCAPED}" in terminal.raw
    assert "─" in terminal.raw
    assert terminal.text.startswith("PASS")
    assert not re.search("[━─]", terminal.text)
    assert not terminal.screen.cursor.hidden


def test_no_color_is_obeyed(suite):
    with Terminal(suite.folder, "run", "a.yaml", env={"NO_COLOR": "1"}) as terminal:
        assert terminal.exit_code() == 0
    assert "PASS" in terminal.raw
    assert not re.search(r"\x1b\[3\dm", terminal.raw)


def test_a_pipe_gets_plain_lines_even_if_colour_is_forced(suite):
    outcome = suite.signoff("run", "a.yaml", env={"FORCE_COLOR": "1"})
    assert outcome.out.startswith(f"PASS  {ESCAPED} (")
    assert "\x1b" not in outcome.out


def test_a_table_in_a_pipe_is_harmless_and_has_no_trailing_spaces(project):
    heading, row = project.signoff("-c", TABLE, program=sys.executable).out.splitlines()
    assert re.fullmatch("tool +verdict", heading)
    assert re.fullmatch(r":\\:error::\[red\]x +\\u001b\[2J", row)
