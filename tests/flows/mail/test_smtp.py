"""SMTP in production: verified TLS, a login, and replies sorted by whose problem they are."""

import asyncio
import json
import ssl
from datetime import timedelta
from unittest import mock

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult
from botocore.exceptions import ConnectionClosedError, ReadTimeoutError

from functions.dispatcher import app as dispatcher
from postfach.local.emulator import HOST, free_port
from postfach.transport import smtp
from tests.harness.data.example import OWNER, SHOP
from tests.harness.data.messages import Received
from tests.harness.stack.faults import UNREACHABLE, answering, calling

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
AUTHORITY = trustme.CA()


class Server:
    def __init__(self):
        self.replies, self.logins, self.received = [], [], []
        self.seconds_to_answer, self.refusals, self.mails = 0, {}, []

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login.password)
        return AuthResult(success=login.password == b"right", handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return self.refusals.get("MAIL", "250 ok")

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusals.get("RCPT", "250 ok")

    async def handle_DATA(self, server, session, envelope):
        if self.replies:
            return self.replies.pop(0)
        self.received += envelope.rcpt_tos
        self.mails.append(Received(envelope.rcpt_tos[0], envelope.content))
        await asyncio.sleep(self.seconds_to_answer)
        return "250 2.0.0 queued as 4711"


@pytest.fixture
def serve(postfach, tmp_path, monkeypatch):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    secret, port, running = f"{postfach.name}-smtp", free_port(), []
    postfach.resources.secrets.create_secret(Name=secret, SecretString="{}")
    postfach.redeploy(smtp_secret=secret)

    def start(tls="starttls", name=HOST, password="right"):
        server, context = Server(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        AUTHORITY.issue_cert(name).configure_cert(context)
        how = {"starttls": {"tls_context": context}, "implicit": {"ssl_context": context}, None: {}}[tls]
        running.append(Controller(server, HOST, port, authenticator=server.authenticate, auth_require_tls=False, **how))
        running[-1].start()

        def set_password(word):
            login = {"host": HOST, "port": port, "username": "postfach", "password": word, "tls": tls}
            postfach.resources.secrets.put_secret_value(SecretId=secret, SecretString=json.dumps(login))

        server.set_password = set_password
        set_password(password)
        return server

    yield start
    for controller in running:
        controller.stop()


def outcome(postfach):
    postfach.submit()
    postfach.run()
    (mail,) = postfach.mails()
    return mail["status"], mail["retry_count"], mail["reason"]


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_mail_leaves_over_tls_with_a_login(postfach, serve, tls):
    server = serve(tls)
    assert outcome(postfach) == ("sent", 0, None)
    assert server.received == [OWNER]
    assert server.logins == [b"right"]
    assert postfach.mails()[0]["answer"] == "250 2.0.0 queued as 4711"


def test_the_trusted_certificates_are_loaded_once(postfach, serve):
    server = serve()
    with mock.patch("ssl.create_default_context", wraps=ssl.create_default_context) as loading:
        for _ in range(2):
            postfach.submit()
            postfach.run()
    assert len(server.received) == 2
    assert loading.call_count == 1


@pytest.mark.parametrize(
    ("reply", "expected"), [("451 later", ("pending", 1, None)), ("550 never", ("failed", 0, "refused"))]
)
def test_4xx_is_temporary_and_5xx_permanent(postfach, serve, reply, expected):
    serve().replies = [reply]
    assert outcome(postfach) == expected


def test_a_garbled_answer_to_data_is_no_answer(postfach, serve):
    serve().replies = ["Queued"]
    assert outcome(postfach) == ("sending", 0, None)


@pytest.mark.parametrize("reply", [None, "250 ok"], ids=["hangs up", "does not ask for it"])
def test_a_server_that_never_got_the_message_is_a_temporary_failure(postfach, serve, monkeypatch, reply):
    async def on_data(session, _):
        if reply:
            await session.push(reply)
        else:
            session.transport.close()

    monkeypatch.setattr(SMTP, "smtp_DATA", on_data)
    serve()
    assert outcome(postfach) == ("pending", 1, None)


def test_lines_that_begin_with_a_dot_arrive_whole(postfach, serve):
    server, text = serve(), ".one\n.\n..two\n"
    postfach.configure(SHOP)
    postfach.compose(html=None, text=text)
    postfach.run()
    assert server.mails[0].text == text


@pytest.mark.slow
def test_a_slow_answer_to_data_is_waited_for_longer_than_any_other(postfach, serve, monkeypatch):
    monkeypatch.setattr(smtp, "_TIMEOUT_SECONDS", 0.5)
    server = serve()
    server.seconds_to_answer = 0.8
    assert outcome(postfach) == ("sent", 0, None)
    assert server.received == [OWNER]


@pytest.mark.slow
def test_a_mail_that_gets_no_answer_is_repeated_once(postfach, serve, monkeypatch):
    # Leaves a second for the answer.
    monkeypatch.setattr(dispatcher, "_FOR_RECORDING", timedelta(seconds=90))
    server = serve()
    server.seconds_to_answer = 1.5
    assert outcome(postfach) == ("sending", 0, None)
    for _ in range(8):
        postfach.wait(300)
    assert server.received == [OWNER, OWNER]
    assert postfach.mails()[0]["reason"] == "unconfirmed"
    assert "may have arrived" in postfach.alerts[0]
    assert postfach.cli("mails", "retry", "--all-failed", "acme") == []


@pytest.mark.parametrize(
    ("step", "reply", "verdict"),
    [
        ("MAIL", "553 Sender address is not allowed", "sender_fault"),
        ("RCPT", "553 5.7.1 Sender address rejected: not owned by user", "sender_fault"),
        ("RCPT", "553 5.7.1 <sender@example.org>... Relaying denied", "unclear_fault"),
        ("DATA", "554 5.2.252 SendAsDenied", "sender_fault"),
        ("DATA", "550 5.4.5 Daily user sending limit exceeded", "account_fault"),
    ],
)
def test_a_set_up_fault_holds_the_mail_until_it_is_fixed(postfach, serve, step, reply, verdict):
    server = serve()
    server.refusals, server.replies = {step: reply}, [reply] * (step == "DATA")
    assert outcome(postfach) == ("pending", 0, "held")
    assert postfach.cli("mails", "show", postfach.mails()[0]["id"])["attempts"][0]["outcome"] == verdict
    server.refusals = {}
    postfach.wait()
    assert server.received == [OWNER]


def test_a_failed_login_holds_the_mail_until_the_secret_is_fixed(postfach, serve):
    server = serve(password="wrong")
    assert outcome(postfach) == ("pending", 0, "held")
    server.set_password("right")
    postfach.wait()
    assert server.received == [OWNER]


@pytest.mark.parametrize("how", [{"name": "other.example.com"}, {"tls": None}], ids=["wrong certificate", "no TLS"])
def test_the_password_never_goes_to_an_unverified_server(postfach, serve, how):
    server = serve(**how)
    assert outcome(postfach) == ("pending", 0, "held")
    assert server.logins == []


def test_a_malformed_secret_holds_the_mail_and_says_why(postfach, serve):
    assert outcome(postfach) == ("pending", 0, "held")
    assert "smtp_secret cannot be used" in postfach.mails()[0]["answer"]


def refusal(status, code):
    return lambda: answering(status, {"Error": {"Code": code, "Message": ""}})


@pytest.mark.parametrize(
    "fault",
    [
        refusal(400, "ThrottlingException"),
        refusal(500, "InternalServiceError"),
        ReadTimeoutError(endpoint_url=""),
        ConnectionClosedError(endpoint_url=""),
        UNREACHABLE,
    ],
    ids=["throttle", "5xx", "timeout", "closed", "unreachable"],
)
def test_a_passing_failure_of_secrets_manager_costs_one_mail_one_retry(postfach, serve, fault):
    server = serve()
    postfach.fail(calling("GetSecretValue", "dispatcher"), fault)
    assert outcome(postfach) == ("pending", 1, None)
    postfach.submit()
    postfach.run()
    assert server.received == [OWNER]
    postfach.wait()
    assert server.received == [OWNER, OWNER]
    assert postfach.alerts == []


@pytest.mark.parametrize("code", ["ResourceNotFoundException", "AccessDeniedException", "DecryptionFailure"])
def test_a_missing_or_denied_secret_holds_the_mail(postfach, serve, code):
    postfach.fail(calling("GetSecretValue", "dispatcher"), refusal(400, code))
    assert outcome(postfach) == ("pending", 0, "held")
    assert code in postfach.mails()[0]["answer"]


@pytest.mark.parametrize(
    "secret",
    [
        {"SecretBinary": b"{}"},
        {"SecretString": json.dumps({"host": "", "username": "a", "password": "b"})},
        {"SecretString": json.dumps({"host": HOST, "port": 10**18, "username": "a", "password": "b"})},
    ],
    ids=["binary", "no host", "no port"],
)
def test_a_secret_that_names_no_server_holds_the_mail(postfach, serve, secret):
    postfach.resources.secrets.put_secret_value(SecretId=postfach.environment.smtp_secret, **secret)
    assert outcome(postfach) == ("pending", 0, "held")
    assert "smtp_secret cannot be used" in postfach.mails()[0]["answer"]


def test_a_reply_names_the_confirmations_own_message_id(postfach, serve):
    server = serve()
    postfach.configure(send_confirmation=True)
    submission = postfach.submit()
    postfach.run()
    postfach.cli("submissions", "reply", submission, "--message", "Gladly")
    postfach.wait()
    confirmation, reply = (mail.message for mail in server.mails if mail.to == "ada@example.org")
    assert reply["In-Reply-To"] == confirmation["Message-ID"]
