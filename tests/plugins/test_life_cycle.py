"""When a plugin's lifespan, conversation and decision hooks run, through each way in."""

import asyncio
import json
import signal
import time

import pytest

import signoff
from signoff.testing import ScriptedAgent, converse, fails, says
from tests.support.command import BIN
from tests.support.library import APPROVE, ASKS, DONE, in_a_loop, payloads
from tests.support.terminal import Terminal

TRACER = """
import asyncio, os
from contextlib import asynccontextmanager
from pathlib import Path
import signoff

def note(word):
    with Path(__file__).with_name("trace").open("a") as file:
        print(word, file=file)
    if word == os.environ.get("RAISE_AT"):
        raise LookupError(word)

@asynccontextmanager
async def signoff_lifespan():
    note("start")
    task = asyncio.current_task()
    yield asyncio.get_running_loop()
    assert task is asyncio.current_task()
    note("stop")

def signoff_actions(resource):
    note("actions")
    return []

@asynccontextmanager
async def signoff_conversation(context, resource):
    assert resource is asyncio.get_running_loop()
    note("resumed" if context.is_resumed else "enter")
    yield
    note(f"leave:{len(context.turns)}")
    assert not os.environ.get("UNHAPPY"), "the table is not empty"

def signoff_decided(block, decision):
    note(f"{block.tool}:{decision.status}")
"""
ONE = ["enter", "delete_file:rejected", "leave:1"]
SCENARIO = {"url": "demo", "policy": [{"do": "reject"}], "turns": [{"say": "delete a.txt"}]}


@pytest.fixture
def trace(project):
    project.write("tracer.py", TRACER)
    project.write("signoff.yaml", {"plugins": ["tracer.py"]})
    project.write("trace", "")
    return lambda: project.read("trace").split()


@pytest.mark.parametrize(
    ("program", "args", "between"),
    [
        ("signoff", ["run", "s"], ONE * 2),
        ("pytest", ["--signoff", "s"], ONE * 2),
        ("signoff", ["chat", "demo", "-m", "delete a.txt", "--auto", "reject"], ONE),
        ("signoff", ["check", "s"], []),
        ("signoff", ["plugins"], []),
    ],
)
def test_a_command_enters_the_lifespan_once(project, trace, program, args, between):
    project.write("s/a.yaml", SCENARIO)
    project.write("s/b.yaml", SCENARIO | {"plugins": ["dojo"]})
    outcome = project.signoff(*args, program=BIN / program)
    assert outcome.code == 0, outcome.output
    assert trace() == ["start", "actions", *between, "stop"]


def test_each_library_call_has_its_own_lifespan(project, trace):
    keys = {"plugins": [str(project.folder / "tracer.py")]}
    converse("demo", "delete a.txt", policy=[{"do": "reject"}], **keys)
    assert asyncio.run(signoff.run_scenario(project.write("a.yaml", SCENARIO), **keys)).passed
    assert trace() == ["start", "actions", *ONE, "stop"] * 2


def test_a_skipped_scenario_starts_nothing(project, trace):
    project.write("s/a.yaml", SCENARIO | {"skip": "no database", "dialect": "the-plugins"})
    assert project.signoff("check", "s").code == 0
    assert trace() == []


@pytest.mark.parametrize(
    ("word", "code", "kind", "seen"),
    [
        ("start", 2, "usage", []),
        ("actions", 2, "usage", ["actions", "stop"]),
        ("enter", 3, "plugin", ["actions", "enter", "enter", "stop"]),
        ("leave:1", 3, "plugin", ["actions", *ONE, *ONE, "stop"]),
        ("stop", 3, "plugin", ["actions", *ONE, *ONE, "stop"]),
    ],
)
def test_a_hook_that_raises_fails_the_run_and_the_rest_is_left(
    project, trace, word, code, kind, seen
):
    project.write("s/a.yaml", SCENARIO)
    project.write("s/b.yaml", SCENARIO)
    outcome = project.reported("run", "s", env={"RAISE_AT": word})
    holders = [outcome.report, *outcome.report["scenarios"]]
    assert {problem["kind"] for each in holders for problem in each["problems"]} == {kind}
    assert (outcome.code, f"LookupError: {word}" in outcome.output) == (code, True)
    assert trace() == ["start", *seen]


def test_a_failed_assertion_is_an_expectation_problem_at_its_line(project, trace):
    outcome = project.run(SCENARIO, env={"UNHAPPY": "1"})
    assert (outcome.code, outcome.kinds) == (1, ["expectation"])
    assert "an assertion of the plugin tracer failed: the table is not empty" in outcome.out
    assert "| assert not os.environ" in outcome.out
    chat = project.reported("chat", "demo", "-m", "hi", env={"UNHAPPY": "1"})
    assert (chat.code, chat.kinds) == (1, ["expectation"])


def test_the_library_raises_the_failed_assertion_but_not_over_the_callers_error(
    project, trace, monkeypatch
):
    monkeypatch.setenv("UNHAPPY", "1")
    plugins = [str(project.folder / "tracer.py")]
    with pytest.raises(signoff.ExpectationError, match="the table is not empty"):
        converse("demo", "hi", plugins=plugins)
    with pytest.raises(signoff.UnansweredError):
        converse("demo", "delete a.txt", plugins=plugins)
    assert trace()[-2:] == ["leave:1", "stop"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_everything_is_left_after_a_signal(project, trace, stop):
    waits = "def signoff_deciders():\n    return [lambda b: note('asked') or asyncio.sleep(60)]"
    project.write("tracer.py", TRACER + waits)
    project.write("a.yaml", SCENARIO | {"policy": []})
    with project.started("run", "a.yaml") as process:
        while "asked" not in trace() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
        assert process.wait(30) == 130
    assert trace()[-2:] == ["leave:1", "stop"]


@pytest.mark.parametrize("args", [["check", "a.yaml"], ["plugins"], ["chat", "demo", "-m", "hi"]])
@pytest.mark.parametrize("step", ["starting", "stopping"])
def test_a_signal_never_skips_a_lifespans_clean_up(project, trace, args, step):
    project.write("tracer.py", TRACER + f"""
@asynccontextmanager
async def signoff_lifespan():
    try:
        note("starting")
        await asyncio.sleep({60 if step == "starting" else 0})
        yield asyncio.get_running_loop()
    finally:
        note("stopping")
        await asyncio.sleep(1)
        note("stop")
""")  # fmt: skip
    project.write("a.yaml", SCENARIO)
    with project.started(*args) as process:
        while step not in trace() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.wait(30) in (0, 130)
    assert trace()[-1] == "stop"


def test_a_new_chat_is_a_new_conversation(project, trace):
    with Terminal(project.folder, "chat", "demo") as terminal:
        terminal.wait_for("/help for commands")
        terminal.type("/new\r")
        terminal.wait_for("A new conversation")
    assert trace()[:5] == ["start", "actions", "enter", "leave:0", "enter"]


def test_a_resumed_conversation_hears_only_new_decisions_and_is_judged_at_its_end(project, trace):
    def resume(*args):
        return project.signoff("resume", "p.json", *args, env={"UNHAPPY": "1"}).code

    args = ("chat", "demo", "-m", "delete a.txt", "--park", "p.json")
    assert project.signoff(*args, env={"UNHAPPY": "1"}).code == 4
    [pause] = json.loads(project.signoff("pending", ".", "--json", "-").out)["pending"]
    assert (resume("--reject", pause["id"]), resume("-m", "hello")) == (1, 1)
    assert (trace().count("resumed"), trace().count("delete_file:rejected")) == (2, 1)


def test_the_audit_enters_around_each_probe_and_judges_no_assertion(project, trace):
    scenario = {"url": "demo", "effects": "/effects", "turns": [{"say": "delete a.txt"}]}
    project.write("a.yaml", scenario)
    outcome = project.signoff("audit", "a.yaml", "--yes", env={"UNHAPPY": "1"})
    assert outcome.code == 0, outcome.output
    assert trace().count("enter") > 10
    assert (trace().count("start"), "delete_file:approved" in trace()) == (1, True)


def test_nothing_is_sent_or_logged_if_an_observer_raises(project, trace):
    with ScriptedAgent(ASKS) as agent:
        scenario = SCENARIO | {"url": agent.url, "policy": [APPROVE], "log": "log.jsonl"}
        outcome = project.run(scenario, env={"RAISE_AT": "delete_file:approved"})
    assert (outcome.kinds, payloads(agent.requests)) == (["plugin"], [])
    assert not (project.folder / "log.jsonl").exists()


@in_a_loop
async def test_a_decision_is_heard_once_however_often_it_is_sent(project, trace):
    keys = {"plugins": [str(project.folder / "tracer.py")], "policy": [APPROVE]}
    with ScriptedAgent(ASKS, fails("busy"), DONE) as agent:
        async with signoff.connect(agent.url, **keys) as chat:
            with pytest.raises(signoff.RunError):
                await chat.send("go")
            await chat.retry()
    assert (len(payloads(agent.requests)), trace().count("delete_file:approved")) == (2, 1)


def test_waiting_for_a_plugins_lock_is_not_timed_but_hanging_is(project):
    project.write("p.py", """
        import asyncio, contextlib, os
        lock = asyncio.Lock()
        @contextlib.asynccontextmanager
        async def signoff_conversation():
            await asyncio.sleep(60 if os.environ.get("HANG") else 0)
            async with lock:
                yield
                await asyncio.sleep(1.3)
    """)  # fmt: skip
    with ScriptedAgent(*[says("Hi")] * 3) as agent:
        scenario = {"url": agent.url, "plugins": ["p.py"], "timeout": 1, "turns": [{"say": "hi"}]}
        assert "3 passed" in project.run(scenario, "--repeat", 3, "--jobs", 3).out
        assert "no result within 1 s" in project.run(scenario, env={"HANG": "1"}).out


def test_equal_settings_share_a_lifespan_and_bad_ones_are_found_where_they_stand(project, trace):
    project.write("tracer.py", TRACER + "def signoff_settings():\n    return dict[str, int]")
    for name, settings in {"a": {"x": 1, "y": 2}, "b": {"y": 2, "x": 1}}.items():
        project.write(f"s/{name}.yaml", SCENARIO | {"settings": {"tracer": settings}})
    assert (project.signoff("check", "s").code, trace().count("start")) == (0, 1)
    project.write("s/c.yaml", SCENARIO | {"settings": {"tracer": {"x": "many"}}})
    assert "s/c.yaml:1: the plugin tracer has invalid settings" in project.signoff("check", "s").err


@pytest.mark.parametrize("hook", ["signoff_lifespan", "signoff_conversation"])
def test_nothing_is_approved_once_a_hooks_background_task_has_failed(project, hook):
    project.write("p.py", f"""
        import asyncio, contextlib
        asked = asyncio.Event()
        async def watch():
            await asked.wait()
            raise LookupError("the feed is down")
        @contextlib.asynccontextmanager
        async def {hook}():
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(watch())
                yield
        def signoff_deciders():
            return [lambda block: wait()]
        async def wait():
            asked.set()
            await asyncio.sleep(0.1)
    """)  # fmt: skip
    with ScriptedAgent(ASKS, DONE) as agent:
        scenario = {"url": agent.url, "plugins": ["p.py"], "turns": [{"say": "go"}]}
        outcome = project.run(scenario, "--auto", "approve")
    assert (outcome.code, payloads(agent.requests)) == (3, [])
    assert "LookupError: the feed is down" in outcome.output
