"""The real command against the stand-in: `chat`, `audit`, and recordings."""

import pytest

from tests.dotnet.standin import StandIn
from tests.interop.cases import CASES, NO, YES, Case
from tests.interop.target import Target
from tests.support.terminal import Terminal

slow = pytest.mark.interop
SETTINGS = [None, "dotnet", "dotnet-keep", "{approve: true, reject: false}"]


def flags(dialect):
    return ["--dialect", dialect] if dialect else []


def scenario(case, url, state="B"):
    keys = case.scenario(Target("", "", ""), url)
    if state == "A":
        del keys["plugins"]
    if state == "C":
        keys["turns"].insert(0, {"say": "background"})
    return keys


def no_then_yes(terminal, server):
    before = server.deleted
    terminal.say("delete")
    terminal.answer("n")
    terminal.wait_until(lambda: terminal.text.endswith("Reason (optional):"))
    terminal.type("\r")
    terminal.wait_for_chat_line()
    assert server.deleted == before
    terminal.say("delete")
    terminal.answer("y")
    terminal.wait_for_chat_line()
    assert server.deleted == [*before, "report.txt"]


@slow
@pytest.mark.parametrize("dialect", SETTINGS)
@pytest.mark.parametrize("build", ["0.0.5", "main"])
def test_chat_before_and_after_a_client_tools_result(project, build, dialect):
    with StandIn(build) as server:
        args = "chat", server.url, "--plugin", "dojo", *flags(dialect)
        with Terminal(project.folder, *args) as terminal:
            no_then_yes(terminal, server)
            terminal.say("background")
            no_then_yes(terminal, server)
            terminal.say("hello")
            terminal.wait_for("Hello there.")
            assert "error" not in terminal.text
    assert server.deleted == ["report.txt"] * 2


@slow
@pytest.mark.parametrize(
    ("build", "dialect"), [("0.0.5", None), ("step04", None), ("pr2450", "dotnet-keep")]
)
def test_chat_without_client_tools(project, build, dialect):
    with (
        StandIn(build) as server,
        Terminal(project.folder, "chat", server.url, *flags(dialect)) as terminal,
    ):
        no_then_yes(terminal, server)
        terminal.say("hello")
        terminal.wait_for("Hello there.")
    assert server.deleted == ["report.txt"]


@slow
@pytest.mark.parametrize("dialect", [*SETTINGS, "standard", "agno"])
def test_a_call_that_was_cancelled_or_left_hanging_does_not_run_in_a_later_turn(project, dialect):
    with StandIn("0.0.5") as server:
        args = "chat", server.url, "--plugin", "dojo", *flags(dialect)
        with Terminal(project.folder, *args) as terminal:
            terminal.say("delete")
            if dialect in SETTINGS:
                terminal.answer("c")
            else:
                terminal.wait_for("this is a `dotnet` server")
            terminal.say("background")
            terminal.wait_for("Result: Background changed successfully.")
    assert server.deleted == []


@slow
@pytest.mark.parametrize(
    ("build", "state", "dialect", "faults"),
    [
        # These servers keep nothing between requests, so any echo runs, as often as it comes.
        *(
            ("0.0.5", state, dialect, {"wrong-id", "repeat", "race"})
            for state in "ABC"
            for dialect in SETTINGS
        ),
        ("main", "C", None, {"wrong-id", "repeat", "race"}),
        ("step04", "A", None, {"repeat", "race"}),
    ],
)
def test_audit(project, build, state, dialect, faults):
    with StandIn(build) as server:
        project.write("s/two.yaml", scenario(CASES["two calls"], server.url, state))
        outcome = project.reported("audit", "s", "--yes", *flags(dialect))
    probes = outcome.report["probes"]
    assert {p["name"] for p in probes if p["status"] == "fault"} == faults, outcome.output
    assert {p["name"] for p in probes if p["status"] == "skipped"} == {"edit"}, outcome.output


@pytest.mark.parametrize(
    ("build", "state", "dialect"),
    [
        ("0.0.5", "B", None),
        *(pytest.param("0.0.5", s, each, marks=slow) for s in "AC" for each in SETTINGS),
        *(pytest.param("0.0.5", "B", each, marks=slow) for each in SETTINGS[1:]),
        pytest.param("step04", "B", None, marks=slow),
        pytest.param("pr2450", "B", "dotnet-keep", marks=slow),
    ],
)
def test_a_recording_replays_with_the_server_gone(project, build, state, dialect):
    with StandIn(build) as server:
        keys = scenario(CASES["split"], server.url, state)
        live = project.run(keys, "--record", "tapes", *flags(dialect))
    replayed = project.run(keys, "--replay", "tapes", *flags(dialect))
    for outcome in (live, replayed):
        assert outcome.code == 0, outcome.output
        assert [each["status"] for each in outcome.decisions] == ["approved", "rejected"]


def test_a_secret_is_masked_in_the_raw_event_too(project):
    with StandIn("0.0.5") as server:
        case = Case("delete", rules=[{"tool": "delete_file"} | YES])
        keys = scenario(case, server.url) | {"redact": ["path"]}
        assert project.run(keys, "--record", "tapes").code == 0
    [recording] = (path.read_text() for path in (project.folder / "tapes").iterdir())
    assert "toolApprovalRequest" in recording
    assert "report.txt" not in recording
    replayed = project.run(keys, "--replay", "tapes")
    assert replayed.code == 0, replayed.output


@slow
def test_served_recordings_branch_on_an_answer_that_no_interrupt_asked_for(project):
    cases = {"yes": CASES["approve"], "no": Case("delete", {"report.txt": NO})}
    with StandIn("0.0.5") as server:
        for name, case in cases.items():
            project.write(f"s/{name}.yaml", scenario(case, server.url))
        assert project.signoff("run", "s", "--record", "tapes", "--jobs", 1).code == 0
    with project.serving("tapes") as url:
        for rule, text in ((YES, "Deleted"), (NO, "rejected")):
            turn = {"say": "delete", "policy": [rule], "expect": {"text": {"contains": text}}}
            outcome = project.run({"url": url, "plugins": ["dojo"], "turns": [turn, turn]})
            assert outcome.code == 0, outcome.output
