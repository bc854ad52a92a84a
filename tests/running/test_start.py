"""`--start`."""

import socket
import sys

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
