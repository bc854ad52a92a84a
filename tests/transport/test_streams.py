"""Streams as networks and servers really deliver them."""

import gzip
import json
import time

import pytest

from signoff.testing import says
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
            for end in range(len(body)):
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


def test_half_an_event_after_the_end_of_the_run_is_a_cut():
    result, _ = against(run(says("Fine.")) + b'data: {"type": "RUN_ERR')
    assert (kinds(result), result.turns[0].text) == (["transport"], "Fine.")
    assert fails_with(result, "transport", "cut in the middle of an event")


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
