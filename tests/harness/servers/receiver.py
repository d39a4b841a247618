"""A webhook's receiver, or a client's website, on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Gives its `answers` first, and then 200.

    An answer is a status, a status with headers or with a body, or a function of the socket.
    """

    request_queue_size = 32

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.calls, self.answers = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/SECRET-PATH"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append(
            Received(self.path, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"] or 0)))
        )
        answer = self.server.answers.pop(0) if self.server.answers else 200
        if callable(answer):
            with contextlib.suppress(OSError):
                answer(self.connection)
            return
        status, more = answer if isinstance(answer, tuple) else (answer, {})
        headers, body = ({"Content-Length": len(more)}, more) if isinstance(more, bytes) else (more, b"")
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        # The caller may have hung up after the headers.
        with contextlib.suppress(OSError):
            self.wfile.write(body)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
