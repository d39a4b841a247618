"""Where a call may go. Names resolve by a table here, and any connection but to the test's own receiver fails it."""

import contextlib
import socket
import ssl
import subprocess
import threading

import pytest
import requests.adapters
import urllib3.util.connection

from postfach.transport import webhook_client
from tests.harness.servers.receiver import Receiver
from tests.harness.stack.doors import Refused

HOST, PUBLIC = "hooks.example.com", "93.184.216.34"
PRIVATE = ["127.0.0.1", "10.0.0.1", "100.64.0.1", "169.254.0.9", "0.0.0.0", "224.0.0.1", "::1", "fd00::1", "fec0::1"]
PRIVATE += ["::ffff:127.0.0.1", "::7f00:1", "64:ff9b::7f00:1", "2002:7f00:1::"]


@pytest.fixture
def receiver(postfach, monkeypatch, tmp_path):
    """It has a certificate for `HOST`, which resolves to its `addresses` in turn. Postfach counts as deployed."""
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    words = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=DNS:{HOST}"
    subprocess.run([*words.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setattr(requests.adapters, "DEFAULT_CA_BUNDLE_PATH", str(certificate))
    resolve, connect = socket.getaddrinfo, urllib3.util.connection.create_connection
    with Receiver(tls) as server:

        def fake_resolve(host, port, *rest, **more):
            if host == "127.0.0.1":
                return resolve(host, port, *rest, **more)
            address = server.addresses.pop(0)
            return [(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 443))]

        def fake_connect(address, *rest, **more):
            if postfach.function == "webhook" and address[1] in (80, 443):
                server.connected.append(address[0])
                address = server.server_address
            assert address[0] == "127.0.0.1"
            return connect(address, *rest, **more)

        server.addresses, server.connected = [], []
        monkeypatch.setattr(socket, "getaddrinfo", fake_resolve)
        monkeypatch.setattr(urllib3.util.connection, "create_connection", fake_connect)
        postfach.redeploy(stage="prod")
        yield server


def answer(postfach, webhook):
    postfach.cli("webhooks", "test", webhook)
    postfach.run()
    return postfach.cli("webhooks", "log", webhook)[0]["answer"]


def add(postfach, url=f"https://{HOST}/hook"):
    return postfach.cli("webhooks", "add", "acme", url)["id"]


def test_each_attempt_connects_to_the_address_that_it_checked_and_to_no_private_one(postfach, receiver):
    webhook = add(postfach)
    receiver.addresses = [PUBLIC, *PRIVATE]
    assert answer(postfach, webhook) == "HTTP 200"
    assert receiver.calls[0].headers["Host"] == HOST
    assert {answer(postfach, webhook) for _ in PRIVATE} == {"The host's address is not public."}
    assert receiver.connected == [PUBLIC]
    assert receiver.addresses == []


def test_another_names_certificate_is_refused(postfach, receiver):
    receiver.addresses = [PUBLIC]
    assert answer(postfach, add(postfach, "https://other.example.com/"))[:10] == "TLS failed"
    assert receiver.calls == []


def test_a_certificate_that_no_known_authority_has_signed_is_refused(postfach, receiver, monkeypatch):
    monkeypatch.setattr(requests.adapters, "DEFAULT_CA_BUNDLE_PATH", requests.certs.where())
    receiver.addresses = [PUBLIC]
    assert answer(postfach, add(postfach))[:10] == "TLS failed"
    assert receiver.calls == []


@pytest.mark.slow
def test_headers_that_trickle_in_over_tls_are_not_waited_for(postfach, receiver, monkeypatch):
    hung_up = threading.Event()

    def trickle(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nX: ")
        with contextlib.suppress(OSError):
            while not hung_up.wait(0.05):
                connection.sendall(b"x")
        hung_up.set()

    monkeypatch.setattr(webhook_client, "MAX_SECONDS", 0.5)
    receiver.addresses, receiver.answers = [PUBLIC], [trickle]
    assert answer(postfach, add(postfach)) == "No answer in time."
    assert hung_up.wait(10)


def test_a_url_from_development_is_not_called_once_deployed(postfach, receiver):
    postfach.redeploy(stage="LOCAL")
    webhook = add(postfach, "http://localhost/hook")
    postfach.redeploy(stage="prod")
    receiver.addresses = [PUBLIC]
    assert answer(postfach, webhook) == "The URL must begin with https://."
    assert receiver.connected == []


def test_a_plainly_wrong_url_is_refused_without_being_repeated(postfach, receiver):
    for start in (
        f"http://{HOST}",
        "https://localhost",
        "https://10.0.0.1",
        "https://[::1]",
        "https://a:b",
        HOST,
        "https://a b",
    ):
        with pytest.raises(Refused, match="URL") as refusal:
            add(postfach, f"{start}/SECRET")
        assert "SECRET" not in str(refusal.value)


@pytest.mark.slow
def test_an_answer_without_an_end_is_not_waited_for(postfach, hook, monkeypatch):
    def endless(start, piece, pause):
        def write(connection):
            connection.sendall(start)
            while not threading.Event().wait(pause):
                connection.sendall(piece)

        return write

    monkeypatch.setattr(webhook_client, "MAX_SECONDS", 0.5)
    slow = hook("acme")
    slow.answers = [
        endless(b"HTTP/1.1 200 OK\r\nX: ", b"x", 0.05),
        endless(b"HTTP/1.1 302 No\r\nLocation: /\r\n\r\n", b"x" * 999, 0),
    ]
    assert [answer(postfach, slow.id) for _ in range(2)] == ["No answer in time.", "HTTP 302"]
