"""The SMTP relay's mails a second beside the raw route's, and its memory with the largest mails."""

import base64
import http.client
import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers.dev import Dev
from tests.harness.servers.receiver import Receiver
from tests.harness.servers.relay import Certificates, Relay

_CONNECTIONS, _MAILS_EACH, _ROUNDS = 10, 10, 5
_SHOP, _TO = "app@shop.example.com", "ada@example.org"
_CONFIG = '[tenants.a]\nnotify = ["office@example.com"]\n[tenants.a.sites.s]\nsender_domains = ["shop.example.com"]'


def rate_and_memory(_):
    with tempfile.TemporaryDirectory() as name:
        certificates = Certificates(folder := Path(name))
        with Dev(folder, _CONFIG) as dev, Relay(folder, dev.url, *certificates.options) as relay:
            yield _rates(dev, relay, certificates)
        with Receiver() as receiver, Relay(folder, receiver.url, *certificates.options) as relay:
            yield _memory(receiver, relay, certificates)


def _mail(size):
    head = f"From: {_SHOP}\r\nTo: {_TO}\r\nSubject: Report\r\nContent-Transfer-Encoding: base64\r\n\r\n".encode()
    return head + base64.encodebytes(os.urandom((size - len(head)) // 78 * 57)).replace(b"\n", b"\r\n")


def _rates(dev, relay, certificates):
    key, mail = dev.cli("api-keys", "create", "a/s")["key"], _mail(20_000)

    def by_smtp(_):
        with relay.connect(key, certificates.trust) as client:
            for _ in range(_MAILS_EACH):
                client.sendmail(_SHOP, [_TO], mail)

    def by_http(_):
        connection = http.client.HTTPConnection(dev.url.removeprefix("http://"))
        for _ in range(_MAILS_EACH):
            headers = {"Authorization": f"Bearer {key}", "Content-Type": MULTIPART}
            body = multipart([("to", _TO)], [("message", "message.mime", mail)])
            connection.request("POST", "/v3/a/messages.mime", body, headers | {"Idempotency-Key": os.urandom(16).hex()})
            assert b'"id"' in connection.getresponse().read()
        connection.close()

    def rate(send):
        started = time.perf_counter()
        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            list(pool.map(send, range(_CONNECTIONS)))
        return _CONNECTIONS * _MAILS_EACH / (time.perf_counter() - started)

    rounds = [(rate(by_smtp), rate(by_http)) for _ in range(_ROUNDS + 1)][1:]
    ours, baseline = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    figure = f"Mails through the relay, {_CONNECTIONS} connections"
    return figure, f"{ours:.0f} a second, {ours / baseline:.2f}×", f"{baseline:.0f} a second to the raw route"


def _memory(receiver, relay, certificates):
    all_held = threading.Barrier(_CONNECTIONS)

    def answer_together(connection):
        all_held.wait(20)
        connection.sendall(b'HTTP/1.0 200 OK\r\n\r\n{"id": "1"}')

    receiver.answers = [(200, b'{"accounts": []}')] * _CONNECTIONS + [answer_together] * _CONNECTIONS * _ROUNDS
    clients = [relay.connect("pf_any", certificates.trust) for _ in range(_CONNECTIONS)]
    mail = _mail(int(clients[0].esmtp_features["size"]))
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        for _ in range(_ROUNDS):
            list(pool.map(lambda client: client.sendmail(_SHOP, [_TO], mail), clients))
    return f"The relay's memory, {_CONNECTIONS} of the largest mails", f"{relay.peak_megabytes:.0f} MB", ""
