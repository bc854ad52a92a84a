"""The chat line, its commands, and saving."""

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, says
from tests.support.library import ASKS, DONE
from tests.support.terminal import CTRL_C, CTRL_D, Terminal
from tests.support.wire import Wire, run

KEYS = "y approve"


def test_always_lasts_for_this_tool_in_this_conversation(project):
    with Terminal(project.folder, "chat", "demo") as terminal:
        terminal.say("delete a.txt")
        terminal.wait_for(KEYS)
        terminal.type("a")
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
        terminal.type("y")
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
            terminal.type(key)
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
        terminal.type("nno\r")
        terminal.say("plan a trip")
        terminal.wait_for("5 of 5")
        terminal.type(" ")
        terminal.wait_for("4 of 5")
        terminal.type("y")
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
        terminal.type("n")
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
