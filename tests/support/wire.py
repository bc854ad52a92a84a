"""A server that can send any bytes at all, as slowly or as briefly as a test wants."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from signoff.agents.events import whole_run

SSE = {"content-type": "text/event-stream"}


def frames(events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()


def run(*events):
    """The bytes of a whole run around these events."""
    return frames(whole_run({"threadId": "t", "runId": "r"}, events))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.json = json.loads(body) if body else None
        self.server.wire.answer(self)

    do_GET = do_HEAD = do_CONNECT = do_POST

    def reply(self, chunks, status=200, headers=SSE, complete=True):
        self.send_response(status)
        for name, value in (headers | {"transfer-encoding": "chunked"}).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in filter(None, [chunks] if isinstance(chunks, bytes) else chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n" * complete)
        self.close_connection = not complete

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class Wire:
    """Each reply is a body, or a function that answers the request. The last one repeats."""

    def __init__(self, *replies, tls=None):
        self.replies, self.requests, self.headers, self.paths = list(replies), [], [], []
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.wire = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        self.paths.append(request.path)
        self.headers.append(request.headers)
        self.requests.append(request.json)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply(request) if callable(reply) else request.reply(reply)

    def stall(self, request):
        """Begin a run and never end it."""

        def body():
            yield frames([{"type": "RUN_STARTED", "threadId": "t", "runId": "r"}])
            while not self.closing.wait(0.05):
                yield b": still here\n\n"

        request.reply(body())
