"""The two clients of SES: the one that sends once, and the patient one for everything else."""

import contextlib
import socket
import ssl
import threading
import time
from types import SimpleNamespace

import pytest
import trustme
from botocore.exceptions import CredentialRetrievalError, NoCredentialsError, ParamValidationError
from botocore.retries.standard import ExponentialBackoff

from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import calling


def test_a_busy_connection_is_reused_and_an_idle_one_is_not_trusted(postfach, monkeypatch):
    ses, idle = postfach.ses, []
    monkeypatch.setattr("postfach.transport.ses.time", SimpleNamespace(time=lambda: time.time() + sum(idle)))
    ses.keep_alive = True
    postfach.submit()
    postfach.submit()
    postfach.run()
    assert ses.ports == [ses.ports[0]] * 2
    ses.dropped.update(ses.ports)
    idle.append(60)
    postfach.submit()
    assert len(postfach.run()) == len(ses.ports) == 3


def test_a_command_outlasts_ses_s_limit_of_one_call_a_second(postfach, monkeypatch):
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)
    postfach.ses.suppressed, postfach.ses.throttled_reads = ["gone@example.org"], 9
    assert [one["address"] for one in postfach.cli("suppressions", "list")] == ["gone@example.org"]
    postfach.ses.throttled_reads = 10
    with pytest.raises(Refused, match="AWS refused ListSuppressedDestinations"):
        postfach.cli("suppressions", "list")


def first_attempt(postfach):
    postfach.submit()
    postfach.run()
    (attempt,) = postfach.cli("mails", "show", postfach.mails()[0]["id"])["attempts"]
    return attempt["outcome"]


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (NoCredentialsError(), "account_fault"),
        (CredentialRetrievalError(provider="container-role", error_msg="timed out"), "temporary"),
        (ParamValidationError(report="Invalid type"), "unclear_fault"),
    ],
)
def test_an_error_before_the_request_is_no_unknown_outcome(postfach, error, outcome):
    postfach.fail(calling("SendEmail"), error)
    assert first_attempt(postfach) == outcome
    assert len(postfach.wait()) == 1


def hang_up(connection):
    connection.recv(4096)


def show_an_untrusted_certificate(connection):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with contextlib.suppress(OSError):
        tls.wrap_socket(connection, server_side=True).close()


@pytest.mark.parametrize("greet", [hang_up, show_an_untrusted_certificate])
def test_a_failed_tls_handshake_is_a_temporary_failure(postfach, monkeypatch, greet):
    def serve():
        with server.accept()[0] as connection:
            greet(connection)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL_SESV2", f"https://127.0.0.1:{server.getsockname()[1]}")
        postfach.own_session()
        assert first_attempt(postfach) == "temporary"
