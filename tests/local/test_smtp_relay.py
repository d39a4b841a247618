"""The SMTP relay, in front of the real `postfach dev` and of a server with scripted answers."""

import base64
import contextlib
import smtplib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.servers.dev import Dev, eventually
from tests.harness.servers.receiver import Receiver
from tests.harness.servers.relay import Certificates, Relay

CONFIG = '[tenants.a]\nnotify = ["office@example.com"]\n[tenants.a.sites.s]\nsender_domains = ["shop.example.com"]'
SHOP, ADA, BEA = "app@shop.example.com", "ada@example.org", "bea@example.org"
KEY_IS_RIGHT, KEY_IS_WRONG = (200, b'{"accounts": []}'), (401, b'{"errors": []}')
STORED = (200, b'{"id": "01ABC"}')


def mail(subject, *headers, body="Hello\r\n"):
    return "\r\n".join([f"From: {SHOP}", f"To: {ADA}", f"Subject: {subject}", *headers, "", body]).encode()


def of_size(size):
    start = mail("Large", body="")
    return (start + (b"." + b"a" * 75 + b"\r\n") * (size // 78 - 2)).ljust(size - 2, b"a") + b"\r\n"


def reply_to(client, message, *to):
    client.mail(SHOP)
    for one in to or [ADA]:
        client.rcpt(one)
    code, text = client.data(message)
    return code, text.decode()


def login_code(relay, key):
    with contextlib.closing(relay.connect()) as client:
        return client.docmd("AUTH", "PLAIN " + base64.b64encode(f"\0any\0{key}".encode()).decode())[0]


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), CONFIG) as running:
        running.key = running.cli("api-keys", "create", "a/s")["key"]
        yield running


@pytest.fixture
def relay(dev, tmp_path):
    with Relay(tmp_path, dev.url) as running:
        yield running


@pytest.fixture
def scripted():
    with Receiver() as receiver:
        receiver.answers = [KEY_IS_RIGHT]
        yield receiver


def test_mails_on_one_connection_arrive_as_written_and_the_log_holds_no_key_and_no_content(relay, dev):
    text = f"Grüße\r\n.\r\n..PRIVATE.\r\n{'a' * 3000}\r\n"
    with relay.connect(dev.key) as client:
        client.sendmail(SHOP, [ADA, BEA], mail("First", f"Bcc: {BEA}", body=text), ["AUTH=<>"])
        client.sendmail(SHOP, [ADA], b"From: root@localhost\r\nSubject: Second\r\n\r\nWithout a sender\r\n")
        client.docmd(dev.key)
    assert dev.mail_with("Second").mailbox("From") == ("", SHOP)
    copies = eventually(lambda: (found := [one for one in dev.mails() if one.subject == "First"])[1:] and found)
    assert [(copy.text, BEA.encode() in copy.raw) for copy in copies] == [(text.replace("\r", ""), False)] * 2
    assert not any(secret.lower() in relay.printed.lower() for secret in (dev.key, "PRIVATE", ADA))


def test_only_a_sending_key_logs_in_and_nothing_is_taken_without_one(relay, dev):
    reading = dev.cli("api-keys", "create", "a/s", "--can", "read")["key"]
    keys = [dev.key, "pf_wrong", reading, "", f"{dev.key}\r\nX: y", "schlüssel"]
    assert [login_code(relay, key) for key in keys] == [235, 535, 535, 535, 535, 535]
    with relay.connect() as client:
        client.user, client.password = "any", "pf_other"
        with pytest.raises(smtplib.SMTPAuthenticationError):
            client.auth("LOGIN", client.auth_login)
        assert (client.mail(SHOP)[0], client.rcpt(ADA)[0], client.docmd("DATA")[0]) == (530, 503, 503)


def test_a_refusal_is_final_and_in_postfachs_words(relay, dev):
    with relay.connect(dev.key) as client:
        code, text = reply_to(client, mail("Foreign").replace(b"@shop.", b"@other."))
        assert (code, "may not send from app@other.example.com" in text) == (554, True)
        assert reply_to(client, mail("Afterwards"))[0] == 250


def test_only_the_same_bytes_with_a_message_id_to_the_same_people_are_one_mail(relay, dev):
    named = mail("Again", "Message-ID: <1@shop.example.com>")
    quoting = mail("Again", body="Message-ID: <1@shop.example.com>\r\n")
    with relay.connect(dev.key) as client:
        first = reply_to(client, named, ADA, BEA)
        assert reply_to(client, named, BEA, ADA) == first
        others = [reply_to(client, one) for one in (named, named + b"More\r\n", quoting, quoting)]
    assert {code for code, _ in others} == {250}
    assert len({first, *others}) == 5


def test_the_size_and_the_recipients_that_it_announces_are_true(relay, dev):
    with relay.connect(dev.key) as client:
        size = int(client.esmtp_features["size"])
        assert [reply_to(client, of_size(bytes_))[0] for bytes_ in (size + 1, 2 * size, size)] == [552, 552, 250]
        people = [f"a{number}@example.org" for number in range(51)]
        assert [code for code, _ in client.sendmail(SHOP, people, mail("Many")).values()] == [452]


@pytest.mark.parametrize(
    ("answers", "code", "text"),
    [
        ([lambda connection: None, 503, STORED], 250, "01ABC"),
        ([(429, b'{"message": "Used up"}')] * 3, 451, "Used up"),
        ([(422, '{"message": "Für\\r\\n250 OK"}'.encode())], 554, "F?r??250 OK"),
        ([(200, b"<html>")], 451, "200"),
        ([(404, b"[]")], 451, "404"),
        ([(307, {"Location": "/elsewhere"})], 451, "307"),
        ([lambda connection: connection.recv(1)] * 3, 451, "cannot be reached"),
    ],
)
def test_only_an_id_is_a_success_and_only_a_refusal_is_final(scripted, tmp_path, answers, code, text):
    scripted.answers += answers
    with Relay(tmp_path, scripted.url, ANSWER_SECONDS=2, PAUSES=(0, 0, 0)) as relay, relay.connect("pf_a") as client:
        replied = reply_to(client, mail("Any"))
    assert (replied[0], text in replied[1]) == (code, True)
    assert len({call.headers["Idempotency-Key"] for call in scripted.calls[1:]}) == 1


@pytest.mark.parametrize("answer", [lambda connection: None, 503, 200, (403, b'{"message": "Forbidden"}')])
def test_a_key_that_cannot_be_checked_gets_454(scripted, tmp_path, answer):
    scripted.answers = [answer] * 3
    with Relay(tmp_path, scripted.url, PAUSES=(0, 0, 0)) as relay:
        assert login_code(relay, "pf_a") == 454


def test_guessing_is_stopped_and_stops_no_key_that_has_worked(scripted, tmp_path):
    scripted.answers += [*[KEY_IS_WRONG] * 10, KEY_IS_RIGHT]
    with Relay(tmp_path, scripted.url) as relay:
        assert login_code(relay, "pf_right") == 235
        assert [login_code(relay, f"pf_{number}") for number in (0, 0, *range(1, 11))] == [*[535] * 11, 454]
        assert login_code(relay, "pf_right") == 235
        client = relay.connect()
        assert [client.docmd("AUTH", "PLAIN AGEAIQ==")[0] for _ in range(5)] == [535, 535, 535, 535, 421]
    assert len(scripted.calls) == 12


def test_connections_are_bounded_and_one_that_does_nothing_is_closed(scripted, tmp_path):
    with Relay(tmp_path, scripted.url, MAX_CONNECTIONS_PER_ADDRESS=2, LOGIN_SECONDS=1, IDLE_SECONDS=3) as relay:
        known, stranger = relay.connect("pf_a"), relay.connect()
        with pytest.raises(smtplib.SMTPConnectError, match="421"):
            relay.connect()
        with pytest.raises(smtplib.SMTPServerDisconnected):
            eventually(lambda: stranger.noop() is None)
        assert known.noop()[0] == 250
        assert known.sock.recv(1) == b""
        assert relay.connect().noop()[0] == 250


def test_without_room_a_large_mail_must_wait_and_a_small_one_passes(scripted, tmp_path):
    arrived, released = threading.Event(), threading.Event()

    def answer_late(connection):
        arrived.set()
        released.wait(20)
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + STORED[1])

    scripted.answers += [KEY_IS_RIGHT, answer_late, STORED]
    with Relay(tmp_path, scripted.url, MAX_HELD_BYTES=1_000_000) as relay, ThreadPoolExecutor() as pool:
        first, second = relay.connect("pf_a"), relay.connect("pf_a")
        waiting = pool.submit(reply_to, first, of_size(950_000))
        arrived.wait(20)
        assert [reply_to(second, of_size(size))[0] for size in (500_000, 50_000)] == [452, 250]
        # A mail that is under way also outlives the order to stop.
        relay.process.terminate()
        eventually(lambda: is_closed(relay.port))
        released.set()
        assert waiting.result()[0] == 250


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_with_a_certificate_a_login_needs_tls_and_a_renewal_ends_no_connection(dev, tmp_path):
    certificates = Certificates(tmp_path)

    def shown():
        with relay.connect(starttls=certificates.trust) as client:
            return client.sock.getpeercert()["serialNumber"]

    with Relay(tmp_path, dev.url, *certificates.options) as relay:
        assert login_code(relay, dev.key) == 538
        client, first = relay.connect(dev.key, certificates.trust), shown()
        certificates.renew(with_key=False)
        assert shown() == first
        certificates.renew()
        assert shown() != first
        assert reply_to(client, mail("Renewed"))[0] == 250


def test_implicit_tls(dev, tmp_path):
    certificates = Certificates(tmp_path)
    with (
        Relay(tmp_path, dev.url, *certificates.options, "--implicit-tls") as relay,
        smtplib.SMTP_SSL("127.0.0.1", relay.port, "client.example", context=certificates.trust) as client,
    ):
        client.login("any", dev.key)
        assert reply_to(client, mail("Implicit"))[0] == 250


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("", [], "POSTFACH_URL"),
        ("http://postfach.example", [], "POSTFACH_URL"),
        # An address for documentation, which no machine has: without the guard, the relay could not bind it either.
        ("http://127.0.0.1:1", ["--listen", "192.0.2.1:2525"], "in the clear"),
        ("http://127.0.0.1:1", ["--listen", "2525"], "HOST:PORT"),
        ("http://127.0.0.1:1", ["--implicit-tls"], "--cert and --key"),
        ("http://127.0.0.1:1", ["--cert", "none.pem", "--key", "none.pem"], "none.pem"),
    ],
)
def test_it_does_not_start_with_unsafe_or_wrong_options(tmp_path, url, options, cause):
    with Relay(tmp_path, url, *options) as relay:
        assert (relay.port, cause in relay.printed) == (None, True)
