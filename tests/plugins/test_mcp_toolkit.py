"""plugins/mcp, installed into a clean environment and driven through the real command."""

import json
import shutil
import signal
import subprocess
import sys
import time
from importlib.metadata import version

import psutil
import pytest

from signoff.testing import ScriptedAgent, calls, says
from tests.support import ROOT
from tests.support.command import BIN, environment
from tests.support.library import APPROVE, REJECT

TOOLKIT = ROOT / "plugins" / "mcp"

pytestmark = pytest.mark.xdist_group("mcp_toolkit")


def uv(*args):
    subprocess.run([BIN / "uv", "--quiet", *args], check=True)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The `bin` folder of an environment with signoff, the toolkit and mypy."""
    venv = tmp_path_factory.mktemp("clean") / "venv"
    uv("venv", venv, "--python", sys.executable)
    uv("pip", "install", "--python", venv, ROOT, f"{TOOLKIT}[dev]", f"mypy=={version('mypy')}")
    return venv / "bin"


@pytest.fixture
def project(project, programs):
    """A project whose signoff.yaml names the toolkit's own test server."""
    command = [str(programs / "python"), str(TOOLKIT / "tests" / "server.py")]
    server = {"command": command, "env": {"JOURNAL": "journal"}}
    project.write("signoff.yaml", {"settings": {"mcp": server}})
    project.write("journal", "")
    yield project
    left = list(filter(psutil.pid_exists, noted(project, "pid", int)))
    for pid in left:
        psutil.Process(pid).kill()
    assert not left, "the server outlived signoff"


def noted(project, word, kind=str):
    """What the server wrote in its journal after this word."""
    lines = map(str.split, project.read("journal").splitlines())
    return [kind(value) for first, value in lines if first == word]


def scenario(url, say, rule, **expect):
    turn = {"say": say, "policy": [rule], "expect": expect}
    return {"url": url, "plugins": ["mcp"], "turns": [turn]}


def obey(request):
    """An agent that makes the call that the user spells out, and repeats its result."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return says(f"Got {last['content']}")
    tool, _, args = last["content"].partition(" ")
    return calls(tool, json.loads(args or "{}"))


@pytest.fixture
def url():
    with ScriptedAgent(*[obey] * 20) as agent:
        yield agent.url


def test_its_own_tests_and_strict_mypy_pass(programs, project):
    shutil.copytree(TOOLKIT, project.folder / "copy", ignore=shutil.ignore_patterns(".*"))
    command = [programs / "mypy", "--strict", "copy/src", "copy/tests"]
    # Side by side, since each takes seconds.
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, text=True) as mypy:
        tests = project.signoff("copy/tests", program=programs / "pytest")
        assert "Success" in (typed := mypy.communicate()[0]), typed
    assert tests.code == 0, tests.output


def test_scenarios_share_one_server_which_never_hears_of_a_rejected_call(programs, project, url):
    for name in "abc":
        project.write(f"{name}.txt", name * 3)
        say = f'read_file {{"path": "{name}.txt"}}'
        project.write(f"all/{name}.yaml", scenario(url, say, APPROVE, text=f"Got {name * 3}"))
    project.write("all/no.yaml", scenario(url, "crash", REJECT, text={"contains": "rejected"}))
    outcome = project.signoff("run", "all", "--jobs", 4, program=programs / "signoff")
    assert (outcome.code, "4 passed" in outcome.out, outcome.err) == (0, True, ""), outcome.output
    assert (len(noted(project, "pid")), noted(project, "call")) == (1, ["read_file"] * 3)


def test_a_dead_server_fails_the_scenario_with_its_last_words(programs, project, url):
    outcome = project.run(scenario(url, "crash", APPROVE), program=programs / "signoff")
    assert (outcome.code, outcome.kinds) == (3, ["plugin"])
    assert ("out of cheese" in outcome.output, "\x1b" in outcome.output) == (True, False)


@pytest.mark.parametrize(
    "signals", [[signal.SIGTERM], [signal.SIGINT] * 2], ids=["SIGTERM", "Ctrl-C twice"]
)
def test_a_signal_stops_even_a_server_that_is_stuck_in_a_call(programs, project, url, signals):
    project.write("scenario.yaml", scenario(url, "hang", APPROVE))
    command = [programs / "signoff", "run", "scenario.yaml"]
    with subprocess.Popen(command, cwd=project.folder, env=environment()) as process:
        try:
            while process.poll() is None and not noted(project, "call"):
                time.sleep(0.02)
            for each in signals:
                process.send_signal(each)
                time.sleep(0.5)  # so that a second one comes while the server has time to leave
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert noted(project, "call") == ["hang"]


def test_the_listing_has_the_discovered_tools(programs, project):
    outcome = project.signoff("plugins", "--plugin", "mcp", program=programs / "signoff")
    assert outcome.code == 0, outcome.output
    assert all(tool in outcome.out for tool in ("read_file", "echo", "refuse", "hang", "crash"))
