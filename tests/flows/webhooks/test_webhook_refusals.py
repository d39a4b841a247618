"""Answers that no retry changes."""

import threading

import pytest

from postfach.transport import webhook_client
from tests.harness.users.admin import Person

REFUSALS = [
    ("slack", 400, b"invalid_payload", "HTTP 400 invalid_payload"),
    ("slack", 403, b"action_prohibited", "HTTP 403 action_prohibited"),
    ("slack", 403, b"<h1>Forbidden</h1>", "HTTP 403"),
    ("discord", 400, b'{"code": 50006}', "HTTP 400"),
    ("discord", 403, b"", "HTTP 403"),
]
GONE = [
    ("slack", 403, b"invalid_token", "HTTP 403 invalid_token"),
    ("slack", 404, b"no_service\n", "HTTP 404 no_service"),
    ("slack", 404, b"channel_not_found", "HTTP 404 channel_not_found"),
    ("slack", 410, b"channel_is_archived", "HTTP 410 channel_is_archived"),
    ("discord", 401, b"", "HTTP 401"),
    ("discord", 404, b"", "HTTP 404"),
    ("teams", 410, b"", "HTTP 410"),
]


@pytest.fixture
def answered(postfach, hook):
    """Adds a webhook whose receiver gives these answers to an enquiry's call. Gives the receiver."""

    def call(format_, *answers):
        receiver = hook("acme", "--format", format_)
        receiver.answers = list(answers)
        receiver.post = postfach.submit()
        postfach.run()
        return receiver

    return call


def only_call(postfach, receiver):
    (call,) = postfach.cli("webhooks", "log", receiver.id)
    return call


def state(postfach):
    return postfach.cli("webhooks", "list")[0]["state"]


@pytest.mark.parametrize(("format_", "status", "body", "shown"), REFUSALS + GONE)
def test_a_permanent_refusal_is_tried_once_and_shows_its_reason(postfach, answered, format_, status, body, shown):
    receiver = answered(format_, (status, body))
    postfach.wait(600)
    assert len(receiver.calls) == 1
    assert only_call(postfach, receiver)["reason"] == "refused"
    assert only_call(postfach, receiver)["answer"] == shown


@pytest.mark.parametrize(("format_", "status", "body"), [case[:3] for case in REFUSALS])
def test_a_refusal_of_one_message_alerts_and_leaves_the_webhook_on(postfach, answered, format_, status, body):
    receiver = answered(format_, (status, body))
    (alert,) = postfach.alerts
    assert f"webhooks log {receiver.id}" in alert
    assert "switched off" not in alert
    postfach.submit()
    postfach.run()
    assert len(receiver.calls) == 2
    assert state(postfach) == "active"


@pytest.mark.parametrize(("format_", "status", "body"), [case[:3] for case in GONE])
def test_a_gone_or_revoked_webhook_is_switched_off_with_one_alert(postfach, answered, format_, status, body):
    answered(format_, (status, body))
    (alert,) = postfach.alerts
    assert "switched off" in alert
    assert state(postfach) == "disabled"


@pytest.mark.parametrize(
    ("format_", "status", "body"),
    [("slack", 500, b"no_service"), ("slack", 429, b"rate_limited"), ("json", 400, b""), ("json", 404, b"")],
)
def test_any_other_failure_is_tried_again(postfach, answered, format_, status, body):
    assert only_call(postfach, answered(format_, (status, body)))["status"] == "sent"


@pytest.mark.parametrize(
    ("format_", "body"),
    [
        ("slack", b"see https://evil.example for_more"),
        ("slack", b"no_service\x1b[2J"),
        ("slack", b"\xff\xfe"),
        ("slack", b"a_" + b"b" * 63),
        ("json", b"ada_lovelace"),
    ],
)
def test_nothing_of_a_body_is_kept_but_an_error_code_of_slacks(postfach, answered, format_, body):
    assert only_call(postfach, answered(format_, (410, body)))["answer"] == "HTTP 410"


@pytest.mark.parametrize(
    "rest",
    [b"\r\nno_", b"Content-Length: 99\r\n\r\nno_service", b"Transfer-Encoding: chunked\r\n\r\nnonsense\r\n"],
    ids=["stalled", "short", "malformed"],
)
def test_a_refusal_counts_although_its_body_is_broken(postfach, answered, monkeypatch, rest):
    over = threading.Event()

    def stall(connection):
        connection.sendall(b"HTTP/1.1 400 No\r\n" + rest)
        over.wait(10)

    monkeypatch.setattr(webhook_client, "MAX_SECONDS", 0.5)
    call = only_call(postfach, answered("slack", stall))
    over.set()
    assert call["reason"] == "refused"
    assert call["answer"] == "HTTP 400"


@pytest.mark.parametrize("rest", [b"\r\n", b"Transfer-Encoding: chunked\r\n\r\n-1\r\n"], ids=["plain", "chunked"])
def test_a_long_body_is_not_read_to_its_end(postfach, answered, rest):
    sent_whole = threading.Event()

    def flood(connection):
        connection.sendall(b"HTTP/1.1 400 No\r\n" + rest + b"x" * 50_000_000)
        sent_whole.set()

    assert only_call(postfach, answered("slack", flood))["answer"] == "HTTP 400"
    assert not sent_whole.is_set()


def test_the_admin_shows_why_a_message_was_refused_and_that_its_webhook_is_still_on(postfach, answered):
    receiver = answered("slack", (400, b"invalid_payload"))
    client = Person.invited(postfach, scope="acme", role="inbox")
    page, overview = client.get(f"/admin/inbox/{receiver.post}").text, client.get("/admin/overview").text
    assert "HTTP 400 invalid_payload" in page
    assert "The receiver refused it for good" in page
    assert "is failing" in overview
    assert "switched off" not in overview
