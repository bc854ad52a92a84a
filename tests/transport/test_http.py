"""Statuses, redirects, headers, cookies and connections that go away."""

import pytest

from signoff.testing import says
from tests.support.command import free_port
from tests.support.library import ASKS, DONE, causes, fails_with, kinds, play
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


@pytest.mark.parametrize(
    "extra",
    [{"content-security-policy": "x" * 100_000}, {f"x-{n}": "1" for n in range(300)}],
    ids=["long", "many"],
)
def test_large_headers_are_read(extra):
    with Wire(lambda r: r.reply(run(says("Hi")), headers=SSE | extra)) as wire:
        assert causes(play(wire.url)) == ""


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_reason_phrase_with_accents_is_read(encoding):
    head = "HTTP/1.1 401 Non autorisé\r\ncontent-length: 0\r\n\r\n".encode(encoding)
    with Wire(lambda r: r.wfile.write(head)) as wire:
        assert fails_with(play(wire.url), "transport", f"{wire.url} answered 401 Non autoris")


@pytest.mark.parametrize("login", ["", "me:hunter22@"])
def test_latin_1_in_headers_does_not_stop_a_conversation(login):
    headers = SSE | {"server": "café", "set-cookie": "name=José"}
    with Wire(lambda r: r.reply(run(ASKS), headers=headers), run(DONE)) as wire:
        assert causes(play(wire.url.replace("://", f"://{login}"), auto="approve")) == ""


def test_an_approval_is_not_resent_when_a_kept_connection_dies():
    def hang_up(request):
        request.close_connection = True

    with Wire(run(ASKS), hang_up, run(DONE)) as wire:
        result = play(wire.url, auto="approve")
    assert (kinds(result), len(wire.requests)) == (["transport"], 2)
    assert "delete_file, which may have run" in result.problems[0].message


HI = run(says("Hi"))
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
SIZED = HEAD + b"content-length: %d\r\n\r\n%s" % (len(HI), HI)


def raw(message, then_close=False):
    def reply(request):
        request.wfile.write(message)
        request.close_connection = then_close

    return reply


@pytest.mark.parametrize(
    "reply",
    [
        raw(SIZED),
        raw(HEAD + b"\r\n" + HI, then_close=True),
        raw(HEAD.replace(b"1.1", b"1.0") + b"\r\n" + HI, then_close=True),
        raw(SIZED.replace(b"\r\n", b"\n")),
        raw(b"HTTP/1.1 103 Early Hints\r\nlink: </a>\r\n\r\n" + SIZED),
        raw(SIZED + b"HTTP/1.1 500 Unasked\r\ncontent-length: 0\r\n\r\n"),
        raw(SIZED, then_close=True),
        raw(HEAD + b"transfer-encoding: identity\r\n\r\n" + HI, then_close=True),
        raw(HEAD + b"transfer-encoding: chunked\r\n\r\n%x \r\n%s\r\n0\r\n\r\n" % (len(HI), HI)),
    ],
    ids=[
        "sized",
        "until closed",
        "1.0",
        "bare LF",
        "early hints",
        "a second",
        "closed when idle",
        "identity",
        "padded size",
    ],
)
def test_each_way_to_end_a_response_leaves_the_next_request_sound(reply):
    turns = [{"say": "go", "expect": {"check": [{"run": "sleep 0.2"}]}}, {"say": "again"}]
    with Wire(reply) as wire:
        result = play(wire.url, turns=turns)
    assert (causes(result), len(wire.requests)) == ("", 2)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"SSH-2.0-OpenSSH\r\n", "this is not valid HTTP"),
        (b"HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: h2c\r\n\r\n", "not valid HTTP"),
        (SIZED[:-1], "the stream was cut"),
        (HEAD + b"x: " + b"x" * (2 << 20), "headers are larger than 1 MiB"),
    ],
    ids=["another protocol", "an upgrade", "short", "endless headers"],
)
def test_a_broken_response_is_named(message, cause):
    with Wire(raw(message, then_close=True)) as wire:
        assert fails_with(play(wire.url), "transport", cause)


def test_a_connection_is_used_again():
    ports = set()
    with Wire(lambda r: ports.add(r.client_address) or r.reply(HI)) as wire:
        play(wire.url, turns=[{"say": "go"}] * 3)
    assert (len(wire.requests), len(ports)) == (3, 1)


def test_a_line_break_cannot_start_another_header():
    with Wire(HI) as wire:
        result = play(wire.url, headers={"x-thread": "{thread_id}"}, thread_id="a\r\nx-admin: 1")
    assert fails_with(result, "transport", "a character that HTTP does not allow")
    assert wire.requests == []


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
