"""What people and programs do with a deployment: HTTP requests and commands."""

import base64
import contextlib
import io
import json
import sys
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from unittest import mock
from urllib.parse import urlencode
from urllib.request import urlopen

import typer.main

from postfach.cli import main, target
from postfach.domain.tenancy.actor import OPERATOR
from postfach.local import payloads
from tests.harness.data.example import COMPOSED, JSON, URLENCODED, VISITOR, VISITOR_IP
from tests.harness.data.messages import MULTIPART, multipart

# Building the commands anew for each call would take most of a test's time.
main.app = typer.main.get_command(main.app)


@dataclass
class Response:
    status: int
    headers: dict
    body: bytes
    cookies: list = field(default_factory=list)

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    def download(self):
        """Follows a redirect to the emulator's bucket."""
        assert self.headers["Location"].startswith("http://127.0.0.1:")
        with urlopen(self.headers["Location"]) as answer:
            return Response(answer.status, answer.headers, answer.read())

    @property
    def errors(self):
        return [(error["code"], error.get("field")) for error in self.json["errors"]]


class Refused(Exception):
    """A command failed with this sentence."""


class Doors:
    def request(self, method, path, body=b"", ip=VISITOR_IP, **headers):
        named = [(name.replace("_", "-"), value) for name, value in headers.items() if value is not None]
        answer = self.invoke(payloads.route(path.partition("?")[0]), payloads.http(method, path, named, body, ip))
        status, given, content = payloads.http_answer(answer)
        return Response(status, dict(given), content, answer.get("cookies", []))

    def post(self, body, form="contact", **headers):
        raw = body if isinstance(body, bytes) else urlencode(body).encode()
        return self.request("POST", f"/f/{form}", raw, **{"content_type": URLENCODED, "accept": JSON, **headers})

    def submit(self, body=None, form="contact", **headers):
        answer = self.post(body or {"email": VISITOR, "message": f"Hello {uuid.uuid4().hex}"}, form, **headers)
        assert answer.status == 200, answer.body
        return answer.json["id"]

    @cached_property
    def key(self):
        return self.cli("api-keys", "create", "acme/www")["key"]

    def api(self, method, path, body=None, key=None, **headers):
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.request(method, f"/v1/{path}", raw, authorization=f"Bearer {key or self.key}", **headers)

    def send(self, kind, data=None, key=None, **more):
        body = {"type": kind, "account": "u-1", "email": VISITOR, "data": data, **more}
        answer = self.api("POST", "events", body, key)
        assert answer.status == 202, answer.body
        return answer.json["id"]

    def emails(self, body=None, path="", method="POST", key=None, **headers):
        headers = {"authorization": f"Bearer {key or self.key}", "content_type": JSON} | headers
        return self.request(method, f"/emails{path}", json.dumps(body).encode(), **headers)

    def compose(self, **fields):
        """Needs `SHOP` among the tenant's settings."""
        answer = self.emails(COMPOSED | fields)
        assert answer.status == 200, answer.body
        return answer.json["id"]

    def raw(self, message, *to, key=None, fields=(), **headers):
        """Posts raw MIME as Symfony does. Needs `SHOP` among the tenant's settings."""
        login = base64.b64encode(f"api:{key or self.key}".encode()).decode()
        body = multipart([*(("to", one) for one in to), *dict(fields).items()], [("message", "message.mime", message)])
        headers = {"authorization": f"Basic {login}", "content_type": MULTIPART} | headers
        return self.request("POST", "/v3/shop.example.com/messages.mime", body, **headers)

    def cli(self, *words):
        return json.loads(self.printed("--json", *words))

    def printed(self, *words):
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)
        arguments = mock.patch.object(sys, "argv", ["postfach", *map(str, words)])
        operator = mock.patch.object(target, "connect", return_value=OPERATOR)
        # A command may run in the middle of a function's work, and its calls are not that function's.
        with arguments, operator, mock.patch.object(self, "function", None), contextlib.redirect_stdout(out):
            try:
                main.main()
            except SystemExit as ending:
                if ending.code:
                    raise Refused(ending.code, out.buffer.getvalue().decode()) from None
        return out.buffer.getvalue().decode()
