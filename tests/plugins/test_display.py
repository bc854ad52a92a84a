"""What a plugin can show: the state, blocks that change, real text, UI actions, slow deciders."""

import re
import threading
import time

import pytest

from signoff import StateBlock
from signoff.testing import ScriptedAgent, approval, calls, converse, pauses, render, returns, says
from tests.support import ROOT
from tests.support.command import BIN, environment
from tests.support.library import ASKS, DONE, results_in
from tests.support.terminal import CTRL_C, Terminal
from tests.support.wire import Wire, frames, run
from tests.test_docs import blocks, write_files

PAGE = "docs/renderers.md"
EXAMPLE = str(ROOT / "plugins/example/src/signoff_file_diff/__init__.py")


@pytest.fixture
def project(project):
    write_files(project, PAGE)
    return project


def snapshot(state):
    return [{"type": "STATE_SNAPSHOT", "snapshot": state}]


def patch(path, value, op="add"):
    return [{"type": "STATE_DELTA", "delta": [{"op": op, "path": path, "value": value}]}]


def state_blocks(*replies, messages=("go",), **settings):
    with ScriptedAgent(*replies) as agent:
        turn = converse(agent.url, *messages, **settings)
    return [block for block in turn.blocks if isinstance(block, StateBlock)]


def test_the_page_shows_what_its_commands_print(project):
    path = {"PATH": f"{BIN}:{environment()['PATH']}"}
    for command, shown in zip(blocks(PAGE, "sh"), blocks(PAGE, "text"), strict=True):
        assert project.signoff("-ec", command, program="sh", env=path).out.strip() == shown.strip()


def test_the_scaffold_and_the_example_pass_strict_mypy(project):
    assert project.signoff("plugins", "new", "my-gate").code == 0
    folders = [project.folder / "my-gate", ROOT / "plugins/example"]
    files = [str(each / part) for each in folders for part in ("src", "tests")]
    outcome = project.signoff(
        "--strict", *files, program=BIN / "mypy", env={"MYPYPATH": str(ROOT / "cli")}
    )
    assert outcome.code == 0, outcome.output


# The state


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_each_block_keeps_the_state_of_its_time(order):
    fails = patch("/missing/x", 0, "replace")
    found = state_blocks(
        snapshot({"n": [1]}) + patch("/n/-", 2) + fails + says("a") + patch("/n/-", 3)
    )
    for n in order:
        assert found[n].state == {"n": [1, 2, 3][: n + 1]}
        found[n].state["n"].clear()  # and no other block is the worse for it


def test_the_state_includes_what_the_scenario_and_earlier_turns_put_there():
    [block] = state_blocks(patch("/b", 2), patch("/c", 3), messages="12", state={"a": 1})
    assert block.state == {"a": 1, "b": 2, "c": 3}


def test_a_renderer_gets_the_state_cleaned_and_masked(project):
    project.write("raw.py", """
        import signoff
        def signoff_renderers():
            return [signoff.Renderer(signoff.StateBlock, lambda b: " ".join(b.state.values()))]
    """)  # fmt: skip
    project.write("signoff.yaml", {"redact": ["pin"], "state": {"pin": "open sesame"}})
    with ScriptedAgent(patch("/note", "a\tb")) as agent:
        shown = project.signoff("chat", agent.url, "-m", "go", "--plugin", "raw.py").out
    assert "a\\tb" in shown
    assert "sesame" not in shown


def test_a_large_state_is_not_copied_for_each_block():
    events = [each for n in range(500) for each in patch("/n", n) + says("x", f"m{n}")]

    def seconds(rows):
        with Wire(run(*snapshot({"rows": [{"id": n} for n in range(rows)]}), *events)) as wire:
            started = time.process_time()
            for block in converse(wire.url, "go").blocks[-100:]:
                render(block)
            return time.process_time() - started

    assert seconds(1) * 3 + 1 > seconds(50_000)


# Blocks that change

PLAN = snapshot({"steps": [{"title": title, "done": False} for title in ("Build", "Ship")]})
BUILT, SHIPPED = patch("/steps/0/done", True), patch("/steps/1/done", True)
CHECKLIST = "-m", "go", "--plugin", "checklist.py"


def in_steps(*steps):
    """An agent that sends each further list of events when the semaphore is released."""
    go_on = threading.Semaphore(0)
    first, _, last = run().partition(b"\n\n")

    def body():
        yield first + b"\n\n" + frames(steps[0])
        for step in steps[1:]:
            go_on.acquire(timeout=30)
            yield frames(step)
        yield last

    return Wire(lambda request: request.reply(body())), go_on


def test_a_checklist_is_ticked_in_place_while_text_follows(project):
    wire, go_on = in_steps(PLAN + says("One."), BUILT + says("Two."), SHIPPED)
    with wire, Terminal(project.folder, "chat", wire.url, *CHECKLIST) as terminal:
        terminal.wait_for("☐ Build\n☐ Ship\n\nOne.")
        go_on.release()
        terminal.wait_for("☑ Build\n☐ Ship\n\nOne.\n\nTwo.")
        go_on.release()
        assert terminal.exit_code() == 0
    assert terminal.text.endswith("☑ Build\n☑ Ship\n\nOne.\n\nTwo.")
    assert terminal.text.count("Build") == 1


def test_it_stays_in_view_when_the_text_outgrows_the_terminal(project):
    long = says("\n\n".join(f"Line {n}." for n in range(40)))
    wire, go_on = in_steps(PLAN + long, BUILT, SHIPPED)
    with wire, Terminal(project.folder, "chat", wire.url, *CHECKLIST, rows=20) as terminal:
        terminal.wait_for("Line 39.\n\n☐ Build")
        go_on.release()
        terminal.wait_for("Line 39.\n\n☑ Build\n☐ Ship")
        go_on.release()
        assert terminal.exit_code() == 0
    assert terminal.text.endswith("Line 39.\n\n☑ Build\n☑ Ship")
    assert "Line 0." in terminal.raw


def test_a_pipe_gets_it_once_however_slowly_it_changes(project):
    wire, go_on = in_steps(PLAN + says("One."), BUILT + says("Two."), SHIPPED)

    def dawdle():
        while not wire.closing.wait(0.3):
            go_on.release() if wire.requests else None

    threading.Thread(target=dawdle, daemon=True).start()
    with wire:
        shown = project.signoff("chat", wire.url, *CHECKLIST).out
    assert shown.strip() == "☑ Build\n☑ Ship\n\nOne.\n\nTwo."


def test_a_pipe_is_not_held_up_for_long(project):
    wire, go_on = in_steps(PLAN + says("One."), BUILT)
    with wire, project.started("chat", wire.url, *CHECKLIST) as process:
        assert process.stdout.readline() == "One.\n"
        go_on.release()
        assert process.stdout.read().strip() == "☑ Build\n☐ Ship"


def test_an_approval_without_a_card_brings_no_copy(project):
    with (
        ScriptedAgent(PLAN + ASKS, BUILT + DONE) as agent,
        Terminal(project.folder, "chat", agent.url, *CHECKLIST, "--auto", "approve") as terminal,
    ):
        assert terminal.exit_code() == 0
    assert re.findall(". Build", terminal.text) == ["☑ Build"]


def test_whoever_is_asked_sees_the_checklist_above_the_card(project):
    with (
        ScriptedAgent(PLAN + ASKS, BUILT + says("a") + SHIPPED + DONE) as agent,
        Terminal(project.folder, "chat", agent.url, *CHECKLIST) as terminal,
    ):
        terminal.wait_for("☐ Ship\n\n╭─ Approval needed")
        terminal.answer("y")
        assert terminal.exit_code() == 0
    assert re.findall(". Ship", terminal.text) == ["☐ Ship", "☑ Ship"]


# The real text

SECRET = "s3cret" * 30


def diff(project, before, after, *flags, **settings):
    project.write("file.txt", before.encode())
    project.write("signoff.yaml", settings)
    proposal = calls("write_file", {"path": "file.txt", "content": after})
    with ScriptedAgent(proposal + returns("ok")) as agent:
        args = "chat", agent.url, "-m", "go", "--plugin", EXAMPLE
        return project.signoff(*args, *flags).out


def test_a_diff_has_the_real_changes_and_no_others(project):
    same = "\tx = [a,\n"
    shown = diff(project, same + "\tb]\n\\t\n", same + "\tb\x1b[2J\n\t\n")
    assert " \\tx = [a,\n-\\tb]\n-\\t\n+\\tb\\u001b[2J\n+\\t\n" in shown


def test_a_secret_in_the_real_text_is_masked_also_where_it_wraps(project):
    shown = diff(project, "a\n", f"a\nkey {SECRET}\n", "--header", f"X-Api-Key: {SECRET}")
    assert " a\n+key " in shown
    assert "s3cret" not in shown


def test_so_is_a_secret_of_several_lines(project):
    shown = diff(project, "a\n", "first half\n\tsecond half\n", redact=["content"])
    assert "-a\n" in shown
    assert "half" not in shown


def test_a_renderer_that_asks_compares_the_real_name(project):
    with (
        ScriptedAgent(calls("delete_file", {"path": "[a].txt"}) + ASKS[-1:], DONE) as agent,
        Terminal(
            project.folder, "chat", agent.url, "-m", "go", "--plugin", "careful.py"
        ) as terminal,
    ):
        terminal.wait_for("Type the file's name")
        terminal.type("[a].txt\r")
        terminal.wait_for("✓ approved by you")


# UI actions

PAINT = calls("change_background", {"background": "teal"})


@pytest.mark.parametrize("pause", [[], pauses(approval())], ids=["alone", "behind an interrupt"])
def test_a_typed_block_draws_a_ui_action_which_still_waits_and_runs(project, pause):
    with (
        ScriptedAgent(PAINT + pause, says("OK"), []) as agent,
        Terminal(
            project.folder, "chat", agent.url, "-m", "go", "--plugin", "swatch.py"
        ) as terminal,
    ):
        terminal.wait_for("│ Background → teal.")
        assert len(agent.requests) == 1
        terminal.answer("y")
        assert terminal.exit_code() == 0
    assert "✓ approved by you\nBackground → teal. Painted." in terminal.text
    assert results_in(agent.requests[-1]) == {"call-1": "Painted."}


def test_after_an_edit_it_is_the_call_that_ran_that_is_shown(project):
    plugins = [str(project.folder / "swatch.py")]
    rule = {"do": "approve", "edit": {"background": "red"}}
    with ScriptedAgent(PAINT, says("OK")) as agent:
        turn = converse(agent.url, "go", plugins=plugins, policy=[rule])
    shown = render(turn.blocks[0], plugins=plugins)
    assert ("red" in shown, "teal" in shown) == (True, False)


# Slow deciders

SLOW = """
    import asyncio, pathlib, signoff
    async def chat_ops(block):
        while not pathlib.Path("answer").exists():
            await asyncio.sleep(0.02)
        return signoff.Decision("approved") if pathlib.Path("answer").read_text() else None
    def signoff_deciders():
        return [chat_ops]
"""
WAITS = "Waiting for slow:chat_ops to decide delete_file"


def slow_chat(project, agent):
    project.write("slow.py", SLOW)
    return Terminal(project.folder, "chat", agent.url, "-m", "go", "--plugin", "slow.py")


def test_each_wait_has_a_line_which_is_gone_before_the_card(project):
    both = ASKS[:-1] + calls("send", {}, "call-2") + pauses(approval(), approval("call-2"))
    with ScriptedAgent(both) as agent, slow_chat(project, agent) as terminal:
        terminal.wait_until(lambda: re.search(rf"{WAITS} \(0:0[1-9]\)\n.* send", terminal.text))
        project.write("answer", "")
        terminal.wait_for_question()
        assert "Waiting" not in terminal.text


def test_a_quick_decider_gets_no_line(project):
    project.write("answer", "yes")
    with ScriptedAgent(ASKS, DONE) as agent, slow_chat(project, agent) as terminal:
        assert terminal.exit_code() == 0
    assert "Waiting" not in terminal.raw


def test_ctrl_c_ends_the_wait(project):
    with ScriptedAgent(ASKS, DONE) as agent, slow_chat(project, agent) as terminal:
        terminal.wait_for(WAITS)
        terminal.type(CTRL_C)
        assert (terminal.exit_code(), len(agent.requests)) == (130, 1)
        assert "Waiting" not in terminal.text
        assert not terminal.screen.cursor.hidden


@pytest.mark.parametrize("command", ["chat", "run"])
def test_a_pipe_is_told_once_on_standard_error(project, command):
    project.write("slow.py", """
        import time, signoff
        def chat_ops(block):
            time.sleep(1.5)
            return signoff.Decision("approved")
        def signoff_deciders():
            return [chat_ops]
    """)  # fmt: skip
    with ScriptedAgent(ASKS, DONE) as agent:
        project.write("a.yaml", {"url": agent.url, "turns": [{"say": "go"}]})
        args = [agent.url, "-m", "go"] if command == "chat" else ["a.yaml", "-v"]
        outcome = project.signoff(command, *args, "--plugin", "slow.py")
    assert (outcome.code, outcome.err.count(WAITS), "Waiting" in outcome.out) == (0, 1, False)
