"""A plugin's `httpx.Auth`, with the flows that real ones have."""

import logging
from textwrap import dedent, indent

from signoff.testing import says
from tests.support.command import free_port
from tests.support.library import ASKS, DONE, causes, fails_with, payloads, play
from tests.support.wire import Wire, run

HI = run(says("Hi"))


def auth(project, flow):
    source = "import httpx\nclass Flow(httpx.Auth):\n    def auth_flow(self, request):\n"
    source += indent(dedent(flow), " " * 8) + "\ndef signoff_auth():\n    return Flow()"
    return [str(project.write("p.py", source))]


def test_a_refresh_does_not_wait_for_the_refusals_body(project):
    flow = """
        if (yield request).status_code == 401:
            request.headers["authorization"] = "Bearer fresh"
            yield request
    """
    with Wire() as wire:
        endless = iter(lambda: not wire.closing.wait(0.05) and b" ", False)
        wire.replies = [lambda r: r.reply(endless, 401), HI]
        assert causes(play(wire.url, plugins=auth(project, flow), timeout=10)) == ""


def test_a_head_request_and_a_streamed_body(project):
    flow = """
        token = (yield httpx.Request("HEAD", request.url)).headers["x-csrf"]
        async def body():
            yield request.content
        yield httpx.Request("POST", request.url, headers={"x-csrf": token}, content=body())
    """
    head = b"HTTP/1.1 200 OK\r\nx-csrf: abc\r\ncontent-length: 99\r\n\r\n"
    with Wire(lambda r: r.wfile.write(head), HI) as wire:
        assert causes(play(wire.url, plugins=auth(project, flow), timeout=10)) == ""
    assert (wire.headers[1]["x-csrf"], wire.requests[1]["messages"][0]["content"]) == ("abc", "go")


def test_a_key_in_the_query_reaches_no_log(project, caplog):
    flow = 'request.url = request.url.copy_add_param("key", "s3cret-s3cret")\nyield request'
    with Wire(HI) as wire, caplog.at_level(logging.DEBUG):
        assert play(wire.url, plugins=auth(project, flow)).passed
    assert (wire.paths, "s3cret" in caplog.text) == (["/?key=s3cret-s3cret"], False)


def test_an_accepted_run_is_not_sent_again(project):
    with Wire(HI) as wire:
        result = play(wire.url, plugins=auth(project, "yield request\nyield request"))
    assert fails_with(result, "plugin", "tried to repeat an accepted request")
    assert len(wire.requests) == 1


def test_an_answer_counts_as_sent_although_the_flows_next_request_cannot_connect(project):
    flow = f"""
        yield httpx.Request("POST", request.url, content=request.content + b" ")
        if b"resume" in request.content:
            yield httpx.Request("GET", "http://127.0.0.1:{free_port()}")
    """
    with Wire(run(ASKS), run(DONE)) as wire:
        [plugin] = auth(project, flow)
        assert (
            project.signoff("chat", wire.url, "-m", "go", "--park", "p", "--plugin", plugin).code
            == 4
        )
        codes = [project.signoff("resume", "p", "--auto", "approve").code for _ in range(2)]
    assert (codes, len(payloads(wire.requests))) == ([3, 3], 1)
