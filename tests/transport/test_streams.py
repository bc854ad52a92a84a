"""Streams as networks and servers really deliver them."""

import gzip
import json
import time

import pytest

from signoff.testing import fails, says
from tests.support.library import ASKS, DONE, against, fails_with, kinds, play
from tests.support.wire import SSE, Wire, frames, run

TEXT = "café \u2028 😀"
CLEAN = "".join(
    f"data: {json.dumps(json.loads(frame[6:]), ensure_ascii=False)}\n\n"
    for frame in run(says(TEXT)).decode().split("\n\n")[:-1]
).encode()

FORMS = {
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN,
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "comments and ids": CLEAN.replace(b"data:", b": hi\n\nid: 7\nevent: x\nretry: 1\ndata:")
    + b": bye\n",
    "data on several lines": CLEAN.replace(b', "', b',\ndata:"'),
    "no blank line at the end": CLEAN[:-1],
    "no line break at the end": CLEAN[:-2],
    "half a CRLF at the end": CLEAN.replace(b"\n", b"\r\n")[:-3],
    "a byte at a time": [bytes([byte]) for byte in CLEAN],
    "gzip": lambda request: request.reply(
        gzip.compress(CLEAN), headers=SSE | {"content-encoding": "gzip"}
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_stream_reads_like_the_clean_one(form):
    with Wire(FORMS[form]) as wire:
        result = play(wire.url)
    assert (result.status, result.warnings, result.turns[0].text) == ("passed", [], TEXT)


@pytest.mark.parametrize("ends_http_properly", [True, False])
def test_a_flow_that_is_cut_at_any_byte_never_passes(ends_http_properly):
    first, second = run(ASKS), run(DONE)
    with Wire(first) as wire:
        for whole, body in (([], first), ([first], second)):
            # With HTTP ended properly, the last event needs no line breaks after it.
            for end in range(len(body.rstrip() if ends_http_properly else body)):
                cut = body[:end]
                wire.replies = [
                    *whole,
                    lambda r, cut=cut: r.reply(cut, complete=ends_http_properly),
                ]
                wire.requests.clear()
                result = play(wire.url, auto="approve")
                assert kinds(result) == ["transport"], cut
                assert "the stream was cut" in result.problems[0].message, cut
                assert len(wire.requests) == len(whole) + 1
                assert ("may have run" in result.problems[0].message) == bool(whole)


@pytest.mark.parametrize(
    "half", [b'data: {"type": "RUN_ERR', b"data: 1", b"data: ", b"da", b"event: error\n"]
)
def test_half_an_event_after_the_end_of_the_run_is_a_cut(half):
    result, _ = against(run(says("Fine.")) + half)
    assert (kinds(result), result.turns[0].text) == (["transport"], "Fine.")
    assert fails_with(result, "transport", "cut in the middle of an event")


@pytest.mark.parametrize("ending", [b"\n\n", b"\n", b""])
def test_a_late_error_fails_a_finished_run(ending):
    late = frames(fails("could not save")).rstrip() + ending
    with Wire(lambda r: r.reply(time.sleep(0.1) or part for part in [CLEAN, late])) as wire:
        assert fails_with(play(wire.url), "agent", "the agent failed: could not save")


def left_open(wire, body):
    def chunks():
        yield body
        wire.closing.wait()

    return lambda request: request.reply(chunks())


def test_a_stream_left_open_after_the_run_is_named_live_and_in_a_replay(project):
    with Wire() as wire:
        wire.replies = [left_open(wire, CLEAN)]
        scenario = {"url": wire.url, "timeout": 0.5, "turns": [{"say": "hi"}]}
        live = project.run(scenario, "--record", "tapes")
    for outcome in (live, project.run(scenario, "--replay", "tapes")):
        [problem] = outcome.scenario["problems"]
        assert "sent RUN_FINISHED, but did not close the stream within 0.5 s" in problem["message"]


@pytest.mark.parametrize("then", ["stays open", "drops"])
def test_a_run_error_is_the_cause_whatever_the_connection_then_does(then):
    body = run(fails("out of credit"))
    with Wire(lambda r: r.reply(body, complete=False)) as wire:
        if then == "stays open":
            wire.replies = [left_open(wire, body)]
        assert fails_with(play(wire.url, timeout=0.5), "agent", "the agent failed: out of credit")


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    "error",
    [
        {"type": "error", "errorText": "out of credit"},
        {"type": "response.failed", "error": {"code": 7, "message": "out of credit"}},
        {"type": "oops", "message": "out of credit"},
    ],
)
def test_a_cut_quotes_an_error_that_came_in_an_unknown_event(error, complete):
    body = frames([{"type": "RUN_STARTED", "threadId": "t", "runId": "r"}, error, {"type": "bye"}])
    with Wire(lambda r: r.reply(body, complete=complete)) as wire:
        result = play(wire.url)
    assert fails_with(result, "transport", f"{error['type']}, which said: out of credit")


def test_such_an_error_in_a_whole_run_is_quoted_in_the_warning():
    result, _ = against([{"type": "ERROR", "message": "out of credit"}, *says("Hi")])
    assert result.warnings == [
        "dropped an event of the unknown type ERROR, which said: out of credit [PRO-2]"
    ]


# Five seconds is httpx's own timeout. The full minute runs with the other slow tests.
@pytest.mark.parametrize("seconds", [5.5, pytest.param(62, marks=pytest.mark.interop)])
def test_a_quiet_server_is_waited_for(seconds):
    def quietly(request):
        request.reply(
            time.sleep(pause) or part for pause, part in [(0, CLEAN[:200]), (seconds, CLEAN[200:])]
        )

    with Wire(quietly) as wire:
        assert play(wire.url).passed


def test_comments_forever_end_in_the_timeout():
    with Wire() as wire:
        wire.replies = [wire.stall]
        result = play(wire.url, timeout=0.3)
    assert kinds(result) == ["transport"]
    assert "did not end within 0.3 s" in result.problems[0].message


def test_an_event_of_thirty_mib_is_read():
    result, _ = against([{"type": "STATE_SNAPSHOT", "snapshot": "x" * (30 << 20)}])
    assert len(result.state) == 30 << 20


@pytest.mark.parametrize("coding", [{}, {"content-encoding": "gzip"}], ids=["plain", "gzip"])
def test_a_larger_event_is_refused(coding):
    body = b'data: {"type": "' + b"x" * (40 << 20)
    with Wire(
        lambda r: r.reply(gzip.compress(body, 1) if coding else body, headers=SSE | coding)
    ) as wire:
        result = play(wire.url)
    assert "larger than 32 MiB" in result.problems[0].message


def test_an_endless_run_is_refused():
    filler = frames([{"type": "RAW", "event": "x" * (1 << 20)}])
    with Wire([run().split(b"\n\n")[0] + b"\n\n", *[filler] * 300]) as wire:
        result = play(wire.url)
    assert "larger than 256 MiB" in result.problems[0].message
