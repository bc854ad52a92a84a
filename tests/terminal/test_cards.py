"""Each answer, through the real command in a pseudo-terminal."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, says
from tests.support.library import ASKS, DELETE, DONE, payloads
from tests.support.terminal import CTRL_C, CTRL_D, CTRL_U, DOWN, Terminal

KEYS = "y approve  n reject  e edit  a always  c cancel  v view"
BARE = {"type": "object", "properties": {"approved": {"type": "boolean"}}}


def asking(project, message, *flags, url="demo", **options):
    return Terminal(project.folder, "chat", url, "-m", message, *flags, **options)


@pytest.mark.parametrize(
    ("keys", "reply"),
    [
        ("y\r", "I deleted a.txt."),
        ("Yes\r", "I deleted a.txt."),
        ("approve\r", "I deleted a.txt."),
        ("n\r\r", "I kept a.txt."),
        ("no\rstill needed\r", "I kept a.txt: still needed."),
        ("cancel\r", "Cancelled, so a.txt stays."),
    ],
)
def test_an_entered_answer_decides(project, keys, reply):
    with asking(project, "delete a.txt", columns=60) as terminal:
        terminal.wait_for(KEYS)
        assert 'path: "a.txt"' in terminal.text
        terminal.type(keys)
        assert terminal.exit_code() == 0
        assert terminal.text.endswith(reply)


def test_nothing_else_decides(project):
    slips = ["", " ", "okay", "yyyyyy", "y please", "ye", "\x1b[200~y\x1b[201~", "\x1b[A", "y\x7f"]
    with ScriptedAgent(ASKS, DONE) as agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for(KEYS)
        terminal.type("".join(f"{slip}\r" for slip in [*slips, "c"]))
        assert terminal.exit_code() == 0
    assert agent.requests[1]["resume"][0]["status"] == "cancelled"


@pytest.mark.parametrize("keys", ["wait\r", "why\r", "y"])
def test_slow_typing_and_a_key_without_enter_decide_nothing(project, keys):
    with ScriptedAgent(ASKS, DONE) as agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for(KEYS)
        for key in keys:
            terminal.type(key)
            terminal.watch(0.5)
        terminal.type(f"{CTRL_U}c\r")
        assert terminal.exit_code() == 0
    assert agent.requests[1]["resume"][0]["status"] == "cancelled"


def test_the_end_of_a_word_begun_before_the_card_is_no_answer(project):
    with ScriptedAgent(ASKS, DONE) as agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for("Approval needed")
        for key in "wait a sec, oka":
            terminal.type(key)
            terminal.watch(0.05)
        assert KEYS not in terminal.text
        terminal.type("y\r")
        terminal.answer("c")
        assert terminal.exit_code() == 0
    assert agent.requests[1]["resume"][0]["status"] == "cancelled"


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
        terminal.type("y\r")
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
        terminal.type("y\ry\r")
        terminal.wait_for("2 of 2")
        terminal.type("y\r")
        terminal.answer("n\r")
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
        for text, answer in [
            ("{oops", "not JSON"),
            ('{"path": "vital.txt"}', "rules.yaml:1 refuses it"),
            ('{"path": "b.txt"}', "approve as edited"),
        ]:
            terminal.answer("e")
            terminal.wait_for("Edit, then press Enter.")
            terminal.type(f"{CTRL_U}{text}\r")
            terminal.wait_for(answer)
        assert '-  "path": "a.txt"\n+  "path": "b.txt"' in terminal.text
        terminal.answer("y")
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
        terminal.answer("e")
        terminal.wait_for("approve as edited")
        terminal.answer("y")
        assert terminal.exit_code() == 0
    assert payloads(agent.requests) == [{"approved": True, "editedArgs": args | {"dry_run": True}}]


def test_only_what_the_server_can_honour_is_offered(project):
    agent = ScriptedAgent(DELETE + pauses(approval(responseSchema=BARE)), DONE)
    with agent, asking(project, "go", url=agent.url) as terminal:
        terminal.wait_for("y approve  n reject  a always  c cancel")
        terminal.answer("n")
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
        terminal.answer("y")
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
        terminal.type("wait a moment\r")  # its spaces toggle nothing
        terminal.type(f"{key}\r")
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
            ("Birthday", "y\ry"),  # the second one comes before the review
        ]
        for expected, typed in steps:
            terminal.wait_for(expected)
            terminal.type(f"{typed}\r")
        terminal.wait_for("y send")
        assert (
            '{"name": "Club", "guests": 2, "seating": "terrace", "birthday": true}' in terminal.text
        )
        terminal.answer("y")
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
        steps = [("approve and fill in", "y"), ("Answer (a whole number):", "5"), ("y send", "e")]
        for expected, keys in steps:
            terminal.wait_for(expected)
            terminal.type(f"{keys}\r")
        terminal.wait_for("(a whole number): 5", 2)
        terminal.type("0\r")
        terminal.wait_for("y send")
        assert len(agent.requests) == 1
        terminal.answer("y")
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
        terminal.answer("y")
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
            terminal.answer("y")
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
