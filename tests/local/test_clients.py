"""Resend's own clients, against a real `postfach dev`."""

import json
import re
import shlex
import subprocess
from urllib.request import Request, urlopen

import pytest
import resend
from anymail.exceptions import AnymailAPIError

from tests.harness.servers.dev import Dev, eventually
from tests.harness.servers.receiver import Receiver
from tests.harness.stack.template import ROOT
from tests.harness.users import anymail

CONFIG = '[tenants.a]\nnotify = ["office@example.com"]\n[tenants.a.sites.s]\nsender_domains = ["shop.example.com"]\n'
MAIL = {"from": "Shop <billing@shop.example.com>", "to": ["ada@example.org"], "html": "<p>Grüße</p>"}
PDF = bytes(range(256))
NODE = """
import { Resend } from "resend"
const [mail, key, baseUrl] = process.argv.slice(1)
const resend = new Resend(key, { baseUrl })
const attachments = [{ filename: "a.pdf", content: Buffer.from([...Array(256).keys()]) }]
const own = { subject: "From Node", replyTo: "desk@example.com", attachments }
const sent = await resend.emails.send({ ...JSON.parse(mail), ...own })
const refused = await resend.emails.send({ ...JSON.parse(mail), subject: "No", from: "a@other.example.com" })
console.log(JSON.stringify([(await resend.emails.get(sent.data.id)).data.to, refused.error.statusCode]))
"""
NODE_ERROR = """
import { Resend } from "resend"
const [mail, baseUrl] = process.argv.slice(1)
console.log((await new Resend("key", { baseUrl }).emails.send(JSON.parse(mail))).error.message)
"""


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("clients"), CONFIG) as running:
        running.key = running.cli("api-keys", "create", "a/s")["key"]
        yield running


def files(mail):
    return [part.get_content() for part in mail.message.iter_attachments()]


def test_the_line_that_dev_prints_sends_a_composed_mail(dev):
    _, url, _, header, _, body = shlex.split(re.search(r"curl \S+/emails .*", dev.printed)[0])
    with urlopen(Request(url, body.encode(), dict([header.split(": ")]))):
        assert dev.mail_with(json.loads(body)["subject"]).message["To"] == "ada@example.org"


def test_python_sends_batches_schedules_and_hears_errors(dev, monkeypatch):
    monkeypatch.setattr(resend, "api_url", dev.url)
    monkeypatch.setattr(resend, "api_key", dev.key)
    mail = MAIL | {"subject": "From Python", "attachments": [{"filename": "a.pdf", "content": list(PDF)}]}
    (sent,) = {resend.Emails.send(mail, {"idempotency_key": "order-1"})["id"] for _ in range(2)}
    assert files(dev.mail_with("From Python")) == [PDF]
    eventually(lambda: resend.Emails.get(sent)["last_event"] == "sent")

    assert len(resend.Batch.send([MAIL | {"subject": f"Batch {n}"} for n in range(2)])["data"]) == 2
    assert dev.mail_with("Batch 1").text.strip() == "Grüße"

    later = resend.Emails.send(MAIL | {"subject": "Later", "scheduled_at": "in 1 hour"})["id"]
    resend.Emails.update({"id": later, "scheduled_at": "in 2 days"})
    resend.Emails.cancel(later)
    assert resend.Emails.get(later)["last_event"] == "canceled"
    with pytest.raises(resend.exceptions.ValidationError, match="Invalid `to` field"):
        resend.Emails.send(mail | {"to": "nobody"})


def test_node_sends_a_buffer_and_hears_errors(dev):
    words = ["node", "--input-type=module", "-e", NODE, json.dumps(MAIL), dev.key, dev.url]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=False)
    assert json.loads(done.stdout or "null") == [MAIL["to"], 403], done.stderr
    mail = dev.mail_with("From Node")
    assert files(mail) == [PDF]
    assert mail.message["Reply-To"] == "desk@example.com"


def test_django_sends_with_files_tags_and_metadata(dev):
    message = anymail.message(dev.url, dev.key, subject="From Django", to=['"Müller, Ada" <ada@example.org>'])
    message.attach("Rechnung März.pdf", PDF, "application/pdf")
    message.send()
    mail = dev.mail_with("From Django")
    assert files(mail) == [PDF]
    assert mail.mailbox("To") == ("Müller, Ada", "ada@example.org")
    assert message.anymail_status.status == {"queued"}


@pytest.mark.parametrize("status", [413, 429, 503])
def test_no_recommended_client_takes_the_gateways_own_error_for_success(monkeypatch, status):
    def refuse(connection):
        body = b'{"message": "From the gateway"}'
        head = f"HTTP/1.0 {status} No\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)

    with Receiver() as gateway:
        gateway.answers = [refuse] * 3
        monkeypatch.setattr(resend, "api_url", gateway.url)
        monkeypatch.setattr(resend, "api_key", "key")
        with pytest.raises(resend.exceptions.ResendError):
            resend.Emails.send(MAIL | {"subject": "Lost"})
        with pytest.raises(AnymailAPIError):
            anymail.message(gateway.url, "key", subject="Lost", to=MAIL["to"]).send()
        words = ["node", "--input-type=module", "-e", NODE_ERROR, json.dumps(MAIL), gateway.url]
        assert (
            subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout == "From the gateway\n"
        )


def test_the_webhook_that_dev_offers_shows_its_calls_in_the_mailbox(dev):
    added = dev.cli(*re.search(r"postfach --local (webhooks add .*)", dev.printed)[1].split())
    assert dev.cli("webhooks", "test", added["id"])["answer"] == "HTTP 200"
    assert b"webhook.test" in dev.get("/mailbox")
