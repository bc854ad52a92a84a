"""Statuses, redirects, certificates, proxies, cookies and connections that go away."""

import ssl

import pytest
import trustme

from signoff.testing import says
from tests.support.command import free_port
from tests.support.library import ASKS, DONE, kinds, play
from tests.support.wire import SSE, Wire, run

HELLO = {"turns": [{"say": "hi"}]}
TOKEN = "tok-0123456789abcdef"
CREDENTIALS = {"Authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize("status", [401, 404, 422, 429, 500, 503])
def test_an_error_status_is_named_with_a_redacted_excerpt_and_not_retried(status):
    body = f'{{"detail": "no good: {TOKEN}"}}'.encode() + b" padding" * 1000
    with Wire(lambda r: r.reply(body, status, {"content-type": "application/json"})) as wire:
        result = play(wire.url, headers=CREDENTIALS)
    [problem] = result.problems
    assert (problem.kind, len(wire.requests)) == ("transport", 1)
    assert f"answered {status}" in problem.message
    assert "no good: [redacted]" in problem.message
    assert len(problem.message) < 1000


@pytest.mark.parametrize("kind", ["text/html", "application/json"])
def test_a_page_in_place_of_a_stream_is_named(kind):
    with Wire(lambda r: r.reply(b"Please log in", headers={"content-type": kind})) as wire:
        message = play(wire.url).problems[0].message
    assert f"answered with {kind}" in message
    assert "Please log in" in message


def test_a_redirect_is_named_and_not_followed():
    with Wire(run()) as other, Wire(lambda r: r.reply(b"", 307, {"location": other.url})) as wire:
        result = play(wire.url, headers=CREDENTIALS)
    assert "307" in result.problems[0].message
    assert other.url in result.problems[0].message
    assert other.requests == []


def test_a_refused_connection(project):
    outcome = project.run(HELLO, "--url", f"http://127.0.0.1:{free_port()}")
    assert (outcome.code, outcome.kinds) == (3, ["transport"])
    assert "connection refused" in outcome.out


def test_a_certificate_is_trusted_only_through_the_standard_variable(project):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    bundle = project.write("ca.pem", authority.cert_pem.bytes())
    with Wire(run(says("Hi")), tls=tls) as wire:
        refused = project.run(HELLO, "--url", wire.url)
        assert (refused.code, wire.requests) == (3, [])
        assert "certificate verify failed" in refused.out
        assert project.run(HELLO, "--url", wire.url, env={"SSL_CERT_FILE": str(bundle)}).code == 0


def test_proxy_variables_apply_but_never_to_the_built_in_agent(project):
    with Wire(run(says("by proxy"))) as proxy, Wire(run(says("direct"))) as agent:

        def reply(url, **env):
            env = {"http_proxy": proxy.url, "no_proxy": ""} | env
            return project.run(HELLO, "--url", url, env=env).scenario["turns"][0]["text"]

        assert reply(agent.url) == "by proxy"
        assert reply(agent.url, no_proxy="127.0.0.1") == "direct"
        assert "scripted" in reply("demo")
    assert proxy.paths == [agent.url]


def test_an_approval_is_not_resent_when_a_kept_connection_dies():
    def hang_up(request):
        request.close_connection = True

    with Wire(run(ASKS), hang_up, run(DONE)) as wire:
        result = play(wire.url, auto="approve")
    assert (kinds(result), len(wire.requests)) == (["transport"], 2)
    assert "delete_file, which may have run" in result.problems[0].message


def test_cookies_stay_in_their_conversation():
    with Wire(
        lambda r: r.reply(run(ASKS), headers=SSE | {"set-cookie": "node=7"}), run(DONE), run()
    ) as wire:
        play(wire.url, auto="approve")
        play(wire.url)
    assert [headers["cookie"] for headers in wire.headers] == [None, "node=7", None]


def test_credentials_in_the_url_become_basic_auth():
    with Wire(run()) as wire:
        play(wire.url.replace("://", "://me:hunter22@"))
    assert wire.headers[0]["authorization"] == "Basic bWU6aHVudGVyMjI="


def test_headers_go_to_the_effects_url_only_on_the_agents_origin():
    def respond(request):
        request.reply(run(says("Hi")) if request.json else b"[]")

    with Wire(respond) as agent, Wire(respond) as other:
        result = play(agent.url, effects="/effects/{thread_id}", headers=CREDENTIALS)
        play(agent.url, effects=other.url, headers=CREDENTIALS)
    assert result.passed
    assert agent.paths[0] == f"/effects/{agent.requests[1]['threadId']}"
    assert agent.headers[0]["authorization"] == CREDENTIALS["Authorization"]
    assert [headers["authorization"] for headers in other.headers] == [None, None]
