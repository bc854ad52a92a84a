"""What is shown is whole, is shown once, and cannot lie."""

import re

import pytest

from signoff.testing import ScriptedAgent, approval, calls, converse, pauses, render, returns, says
from tests.support.library import ASKS, DONE, REJECT
from tests.support.terminal import Terminal
from tests.support.wire import Wire, frames, run

TRICKS = "a\x1b[2Jb\rc\u202ed\u200be\x9b[red]f[/red]"
AS_SHOWN = r"a\u001b[2Jb\rc\u202ed\u200be\u009b[red]f[/red]"
CARELESS = """
from rich.panel import Panel
from rich.text import Text
import signoff

def draw(block):
    return Panel(Text.from_markup(f"[bold]{block.call.args['x']}[/bold] \\x1b[31m"))

def signoff_renderers():
    return [signoff.Renderer(signoff.CallBlock, draw)]
"""


def drawn(*events, width=200, **settings):
    with ScriptedAgent(events, []) as agent:
        turn = converse(agent.url, "go", policy=[REJECT], **settings)
    return "".join(render(block, width=width, **settings) for block in turn.blocks)


@pytest.mark.parametrize(
    "events",
    [
        says(TRICKS),
        says(TRICKS, reasoning=True),
        calls("t", {"x": TRICKS}) + pauses(approval()),
        calls("t", {TRICKS: 1}) + returns("ok"),
        calls(TRICKS, {}) + returns("ok"),
        calls("t", {}) + returns(TRICKS),
        [{"type": "CUSTOM", "name": TRICKS, "value": 1}],
    ],
)
def test_the_agents_tricks_are_visible_text(events):
    assert AS_SHOWN in drawn(events)


def test_so_they_are_in_a_careless_third_party_renderer(project):
    plugins = [str(project.write("careless.py", CARELESS))]
    assert AS_SHOWN + r" \u001b[31m" in drawn(
        calls("t", {"x": TRICKS}), returns("ok"), plugins=plugins
    )


def test_markdown_hides_nothing():
    shown = drawn(
        says("<!-- one --> [Safe](http://two.example) &#x202e; ![three](four)\n\n[Five]: six")
    )
    assert all(word in shown for word in ("one", "two.example", r"\u202e", "three", "four", "six"))


def test_emoji_and_other_scripts_are_left_alone():
    assert drawn(says("👩‍💻 ❤️ می‌خواهم 日本語")).strip() == "👩‍💻 ❤️ می‌خواهم 日本語"


def test_arguments_are_never_cut_off_or_merged():
    args = {
        "long": "x" * 500 + "END",
        "rows": list(range(100)),
        "k\u200b": "one",
        r"k\u200b": "two",
    }
    shown = re.sub(r"\s", "", drawn(calls("t", args), pauses(approval()), width=60))
    assert all(part in shown for part in ("x" * 500 + "END", "98,99]", "one", "two"))


def test_no_value_or_name_can_pass_for_a_further_argument():
    args = {"path": 'a"' + " " * 45 + 'dry: "true', "x\ndry": 1, "tab": "\t", "not_tab": "\\t"}
    shown = drawn(calls("t", args), returns("ok"), width=60)
    assert re.findall(r"(?m)^  (\S+):", shown) == ["path", r'"x\ndry"', "tab", "not_tab"]
    assert r'tab: "\t"' in shown
    assert r'not_tab: "\\t"' in shown


def test_a_long_reply_is_drawn_as_it_comes_and_not_again(project):
    start, *_, end = says("", "m")
    words = [f"w{n}" + ("\n\n" if n % 5000 == 4999 else " ") for n in range(50_000)]
    deltas = [{"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": word} for word in words]
    first, _, last = run().partition(b"\n\n")

    def body():
        yield first + b"\n\n" + frames([start])
        for n in range(0, len(deltas), 2500):
            yield frames(deltas[n : n + 2500])
            wire.closing.wait(0.1)
        yield frames([end]) + last

    with (
        Wire(lambda r: r.reply(body())) as wire,
        Terminal(project.folder, "chat", wire.url, "-m", "go", rows=40) as terminal,
    ):
        assert terminal.exit_code() == 0
    assert terminal.text.endswith("w49999")
    assert set(re.findall(r"w\d+", terminal.raw)) == {word.strip() for word in words}
    assert len(terminal.raw) < 3 * len("".join(words))


def test_a_block_that_a_handler_updates_is_printed_once_in_a_pipe(project):
    project.write("stock.py", """
        from ag_ui.core import CustomEvent
        import signoff
        class Stock(signoff.Block):
            pass
        def stock(event: CustomEvent, context):
            block = context.data.setdefault("stock", Stock())
            block.left = event.value
            return block
        def signoff_handlers():
            return [stock]
        def signoff_renderers():
            return [signoff.Renderer(Stock, lambda block: f"{block.left} left")]
    """)  # fmt: skip
    three, two = ([{"type": "CUSTOM", "name": "stock", "value": n}] for n in (3, 2))
    with ScriptedAgent(three + ASKS, two + DONE) as agent:
        shown = project.signoff(
            "chat", agent.url, "-m", "go", "--auto", "approve", "--plugin", "stock.py"
        ).out
    assert re.findall(r"\d left", shown) == ["2 left"]


def test_no_color_is_respected(project):
    agent = ScriptedAgent(ASKS, DONE)
    with (
        agent,
        Terminal(project.folder, "chat", agent.url, "-m", "go", env={"NO_COLOR": "1"}) as terminal,
    ):
        terminal.wait_for("y approve")
        assert {cell.fg for row in terminal.screen.buffer.values() for cell in row.values()} == {
            "default"
        }


def test_a_renderer_that_raises_approves_nothing(project):
    project.write(
        "p.py",
        "import signoff\ndef signoff_renderers():\n"
        "    return [signoff.Renderer(signoff.CallBlock, lambda b: 1 / 0)]",
    )
    with (
        ScriptedAgent(ASKS, DONE) as agent,
        Terminal(project.folder, "chat", agent.url, "-m", "go", "--plugin", "p.py") as terminal,
    ):
        assert (terminal.exit_code(), len(agent.requests)) == (3, 1)
        assert "ZeroDivisionError" in terminal.text
