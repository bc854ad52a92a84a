"""Gateways, and URLs and headers that name the thread."""

import json

import pytest

from signoff.testing import says
from tests.support.library import causes, fails_with, play
from tests.support.wire import Wire, run

HUB = """
import signoff

class Hub(signoff.Gateway):
    name = "hub"

    def turned_away(self, status, body):
        return body == {"hub": "no such route"}

    async def route(self, url, agent, ask):
        agents = await ask(f"{url}/agents", None)
        if not isinstance(agents, list):
            return None
        return signoff.Route(f"{url}/{agent or agents[0]}", wrap=lambda run: {"run": run})

def signoff_gateways():
    return [Hub()]
"""
OK = run(says("OK"))


def refusal(status, body):
    return lambda request: request.reply(json.dumps(body).encode(), status)


@pytest.fixture
def plugins(project):
    return [str(project.write("hub.py", HUB))]


def test_the_run_goes_first_and_the_route_is_found_once(project, plugins):
    with Wire(refusal(404, {"hub": "no such route"}), b'["a"]', OK) as wire:
        scenario = {"url": wire.url, "plugins": plugins, "turns": [{"say": "hi"}]}
        assert project.run(scenario, "--repeat", 2).code == 0
    assert wire.paths == ["/", "/agents", "/a", "/a"]
    assert wire.requests[2] == {"run": wire.requests[0]}


@pytest.mark.parametrize(
    "answer", [refusal(404, {"detail": "no"}), refusal(500, {"hub": "no such route"})]
)
def test_after_any_other_error_nothing_is_sent_again(plugins, answer):
    with Wire(answer) as wire:
        assert fails_with(play(wire.url, plugins=plugins), "transport", "answered")
    assert wire.paths == ["/"]


def test_with_an_agent_the_gateway_is_asked_first(plugins):
    with Wire(b'["a", "b"]', OK) as wire:
        assert causes(play(wire.url, plugins=plugins, agent="b")) == ""
    assert wire.paths == ["/agents", "/b"]
    with Wire(b"{}") as wire:
        result = play(wire.url, plugins=plugins, agent="b")
    assert fails_with(result, "transport", "`agent: b` picks an agent behind a gateway")
    assert not any(request and "messages" in request for request in wire.requests)


def test_the_thread_id_is_filled_in_the_url_and_in_headers():
    with Wire(OK) as wire:
        play(wire.url + "/run?session={thread_id}", headers={"X-Session": "s-{thread_id}"})
    thread = wire.requests[0]["threadId"]
    assert (wire.paths, wire.headers[0]["x-session"]) == ([f"/run?session={thread}"], f"s-{thread}")
