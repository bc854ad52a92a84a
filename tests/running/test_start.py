"""`--start`."""

import socket
import sys
from urllib.parse import urlsplit

import pytest

from tests.support.command import SIGNOFF, free_port
from tests.support.wire import Wire, run

HELLO = {"turns": [{"say": "hi"}]}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize(("expect", "code"), [({}, 0), ({"text": "bye"}, 1)])
def test_the_server_and_its_children_are_stopped_afterwards(project, expect, code):
    port, other = free_port(), free_port()
    child = f"import socket, time; s = socket.create_server(('127.0.0.1', {other})); time.sleep(90)"
    command = f'{sys.executable} -c "{child}" & {SIGNOFF} serve demo --port {port}'
    scenario = {"url": f"http://127.0.0.1:{port}", "turns": [{"say": "hi", "expect": expect}]}
    outcome = project.run(scenario, "--start", command)
    assert (outcome.code, "`text` is not as expected" in outcome.out) == (code, bool(expect))
    assert not is_listening(port)
    assert not is_listening(other)


@pytest.mark.parametrize(
    ("ending", "words"), [("exit 7", "status 7"), ("sleep 60", "within 0.5 s")]
)
def test_a_server_that_fails_has_its_output_shown_without_secrets(project, ending, words):
    scenario = HELLO | {"url": f"http://127.0.0.1:{free_port()}", "headers": {"X-Team": "${TEAM}"}}
    flags = ("--start", f"echo no database for $TEAM; {ending}", "--start-timeout", 0.5)
    outcome = project.run(scenario, *flags, env={"TEAM": "team-secret"})
    assert outcome.code == outcome.report["exit_code"] == 3
    assert words in outcome.err
    assert "no database for [redacted]" in outcome.err


def test_another_server_on_the_port_is_not_tested_by_mistake(project):
    with Wire(run()) as wire:
        outcome = project.run(HELLO, "--url", wire.url, "--start", "sleep 60")
    assert (outcome.code, wire.requests) == (2, [])
    assert "something already listens" in outcome.err


DAEMON = """
import os, socket, sys, time
if "orphan" in sys.argv and os.fork():
    sys.exit()
os.setsid()
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open("ready", "w").close()
time.sleep(30)
"""


@pytest.mark.parametrize("launch", ["{}", "{} orphan", "env -i {}"])
def test_a_child_that_leaves_the_session_is_stopped_too(project, launch):
    port, other = free_port(), free_port()
    project.write("daemon.py", DAEMON)
    daemon = launch.format(f"{sys.executable} daemon.py {other}")
    serve = f"until [ -e ready ]; do sleep 0.05; done; {SIGNOFF} serve demo --port {port}"
    outcome = project.run(
        HELLO | {"url": f"http://127.0.0.1:{port}"}, "--start", f"{daemon} & {serve}"
    )
    assert outcome.code == 0, outcome.output
    assert not is_listening(other)


def test_a_process_that_the_command_did_not_start_is_left_alone(project):
    port = free_port()
    project.write("a.yaml", HELLO | {"url": f"http://127.0.0.1:{port}"})
    command = f"until [ -e go ]; do sleep 0.05; done; {SIGNOFF} serve demo --port {port}"
    with (
        project.started("run", "a.yaml", "--start", command) as suite,
        project.serving("demo") as bystander,
    ):
        project.write("go", "")
        assert suite.wait(30) == 0
        assert is_listening(urlsplit(bystander).port)
