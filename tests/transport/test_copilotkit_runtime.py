"""Finding the agent behind a CopilotKit `runtimeUrl`. The refusals are those of 1.85.0."""

import json

import pytest

from signoff.testing import says
from tests.support.library import causes, fails_with, play
from tests.support.wire import Wire, run

OK = run(says("OK"))
INFO = {"method": "info"}


def answer(status, body):
    return lambda request: request.reply(json.dumps(body).encode(), status)


def info(*ids):
    agents = {each: {"name": each, "className": "HttpAgent"} for each in ids}
    return answer(200, {"version": "1.85.0", "agents": agents, "mode": "sse"})


NO_ROUTE = answer(404, {"error": "Not found"})
NO_ENVELOPES = answer(
    404, {"error": "Not found", "code": "single_route_envelope_against_multi_route_runtime"}
)
NO_METHOD = answer(400, {"error": "invalid_request", "message": "Missing method field"})


@pytest.mark.parametrize(
    ("given", "below"), [("/ck", "/ck/{}"), ("/ck/", "/ck/{}"), ("/ck?team=a", "/ck/{}?team=a")]
)
def test_multi_route(given, below):
    with Wire(NO_ROUTE, NO_ENVELOPES, info("other", "default"), OK) as wire:
        assert causes(play(wire.url + given, turns=[{"say": "one"}, {"say": "two"}])) == ""
    assert wire.paths == [given, given, *map(below.format, ["info", *["agent/default/run"] * 2])]
    assert wire.requests[1:4] == [INFO, None, wire.requests[0]]


def test_single_route_with_its_only_agent():
    with Wire(NO_METHOD, info("sole"), OK) as wire:
        assert causes(play(f"{wire.url}/ck")) == ""
    envelope = {"method": "agent/run", "params": {"agentId": "sole"}, "body": wire.requests[0]}
    assert (wire.paths, wire.requests[1:]) == (["/ck"] * 3, [INFO, envelope])


def test_a_named_agent_is_one_part_of_the_path_and_every_request_has_the_headers():
    with Wire(NO_ENVELOPES, info("default", "a/b c"), OK) as wire:
        assert causes(play(wire.url, agent="a/b c", headers={"X-Team": "blue"})) == ""
    assert wire.paths == ["/", "/info", "/agent/a%2Fb%20c/run"]
    assert [headers["x-team"] for headers in wire.headers] == ["blue"] * 3


@pytest.mark.parametrize(
    ("ids", "keys", "words"),
    [
        (["a", "b"], {}, "none is `default`. Set `agent` or --agent to one of: a, b"),
        (["default"], {"agent": "c"}, "no agent `c`. Set `agent` or --agent to one of: default"),
        ([], {}, "has no agents"),
    ],
)
def test_an_agent_is_never_guessed(ids, keys, words):
    with Wire(*[NO_METHOD] * (not keys), info(*ids)) as wire:
        assert fails_with(play(wire.url, **keys), "transport", words)
    assert wire.requests[-1] == INFO


def test_a_half_written_run_url_does_not_reach_the_default_agent():
    with Wire(NO_ROUTE, NO_ENVELOPES, info("default", "billing"), OK) as wire:
        result = play(f"{wire.url}/ck/agent/billing")
    assert fails_with(result, "transport", "names the agent `billing`")
    assert wire.paths[-1] == "/ck/agent/billing/info"


def test_a_plain_agent_gets_only_its_run():
    with Wire(OK) as wire:
        assert causes(play(wire.url)) == ""
    assert wire.paths == ["/"]


@pytest.mark.parametrize(
    "refusal",
    [
        answer(404, {"detail": "Not Found"}),
        answer(400, {"error": "invalid_request", "message": "No such thread"}),
        answer(502, {"error": "Not found"}),
    ],
)
def test_another_servers_error_ends_it(refusal):
    with Wire(refusal, info("default")) as wire:
        assert fails_with(play(wire.url), "transport", "answered")
    assert wire.paths == ["/"]


@pytest.mark.parametrize("described", [NO_ROUTE, answer(200, {"agents": {"default": {}}})])
def test_a_404_that_only_looks_like_the_runtimes_is_reported_as_it_is(described):
    with Wire(NO_ROUTE, described) as wire:
        assert fails_with(play(wire.url), "transport", f"{wire.url} answered 404")
    assert wire.requests[1:] == [INFO, None]


def test_a_url_that_has_taken_a_run_is_no_runtime():
    with Wire(OK, NO_ROUTE, info("default"), OK) as wire:
        result = play(wire.url, turns=[{"say": "one"}, {"say": "two"}])
    assert fails_with(result, "transport", "answered 404")
    assert wire.paths == ["/", "/"]


def test_a_run_that_the_agents_own_route_refuses_is_not_sent_again():
    with Wire(NO_ROUTE, NO_ENVELOPES, info("default"), NO_ROUTE) as wire:
        assert fails_with(play(wire.url), "transport", "/agent/default/run answered 404")
    assert wire.paths == ["/", "/", "/info", "/agent/default/run"]


def test_a_runtime_that_cannot_list_its_agents_is_quoted():
    with Wire(NO_ENVELOPES, answer(500, {"error": "no database"})) as wire:
        result = play(wire.url, agent="a")
    assert fails_with(result, "transport", "/info answered 500")
    assert fails_with(result, "transport", "no database")
