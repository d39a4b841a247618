"""How many of a webhook's calls are in flight at once."""

import threading
from collections import Counter
from unittest import mock

import pytest

from postfach.foundation import clock
from postfach.transport import webhook_client
from tests.harness.stack.call_queue import CallQueue

CONTACT = "acme/www/contact"


@pytest.fixture
def queue(postfach):
    postfach.configure(posts_per_10_minutes=1000, notifications_per_hour=1000)
    return CallQueue(postfach)


def submit(postfach, count):
    for _ in range(count):
        postfach.submit()


def in_flight(queue, webhook):
    """How many calls arrived together, batch by batch."""
    return list(Counter(queue.arrivals[webhook]).values())


def outcomes(postfach, webhook):
    return Counter(call["reason"] or call["status"] for call in postfach.cli("webhooks", "log", webhook))


@pytest.mark.slow
def test_a_quick_program_gets_twice_as_many_calls_each_time_up_to_twenty(postfach, queue):
    program = queue.webhook(CONTACT, 0.25)
    submit(postfach, 55)
    queue.run(10)
    assert in_flight(queue, program) == [1, 2, 4, 8, 16, 20, 4]


@pytest.mark.parametrize(("seconds", "kind"), [(0.25, "slack"), (0.25, "teams"), (3, "json")])
def test_a_chat_and_a_slow_program_get_one_call_at_a_time(postfach, queue, seconds, kind):
    webhook = queue.webhook(CONTACT, seconds, "--format", kind)
    submit(postfach, 4)
    queue.run(20)
    assert in_flight(queue, webhook) == [1, 1, 1, 1]


def test_a_program_that_begins_to_fail_gets_one_call_at_a_time(postfach, queue):
    program = queue.webhook(CONTACT, 0.25)
    queue.answers = [webhook_client.Response(status, "") for status in (200, 200, *[500] * 20)]
    submit(postfach, 6)
    queue.run(1)
    assert in_flight(queue, program) == [1, 2, 1, 1, 1, 1]


def test_a_success_does_not_end_the_pause_that_another_answer_of_its_batch_asked_for(postfach, hook):
    receiver = hook(CONTACT)
    receiver.answers = [200, (429, {"Retry-After": "600"}), 200]
    submit(postfach, 5)
    postfach.run()
    assert len(receiver.calls) == 3
    postfach.wait(11 * 60)
    assert outcomes(postfach, receiver.id) == {"sent": 5}


def test_a_batch_that_finds_its_webhook_gone_alerts_once(postfach, hook):
    receiver = hook(CONTACT)
    receiver.answers = [200, 410, 410]
    for _ in range(4):
        postfach.submit()
        postfach.prepare()
        postfach.clock.sleep(1)
    postfach.run()
    assert outcomes(postfach, receiver.id) == {"sent": 1, "refused": 2, "webhook_off": 1}
    assert len(postfach.alerts) == 1


def test_the_real_clock_has_a_batchs_calls_open_at_the_receiver_together(postfach, hook):
    both = threading.Barrier(2, timeout=10)

    def answer_with_the_other(connection):
        both.wait()
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

    receiver = hook(CONTACT)
    receiver.answers = [200, answer_with_the_other, answer_with_the_other]
    submit(postfach, 3)
    with mock.patch.object(postfach.clock, "at_once", clock.Clock().at_once):
        postfach.run()
    assert outcomes(postfach, receiver.id) == {"sent": 3}


@pytest.mark.slow
def test_a_call_whose_time_is_up_leaves_no_connection_open(postfach, hook, monkeypatch):
    closed = threading.Event()
    monkeypatch.setattr(webhook_client, "MAX_SECONDS", 0.5)
    receiver = hook(CONTACT)
    receiver.answers = [lambda connection: connection.recv(1) or closed.set()]
    postfach.cli("webhooks", "test", receiver.id)
    postfach.run()
    assert postfach.cli("webhooks", "log", receiver.id)[0]["answer"] == "No answer in time."
    assert closed.wait(10)
