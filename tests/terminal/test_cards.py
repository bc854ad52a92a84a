"""Each key, through the real command in a pseudo-terminal."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, says
from tests.support.library import ASKS, DELETE, DONE, payloads
from tests.support.terminal import CTRL_C, CTRL_D, CTRL_U, DOWN, Terminal

KEYS = "y approve  n reject  e edit  a always  c cancel"
BARE = {"type": "object", "properties": {"approved": {"type": "boolean"}}}


def asking(project, message, *flags, url="demo", **options):
    return Terminal(project.folder, "chat", url, "-m", message, *flags, **options)


@pytest.mark.parametrize(
    ("keys", "reply"),
    [
        ("y", "I deleted a.txt."),
        ("n\r", "I kept a.txt."),
        ("nstill needed\r", "I kept a.txt: still needed."),
        ("c", "Cancelled, so a.txt stays."),
    ],
)
def test_a_key_decides(project, keys, reply):
    with asking(project, "delete a.txt", columns=60) as terminal:
        terminal.wait_for(KEYS)
        assert 'path: "a.txt"' in terminal.text
        terminal.type(keys)
        assert terminal.exit_code() == 0
        assert terminal.text.endswith(reply)


@pytest.mark.parametrize(
    "keys", ["\r\r ", "okay", "and also", "\x1b[200~y\x1b[201~", "\x1b[A", "\x1by", "y\x7f"]
)
def test_enter_words_and_pastes_decide_nothing(project, keys):
    with ScriptedAgent(ASKS, DONE) as agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for(KEYS)
        terminal.type(keys)
        terminal.watch(0.8)
        terminal.type("c")
        assert terminal.exit_code() == 0
    assert agent.requests[1]["resume"][0]["status"] == "cancelled"


@pytest.mark.parametrize("words", ["are you sure", "okay"])
def test_words_typed_at_a_persons_speed_decide_nothing(project, words):
    with ScriptedAgent(ASKS, DONE) as agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for(KEYS)
        for letter in words:
            terminal.type(letter)
            terminal.watch(0.1)
        terminal.watch(0.8)
        assert len(agent.requests) == 1


def test_a_key_pressed_while_a_slow_card_is_being_drawn_does_not_answer_it(project):
    project.write("slow.py", """
        import pathlib, time, signoff
        def draw(block):
            if pathlib.Path("armed").exists():
                pathlib.Path("drawing").touch()
                time.sleep(1)
            return "the call"
        def arm(pause: signoff.Pause):
            pathlib.Path("armed").touch()
        def signoff_handlers():
            return [arm]
        def signoff_renderers():
            return [signoff.Renderer(signoff.CallBlock, draw)]
    """)  # fmt: skip
    agent = ScriptedAgent(ASKS, DONE)
    with agent, asking(project, "go", "--plugin", "slow.py", url=agent.url) as terminal:
        terminal.wait_until((project.folder / "drawing").exists)
        terminal.type("y")
        terminal.wait_for(KEYS)
        terminal.watch(1)
        assert len(agent.requests) == 1


def test_keys_typed_before_a_card_never_answer_it(project):
    with asking(project, "delete a.txt and b.txt") as terminal:
        terminal.type("y\ry\r")
        terminal.wait_for(KEYS)
        terminal.watch(0.5)
        assert "1 of 2" in terminal.text
        assert "2 of 2" not in terminal.text
        terminal.type("yyy")
        terminal.wait_for("2 of 2")
        terminal.watch(0.5)
        terminal.type("n\r")
        assert terminal.exit_code() == 0
        assert terminal.text.endswith("I deleted a.txt. I kept b.txt.")


@pytest.mark.parametrize(
    ("key", "code", "cause"),
    [(CTRL_C, 130, "interrupted"), (CTRL_D, 1, "the input ended before the answer")],
)
def test_leaving_a_card_sends_nothing(project, key, code, cause):
    with ScriptedAgent(ASKS, DONE) as agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for(KEYS)
        terminal.type(key)
        assert (terminal.exit_code(), len(agent.requests)) == (code, 1)
        assert cause in terminal.text


def test_an_inline_edit_is_validated_and_shown_before_it_is_approved(project):
    project.write("rules.yaml", "policy: [{args: {path: vital.txt}, do: reject}]")
    with asking(project, "delete a.txt", "--policy", "rules.yaml") as terminal:
        terminal.wait_for(KEYS)
        for n, (text, answer) in enumerate(
            [
                ("{oops", "not JSON"),
                ('{"path": "vital.txt"}', "rules.yaml:1 refuses it"),
                ('{"path": "b.txt"}', "approve as edited"),
            ],
            1,
        ):
            terminal.type("e")
            terminal.wait_for("Edit, then press Enter.", n)
            terminal.type(f"{CTRL_U}{text}\r")
            terminal.wait_for(answer)
        assert '-  "path": "a.txt"\n+  "path": "b.txt"' in terminal.text
        terminal.type("y")
        terminal.wait_for("I deleted b.txt.")
        assert 'as edited\n● delete_file\n  path: "b.txt"' in terminal.text


def test_the_editor_gets_the_real_arguments(project):
    project.write("editor.py", """
        import json, sys
        args = json.load(open(sys.argv[1]))
        json.dump(args | {"dry_run": True}, open(sys.argv[1], "w"))
    """)  # fmt: skip
    args = {"text": "[b]\u202e\x1b\n"}
    env = {"EDITOR": f"{sys.executable} editor.py"}
    agent = ScriptedAgent(calls("t", args) + pauses(approval()), DONE)
    with agent, asking(project, "go", url=agent.url, env=env) as terminal:
        terminal.wait_for(KEYS)
        terminal.type("e")
        terminal.wait_for("approve as edited")
        terminal.type("y")
        assert terminal.exit_code() == 0
    assert payloads(agent.requests) == [{"approved": True, "editedArgs": args | {"dry_run": True}}]


def test_only_what_the_server_can_honour_is_offered(project):
    agent = ScriptedAgent(DELETE + pauses(approval(responseSchema=BARE)), DONE)
    with agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for("y approve  n reject  a always  c cancel")
        terminal.type("n")
        terminal.wait_for("cannot carry a reason")


def test_a_pause_that_expires_while_the_person_thinks_is_not_answered(project):
    def asks(request):
        return DELETE + pauses(
            approval(expiresAt=(datetime.now(UTC) + timedelta(seconds=3)).isoformat())
        )

    with (
        ScriptedAgent(asks, DONE) as agent,
        asking(project, "go", "--timeout", 3, url=agent.url) as terminal,
    ):
        terminal.wait_for(KEYS)
        assert "Expires at" in terminal.text
        terminal.watch(3.2)
        terminal.type("y")
        assert (terminal.exit_code(), len(agent.requests)) == (1, 1)
        assert "expired" in terminal.text


@pytest.mark.parametrize(
    ("key", "reply"),
    [("y", "Pick a launch window, Pack supplies, Lift off."), ("n", "will not go ahead.")],
)
def test_the_checklist(project, key, reply):
    with asking(project, "plan a trip", "--plugin", "dojo") as terminal:
        terminal.wait_for("5 of 5 selected")
        terminal.type(f"{DOWN} {DOWN}{DOWN} ")
        terminal.wait_for("3 of 5 selected")
        terminal.type(key)
        assert terminal.exit_code() == 0
        assert terminal.text.endswith(reply)


def test_a_form_asks_again_on_a_bad_value_and_sends_only_when_told(project):
    with asking(project, "book a table") as terminal:
        steps = [
            ("Name:", ""),
            ("required", "Club"),
            ("Guests", "0"),
            ("minimum of 1", ""),
            ("Seating", "2"),
            ("Birthday", "y"),
        ]
        for expected, typed in steps:
            terminal.wait_for(expected)
            terminal.type(f"{typed}\r")
        terminal.wait_for("y send")
        assert (
            '{"name": "Club", "guests": 2, "seating": "terrace", "birthday": true}' in terminal.text
        )
        terminal.type("y")
        terminal.wait_for("Booked a table for 2 in the name of Club.")


def test_a_ui_actions_input_is_reviewed_and_can_be_corrected(project):
    project.write("pay.py", """
        import signoff
        @signoff.ui_action(confirm=True)
        def pay(amount: signoff.Answer[int]):
            return f"paid {amount}"
        def signoff_actions():
            return [pay]
    """)  # fmt: skip
    agent = ScriptedAgent(calls("pay", {}), says("OK"))
    with agent, asking(project, "go", "--plugin", "pay.py", url=agent.url) as terminal:
        steps = [("approve and fill in", "y"), ("Answer (a whole number):", "5\r"), ("y send", "e")]
        for expected, keys in steps:
            terminal.wait_for(expected)
            terminal.type(keys)
        terminal.wait_for("(a whole number): 5", 2)
        terminal.type("0\r")
        terminal.wait_for("y send")
        assert len(agent.requests) == 1
        terminal.type("y")
        terminal.wait_for("→ paid 50")
        assert "approved by you" in terminal.text


def test_other_shapes_are_entered_as_json(project):
    question = {"id": "q", "reason": "input_required", "responseSchema": {"type": "array"}}
    with (
        ScriptedAgent(pauses(question), says("OK")) as agent,
        asking(project, "go", url=agent.url) as terminal,
    ):
        terminal.wait_for("Answer (JSON):")
        terminal.type("[1, null]\r")
        terminal.wait_for("y send")
        terminal.type("y")
        assert terminal.exit_code() == 0
    assert payloads(agent.requests) == [[1, None]]


def test_run_asks_one_card_at_a_time_even_with_jobs(project):
    for name, rules in (("a", [{"do": "ask"}]), ("b", [])):
        project.write(
            f"s/{name}.yaml",
            {"url": "demo", "policy": rules, "turns": [{"say": f"delete {name}.txt"}]},
        )
    with Terminal(project.folder, "run", "s", "--jobs", 2, "--json", "r.json") as terminal:
        for cards in (1, 2):
            terminal.wait_for("Approval needed", cards)
            terminal.watch(0.5)
            assert terminal.text.count("Approval needed") == cards
            terminal.type("y")
        assert terminal.exit_code() == 0
    assert '"by": "person"' in project.read("r.json")


def test_with_ci_set_it_never_waits(project):
    project.write("a.yaml", {"url": "demo", "turns": [{"say": "delete a.txt"}]})
    with Terminal(project.folder, "run", "a.yaml", env={"CI": "true"}) as terminal:
        assert terminal.exit_code() == 1
        assert "nobody answered delete_file" in terminal.text


def test_the_demo_asks_at_a_terminal_and_is_scripted_elsewhere(project):
    with Terminal(project.folder, "demo") as terminal:
        terminal.wait_for(KEYS)
    assert "10 passed, 0 failed" in project.signoff("demo").out
