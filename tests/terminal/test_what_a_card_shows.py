"""Whatever the renderer and the terminal's size, the person sees what they would approve."""

import json
import re
import sys

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, says
from tests.support.library import ASKS, DONE, payloads
from tests.support.terminal import CTRL_U, Terminal

BODY = "".join(f'Line {n}: she said "no".\n' for n in range(1, 49)) + "-- \n\tAnn"
EMAIL = {"to": "bo@example.com", "subject": "Hello", "body": BODY}
RENDERER = """
from rich.panel import Panel
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text
import signoff

def table(text):
    grid = Table(Column(no_wrap=True))
    grid.add_row(text)
    return grid

def draw(block):
    text = block.call.args["command"]
    return {drawing}

def signoff_renderers():
    return [signoff.Renderer(signoff.CallBlock, draw)]
"""
OWN_CARD = """
import signoff

async def ask(block, prompt):
    key = await prompt.choose({"g": "go ahead", "s": "stop"})
    return signoff.Decision("approved" if key == "g" else "rejected")

def signoff_renderers():
    return [signoff.Renderer(signoff.Approval, ask=ask)]
"""


def card(project, agent, *flags, rows=30, columns=80, **options):
    args = ("chat", agent.url, "-m", "go", *flags)
    return Terminal(project.folder, *args, rows=rows, columns=columns, **options)


def asking_for(args, tool="send_email", **interrupt):
    return ScriptedAgent(calls(tool, args) + pauses(approval(**interrupt)), DONE)


def unwrapped(text):
    return re.sub(r"[\s│▏]", "", text)


@pytest.mark.parametrize(
    ("args", "quote", "columns"),
    [(EMAIL, json.dumps, 80), (EMAIL, repr, 30), ({"to": EMAIL["to"], "mail": [EMAIL]}, repr, 80)],
)
def test_a_long_text_is_shown_once_and_the_recipient_stays_on_screen(project, args, quote, columns):
    agent = asking_for(args, message=f"Send {quote(args)}?")
    with agent, card(project, agent, columns=columns) as terminal:
        terminal.wait_for_question()
        assert '●send_emailto:"bo@example.com"' in unwrapped(terminal.text)
        assert terminal.raw.count("Line 7:") == 1
        assert "▏Line 7: she said" in terminal.raw
        terminal.answer("n")
        terminal.wait_for("Reason")
        assert '●send_emailto:"bo@example.com"' in unwrapped(terminal.text)


def test_text_is_edited_as_text_and_the_prompt_shows_the_edit(project):
    project.write("editor.py", """
        import pathlib, sys
        file = pathlib.Path(sys.argv[1])
        pathlib.Path("seen").write_text(file.read_text())
        text = file.read_text().replace("Line 2:", "Two:").replace('"Hello"', "no")
        file.write_text(text.replace("bo@", "cy@"))
    """)  # fmt: skip
    args = EMAIL | {"zip": "010", "more": [{"note": " a\nb\n\n", "n": 1.5}]}
    env = {"EDITOR": f"{sys.executable} editor.py"}
    with asking_for(args) as agent, card(project, agent, env=env) as terminal:
        terminal.answer("e")
        terminal.wait_for("approve as edited")
        assert '● send_email  to: "cy@example.com"' in terminal.text
        assert "+    ▏Two: she said" in terminal.text
        terminal.answer("y")
        assert terminal.exit_code() == 0
    assert '\n  Line 1: she said "no".\n  Line 2' in project.read("seen")
    edits = {"to": "cy@example.com", "subject": "no", "body": BODY.replace("Line 2:", "Two:")}
    assert payloads(agent.requests) == [{"approved": True, "editedArgs": args | edits}]


def test_an_inline_edit_of_text_can_be_put_right(project):
    with asking_for({"body": "one\ntwo"}) as agent, card(project, agent) as terminal:
        terminal.answer("e")
        terminal.wait_for("body: |-\n  one\n  two")
        terminal.type(f"{CTRL_U}: : [\r")
        terminal.wait_for("That edit is not YAML")
        terminal.answer("edit")
        terminal.wait_for("Edit, then press Enter")
        terminal.type(f"{CTRL_U}  three\r")
        terminal.answer("y")
        assert terminal.exit_code() == 0
    assert payloads(agent.requests)[0]["editedArgs"] == {"body": "one\nthree"}


def test_v_gives_the_pager_the_raw_arguments_and_decides_nothing(project):
    agent = asking_for(EMAIL | {"subject": "a\u202eb"})
    with agent, card(project, agent, env={"PAGER": "cat >paged"}) as terminal:
        terminal.answer("v")
        terminal.wait_for_question()
        assert len(agent.requests) == 1
    assert json.loads(project.read("paged"))["body"] == BODY
    assert r"a\u202eb" in project.read("paged")


@pytest.mark.parametrize(
    ("drawing", "needs_help"),
    [
        ("Syntax(text, 'sh')", False),
        ("Panel(Syntax(text, 'sh', line_numbers=True))", False),
        ("Text(text, no_wrap=True, overflow='ellipsis')", False),
        ("table(text)", False),
        ("Panel('', title=text)", True),
        ("text[:20]", True),
    ],
)
def test_no_renderer_can_crop_an_argument(project, drawing, needs_help):
    project.write("p.py", RENDERER.format(drawing=drawing))
    command = "echo " + "x" * 300 + " && rm -rf data"
    agent = asking_for({"command": command, "sudo": True}, "shell")
    with agent, card(project, agent, "--plugin", "p.py") as terminal:
        terminal.wait_for_question()
        assert unwrapped(command) in unwrapped(terminal.text)
        assert ("Not shown in full above" in terminal.text) == needs_help
        assert "● shell  command: (320 characters)  sudo: true" in terminal.text


def test_a_long_name_leaves_room_for_its_value(project):
    agent = asking_for({"destination_account_id": "DE-1234"}, "pay")
    with agent, card(project, agent, columns=30) as terminal:
        terminal.wait_for_question()
        assert '│     "DE-1234"' in terminal.text
        assert terminal.text.count("DE-1234") == 1


@pytest.mark.parametrize("plugins", [(), ("--plugin", "own.py")])
def test_the_reason_for_a_doubt_is_shown_whichever_renderer_asks(project, plugins):
    project.write("own.py", OWN_CARD)
    project.write("rules.yaml", "policy: [{args: {command: {glob: 'git log*'}}, do: approve}]")
    agent = asking_for({"command": "git log && rm -rf x"}, "shell")
    with agent, card(project, agent, "--policy", "rules.yaml", *plugins) as terminal:
        terminal.wait_for_question()
        assert "A rule could not decide this. rules.yaml:1" in terminal.text
        assert 'command: "git log && rm -rf x"' in terminal.text
        assert "a always" not in terminal.text
        terminal.answer("go" if plugins else "y")
        assert terminal.exit_code() == 0
    assert payloads(agent.requests) == [{"approved": True}]


def test_an_ask_in_the_policy_file_gets_a_card_despite_auto(project):
    project.write("rules.yaml", "policy: [{tool: delete_file, do: ask}]")
    flags = ("--policy", "rules.yaml", "--auto", "approve")
    with ScriptedAgent(ASKS, DONE) as agent, card(project, agent, *flags) as terminal:
        terminal.wait_for_question()
        assert len(agent.requests) == 1
        terminal.answer("y")
        terminal.wait_for("approved by you")


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("n\r", "✗ rejected by you\nPainted teal\n  → The user rejected this call."),
        ("y", "✓ approved by you\nPainted teal\n  → "),
    ],
)
def test_a_ui_action_that_did_not_work_does_not_look_applied(project, answer, shown):
    project.write("paint.py", """
        import signoff
        @signoff.ui_action(confirm=True)
        def paint(colour: str):
            raise ValueError("out of paint")
        def signoff_actions():
            return [paint]
        def draw(block):
            return f"Painted {block.call.args['colour']}"
        def signoff_renderers():
            return [signoff.Renderer(signoff.UIActionBlock, draw)]
    """)  # fmt: skip
    agent = ScriptedAgent(calls("paint", {"colour": "teal"}), says("OK"))
    with agent, card(project, agent, "--plugin", "paint.py") as terminal:
        terminal.answer(answer)
        terminal.wait_for("OK")
        assert shown in terminal.text
