"""A fresh Postfach on the emulator. The test decides when the stream, the queues and the schedules fire."""

import contextlib
import importlib
import io
import json
import sys
import uuid
import zlib
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple
from unittest import mock
from urllib.parse import urlencode
from urllib.request import urlopen

import typer.main
from msgspec.structs import replace

from postfach import clock, telemetry, topology, wiring
from postfach.cli import main, target
from postfach.domain import config
from postfach.domain.actor import OPERATOR
from postfach.local import payloads
from postfach.local.triggers import Stream
from postfach.local.worker import Context
from postfach.operations import configuration
from tests.harness.clock import FakeClock
from tests.harness.shared_session import SharedSession

URL = "https://forms.example.net"
ORIGIN = "https://www.example.com"
OWNER, VISITOR, VISITOR_IP = "office@example.com", "ada@example.org", "198.51.100.23"
URLENCODED, JSON = "application/x-www-form-urlencoded", "application/json"
SHOP = {"sender_domains": ["shop.example.com"]}
COMPOSED = {
    "from": "Acme Shop <billing@shop.example.com>",
    "to": VISITOR,
    "subject": "PRIVATE",
    "html": "<p>PRIVATE</p>",
}

_TENANTS = f"""
[tenants.acme]
name = "Acme GmbH"
notify = ["{OWNER}"]
timezone = "Europe/Berlin"
[tenants.acme.sites.shop]
name = "Acme Shop"
[tenants.acme.sites.www]
name = "Acme"
origins = ["{ORIGIN}"]
[tenants.other]
notify = ["desk@example.net"]
[tenants.other.sites.www.forms.other]
[tenants.acme.sites.www.forms.contact]
"""
_SESSION = SharedSession()
# Building the commands anew for each call would take most of a test's time.
main.app = typer.main.get_command(main.app)


def _toml(value):
    match value:
        case dict():
            return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
        case list():
            return f"[{', '.join(map(_toml, value))}]"
        case date():
            return value.isoformat()
    return json.dumps(value, ensure_ascii=False)


class Call(NamedTuple):
    function: str
    service: str
    operation: str
    parameters: dict


class QueueMessage(NamedTuple):
    mail: str
    express: bool
    ready: float


@dataclass
class Answer:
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
            return Answer(answer.status, answer.headers, answer.read())

    @property
    def errors(self):
        return [(error["code"], error.get("field")) for error in self.json["errors"]]


class Refused(Exception):
    """A command failed with this sentence."""


class Deployment:
    def __init__(self, resources, ses, with_tenants=True):
        self.resources, self.ses, self.clock = resources, ses, FakeClock()
        self.name = f"test-{uuid.uuid4().hex[:12]}"
        self.environment = resources.provide(self.name, URL, configuration_set="postfach")
        self.calls, self.messages, self.log, self.function = [], [], io.StringIO(), None
        self.errors_expected, self._alerts, self._delays = False, [], {}
        self._written, self._session, self._calls_queued = set(), _SESSION, False
        self._stream = Stream(resources, self.name)
        ses.reset(self.clock)
        self.redeploy()
        if with_tenants:
            self.configure()

    def redeploy(self, **settings):
        self.environment = replace(self.environment, **settings)
        with mock.patch("pynamodb.connection.base.get_session", return_value=self._session):
            self.wiring = wiring.Wiring(self.environment)
        clock.use(self.clock)
        self._session.watch, self._session.disturb = self._watch, self._disturb
        self.faults, self.interceptors = [], []
        wiring.use(self.wiring)

    def own_session(self):
        """For hooks that must not outlive the test."""
        self._session = SharedSession()
        self.redeploy()
        return self._session

    def configure(self, acme=None, **form):
        """Sets the form `contact`, and its tenant."""

        def toml(settings):
            return "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())

        text = _TENANTS.replace("[tenants.acme]\n", f"[tenants.acme]\n{toml(acme or {})}") + toml(form)
        configuration.apply(OPERATOR, config.parse(text).declarations)

    # The doors.

    def request(self, method, path, body=b"", ip=VISITOR_IP, **headers):
        named = [(name.replace("_", "-"), value) for name, value in headers.items() if value is not None]
        answer = self.invoke(payloads.route(path.partition("?")[0]), payloads.http(method, path, named, body, ip))
        status, given, content = payloads.http_answer(answer)
        return Answer(status, dict(given), content, answer.get("cookies", []))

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

    def cli(self, *words):
        return json.loads(self.printed("--json", *words))

    def printed(self, *words):
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)
        arguments = mock.patch.object(sys, "argv", ["postfach", *map(str, words)])
        with arguments, mock.patch.object(target, "connect", return_value=OPERATOR), contextlib.redirect_stdout(out):
            try:
                main.main()
            except SystemExit as ending:
                if ending.code:
                    raise Refused(ending.code, out.buffer.getvalue().decode()) from None
        return out.buffer.getvalue().decode()

    # What AWS would do.

    def invoke(self, function, payload, context=None, handler=None):
        module, _, name = function.handler.rpartition(".")
        handler = handler or getattr(importlib.import_module(module), name)
        outer, self.function = self.function, function.name
        telemetry.logger.registered_handler.stream = self.log
        try:
            with contextlib.redirect_stdout(self.log):
                return handler(payload, context or Context(function, self.clock.seconds))
        finally:
            self.function = outer

    def stream(self):
        """Gives whether anything was on it."""
        records = self.changes()
        for function in (topology.HANDLER, topology.PREPARER):
            for batch in payloads.stream(function, records):
                self.invoke(function, batch)
        return bool(records)

    def changes(self):
        records = self._stream.read()
        for record in records:
            record["dynamodb"]["ApproximateCreationDateTime"] = self.clock.now()
        return records

    def prepare(self):
        """Everything up to the queue."""
        while self.stream():
            pass

    def schedule(self, *functions):
        for function in functions or (topology.HANDLER, topology.PREPARER):
            self.invoke(function, payloads.SCHEDULE)

    def queued(self):
        """Moves the queues' messages to `messages`, where their delays pass by the fake clock."""
        # Only a real socket lets another process write to them.
        unwatched = not hasattr(self.resources, "shortcut")
        written, self._written = self._written, set()
        for url in (
            one for one in (self.environment.express_queue, self.environment.queue) if unwatched or one in written
        ):
            for message in self._drain(url):
                ready = self._delays.pop(message, 0)
                self.messages.append(QueueMessage(message, url == self.environment.express_queue, ready))
        return self.messages

    def dispatch(self, *mails, **how):
        """Gives the messages that failed."""
        messages = [{"MessageId": mail, "Body": mail} for mail in mails]
        return [
            one["itemIdentifier"]
            for one in self.invoke(topology.DISPATCHER, payloads.queue(messages), **how)["batchItemFailures"]
        ]

    def run(self, batch=1):
        """The stream and the queues, until they are quiet. Gives every mail that SES has accepted."""
        while True:
            self.prepare()
            if self._calls_queued:
                self._calls_queued = False
                for call in list(self._drain(self.environment.call_queue)):
                    self.invoke(topology.WEBHOOK, payloads.queue([{"MessageId": call, "Body": call}]))
                continue
            ready = [message for message in self.queued() if message.ready <= self.clock.seconds()]
            if not ready:
                return self.ses.accepted
            for start in range(0, len(ready), batch):
                taken = [self.messages.pop(self.messages.index(message)) for message in ready[start : start + batch]]
                self.dispatch(*(message.mail for message in taken))

    def wait(self, seconds=60):
        """Lets time pass, and then the schedules fire once."""
        self.clock.sleep(seconds)
        self.schedule()
        return self.run()

    def report(self, mail, kind, **details):
        tags = mail.tags
        self.invoke(
            topology.FEEDBACK,
            payloads.ses_event(tags[topology.MAIL_TAG], tags[topology.ROUND_TAG], kind, mail.to, **details),
        )

    def bounce(self, mail, kind="Permanent", subtype="General", diagnosis="550 5.1.1 no such user"):
        recipients = [{"emailAddress": mail.to, **({"diagnosticCode": diagnosis} if diagnosis else {})}]
        self.report(
            mail, "Bounce", bounce={"bounceType": kind, "bounceSubType": subtype, "bouncedRecipients": recipients}
        )

    def fail(self, when, error, times=1):
        """Makes the next calls that satisfy `when` raise, or runs `error` before them."""
        self.errors_expected = True
        self.faults += [(when, error)] * times

    # What can be seen.

    def mails(self, scope="system"):
        return self.cli("mails", "list", scope)

    def stored(self, submission):
        return self.cli("submissions", "show", submission)

    @property
    def alerts(self):
        self._alerts += [
            json.loads(message)["Message"] for message in self._drain(self.resources.alert_queue(self.name))
        ]
        return self._alerts

    def items(self):
        pages = self.resources.dynamodb.get_paginator("scan").paginate(TableName=self.name)
        return sorted(
            (item for page in pages for item in page["Items"]), key=lambda item: (item["pk"]["S"], item["sk"]["S"])
        )

    def files(self):
        keys = [one["Key"] for one in self.resources.s3.list_objects_v2(Bucket=self.name).get("Contents", [])]
        return {key: self.resources.s3.get_object(Bucket=self.name, Key=key)["Body"].read() for key in keys}

    def dump(self):
        """Table, bucket and logs as one text, with nothing compressed."""
        items = self.items()
        unpacked = [zlib.decompress(item["packed"]["B"]).decode() for item in items if "packed" in item]
        return "\n".join([str(items), *unpacked, str(self.files()), self.log.getvalue()])

    def logged(self, key):
        lines = map(json.loads, self.log.getvalue().splitlines())
        return [line for line in lines if key in line]

    def _drain(self, url):
        sqs = self.resources.sqs
        while messages := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            handles = [{"Id": str(n), "ReceiptHandle": one["ReceiptHandle"]} for n, one in enumerate(messages)]
            sqs.delete_message_batch(QueueUrl=url, Entries=handles)
            yield from (message["Body"] for message in messages)

    def _watch(self, params, model, context, **_):
        context["call"] = Call(self.function, model.service_model.service_name, model.name, dict(params))
        if self.function:
            self.calls.append(context["call"])
        self._calls_queued |= model.name == "SendMessage"
        if model.name == "SendMessageBatch":
            self._written.add(params["QueueUrl"])
            # The delays pass by the fake clock instead.
            self._delays |= {
                one["MessageBody"]: self.clock.seconds() + one["DelaySeconds"]
                for one in params["Entries"]
                if one["DelaySeconds"]
            }
            params["Entries"] = [one | {"DelaySeconds": 0} for one in params["Entries"]]

    def _disturb(self, context, **hook):
        for fault in self.faults:
            when, error = fault
            if when(context["call"]):
                self.faults.remove(fault)
                if isinstance(error, BaseException):
                    raise error
                if answer := error():
                    return answer
                break
        interceptors = [*self.interceptors, getattr(self.resources, "shortcut", lambda **_: None)]
        return next(filter(None, (intercept(call=context["call"], **hook) for intercept in interceptors)), None)
