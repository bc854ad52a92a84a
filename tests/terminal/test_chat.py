"""The chat line, its commands, and saving."""

import signal
import sys

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.library import ASKS, DONE
from tests.support.terminal import CTRL_C, CTRL_D, Terminal
from tests.support.wire import Wire, run

KEYS = "y approve"


def test_always_lasts_for_this_tool_in_this_conversation(project):
    with Terminal(project.folder, "chat", "demo") as terminal:
        terminal.say("delete a.txt")
        terminal.wait_for(KEYS)
        terminal.answer("a")
        terminal.answer("y")
        terminal.say("delete a.txt")
        terminal.wait_for("I deleted a.txt.", 2)
        terminal.say("/new")
        terminal.say("delete d.txt")
        terminal.wait_for("Approval needed", 2)


def test_commands_history_and_paste(project):
    state = [{"type": "STATE_SNAPSHOT", "snapshot": {"mood": "fine"}}]
    agent = ScriptedAgent(state, says("Again."), says("Pasted."))
    with agent, Terminal(project.folder, "chat", agent.url) as terminal:
        terminal.say("first")
        terminal.wait_for("/mood")
        terminal.say("\x1b[A")
        terminal.wait_for("Again.")
        terminal.say("\x1b[200~two\nlines\x1b[201~")
        terminal.wait_for("Pasted.")
        for command, shown in (
            ("/state", '"mood": "fine"'),
            ("/help", "/retry"),
            ("/stat", "did you mean `/state`"),
        ):
            terminal.say(command)
            terminal.wait_for(shown)
        terminal.say("/quit")
        assert terminal.exit_code() == 0
    assert [request["messages"][-1]["content"] for request in agent.requests] == [
        "first",
        "first",
        "two\nlines",
    ]


def test_ctrl_c_at_a_card_leaves_it_open_until_retry(project):
    with (
        ScriptedAgent(ASKS, DONE) as agent,
        Terminal(project.folder, "chat", agent.url) as terminal,
    ):
        terminal.say("go")
        terminal.wait_for(KEYS)
        terminal.type(CTRL_C)
        terminal.wait_for("Still open, with no answer sent: delete_file")
        terminal.say("something else")
        terminal.wait_for("The turn is still open", 2)
        assert len(agent.requests) == 1
        terminal.say("/retry")
        terminal.wait_for(KEYS)
        terminal.answer("y")
        terminal.wait_for("Done.")
        assert terminal.text.count("approved by you") == 1


def test_ctrl_c_stops_a_stream_and_retry_warns_about_an_approval(project):
    with (
        Wire() as wire,
        Terminal(project.folder, "chat", wire.url, "--auto", "approve") as terminal,
    ):
        wire.replies = [run(ASKS), wire.stall, run(DONE)]
        terminal.say("go")
        terminal.wait_until(lambda: len(wire.requests) == 2)
        terminal.type(CTRL_C)
        terminal.wait_for("which may have run")
        for asked, key in ((1, "n"), (2, "y")):
            terminal.say("/retry")
            terminal.wait_for("Send it again?", asked)
            assert len(wire.requests) == 2
            terminal.answer(key)
        terminal.wait_for("Done.")
    assert wire.requests[2]["resume"] == wire.requests[1]["resume"]


def test_a_saved_conversation_passes_as_written_and_holds_no_secret(project):
    env = {"MY_TOKEN": "tok-0123456789"}
    flags = (
        "--save",
        "s/saved.yaml",
        "--plugin",
        "dojo",
        "-H",
        "Authorization: Bearer tok-0123456789",
    )
    with Terminal(project.folder, "chat", "demo", *flags, env=env) as terminal:
        terminal.say("delete 1.0")
        terminal.wait_for(KEYS)
        terminal.type("n\rno\r")
        terminal.say("plan a trip")
        terminal.wait_for("5 of 5")
        terminal.type(" ")
        terminal.wait_for("4 of 5")
        terminal.answer("y")
        terminal.wait_for_chat_line()
        terminal.type(CTRL_D)
        assert terminal.exit_code() == 0
    assert "Authorization: Bearer ${MY_TOKEN}" in project.read("s/saved.yaml")
    outcome = project.reported("run", "s", env=env)
    assert outcome.code == 0
    assert [(d["status"], d["reason"], d["answer"]) for d in outcome.decisions] == [
        ("rejected", "no", None),
        ("approved", None, {"deselect": [1]}),
    ]


def test_arguments_that_look_like_matchers_are_saved_literally(project):
    asks = calls("find[1]", {"where": {"gt": "a"}, "n": "0o7"}) + pauses(approval())
    with ScriptedAgent(asks, DONE, asks, DONE) as agent:
        assert (
            project.signoff(
                "chat", agent.url, "-m", "go", "--auto", "approve", "--save", "a.yaml"
            ).code
            == 0
        )
        assert project.signoff("run", "a.yaml").code == 0


def test_a_file_is_not_overwritten_unasked(project):
    project.write("mine.yaml", "precious")
    refused = project.signoff("chat", "demo", "-m", "hi", "--save", "mine.yaml")
    assert (refused.code, "mine.yaml exists" in refused.err) == (2, True)
    with Terminal(project.folder, "chat", "demo") as terminal:
        terminal.say("weather")
        terminal.wait_for("sunny in")
        terminal.say("/save mine.yaml")
        terminal.wait_for("Overwrite mine.yaml?")
        terminal.answer("n")
        terminal.wait_for("Save as")
        terminal.type("other.yaml\r")
        terminal.wait_for("Saved.")
    assert project.read("mine.yaml") == "precious"
    assert "say: weather" in project.read("other.yaml")


def test_in_a_pipe_input_approves_nothing_and_nor_do_the_defaults_rules(project):
    project.write("signoff.yaml", "policy: [{do: approve}]")
    with ScriptedAgent(says("Shall I?") + ASKS, DONE) as agent:
        outcome = project.signoff("chat", agent.url, "-m", "go", stdin="y\n")
    assert (outcome.code, outcome.out.strip(), len(agent.requests)) == (1, "Shall I?", 1)
    assert "nobody answered delete_file" in outcome.err


@pytest.mark.parametrize("own_origin", [True, False])
def test_the_defaults_headers_go_only_to_that_files_origin(project, own_origin):
    with Wire(run()) as wire:
        url = f"{wire.url}/other" if own_origin else "http://127.0.0.1:1"
        project.write("signoff.yaml", {"url": url, "headers": {"X-Key": "k"}})
        assert project.signoff("chat", wire.url, "-m", "hi").code == 0
    assert ("x-key" in wire.headers[0]) == own_origin


def test_always_covers_only_the_arguments_that_were_ticked(project):
    def refund(n, order, amount):
        args = {"order": order, "amount": amount}
        return calls("refund", args, f"c{n}") + pauses(approval(f"c{n}", id=f"i{n}"))

    agent = ScriptedAgent(
        refund(1, "A", 60),
        returns("ok", "c1") + refund(2, "B", 60),
        returns("ok", "c2") + refund(3, "B", 900_000),
    )
    with agent, Terminal(project.folder, "chat", agent.url, "-m", "go") as terminal:
        terminal.answer("a")
        terminal.wait_for("0 of 2 selected")
        terminal.answer(" y")
        terminal.wait_for("Approval needed", 2)
        terminal.wait_for_question()
        assert "amount: 900000" in terminal.text
        assert terminal.text.count("approved by you (always)") == 1
        assert len(agent.requests) == 3


@pytest.mark.parametrize(
    ("args", "number"),
    [
        (("-m", "delete a.txt"), signal.SIGTERM),
        (("-m", "book a table"), signal.SIGHUP),
        ((), signal.SIGHUP),
    ],
)
def test_a_signal_at_a_question_ends_the_chat_and_restores_the_terminal(project, args, number):
    with Terminal(project.folder, "chat", "demo", *args) as terminal:
        if not args:
            terminal.say("delete a.txt")
        terminal.wait_until(lambda: KEYS in terminal.text or "Name:" in terminal.text)
        assert not terminal.is_restored
        terminal.signal(number)
        assert terminal.exit_code() == 130
        assert terminal.is_restored


@pytest.mark.parametrize("typed", [": Bearer new-0123456789", ""])
def test_a_refused_answer_can_be_sent_again_with_a_new_header(project, typed):
    def expired(request):
        request.reply(b"expired", 401, {})

    with (
        Wire(run(ASKS), expired, run(DONE + says("I got new-0123456789"))) as wire,
        Terminal(project.folder, "chat", wire.url, "-H", "Authorization: Bearer old") as terminal,
    ):
        terminal.say("go")
        terminal.answer("y")
        terminal.wait_for("The turn is still open")
        assert "nothing in it ran" in terminal.text
        assert "To give a new token: /header" in terminal.text
        terminal.say(f"/header Authorization{typed}")
        if not typed:
            terminal.wait_for("Authorization:")
            terminal.type("Bearer new-0123456789\r")
        terminal.say("/retry")
        terminal.wait_for("I got [redacted]")
        terminal.wait_for_chat_line()
        terminal.type("\x1b[A\x1b[A")
        terminal.wait_until(lambda: terminal.text.endswith("> go"))
        assert terminal.text.count("new-0123456789") == bool(typed)
    assert wire.headers[2]["authorization"] == "Bearer new-0123456789"
    assert wire.requests[2]["resume"] == wire.requests[1]["resume"]


def test_a_signal_also_ends_the_pager(project):
    project.write("pager.py", """
        import signal, sys, time
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit("the pager was stopped"))
        print("paging", flush=True)
        time.sleep(10)
    """)  # fmt: skip
    env = {"PAGER": f"{sys.executable} pager.py"}
    with Terminal(project.folder, "chat", "demo", "-m", "delete a.txt", env=env) as terminal:
        terminal.answer("v")
        terminal.wait_for("paging")
        terminal.signal(signal.SIGTERM)
        assert terminal.exit_code() == 130
        assert "the pager was stopped" in terminal.text
        assert terminal.is_restored
