"""Calls that wait for their tenant's worker."""

import pytest

from postfach.foundation import topology
from postfach.transport import webhook_client
from tests.harness.stack.call_queue import CallQueue

CONTACT, CAREERS, MINUTE = "acme/www/contact", "acme/www/careers", 60


@pytest.fixture
def queue(postfach):
    postfach.configure(posts_per_10_minutes=1000, notifications_per_hour=1)
    return CallQueue(postfach)


def submit(postfach, count):
    for _ in range(count):
        postfach.submit()
    postfach.run()


def stored_calls(postfach):
    return [item for item in postfach.items() if item["sk"]["S"].startswith(topology.CALL_KEY_PREFIX)]


def statuses(postfach, webhook):
    return [call["reason"] or call["status"] for call in postfach.cli("webhooks", "log", webhook)]


@pytest.mark.slow
def test_a_backlog_of_400_calls_costs_about_a_message_each_and_holds_up_no_chat(postfach, queue):
    program, chat = queue.webhook(CONTACT, 10), queue.webhook(CAREERS, 0.3, "--format", "slack")
    submit(postfach, 400)
    enquired_at = postfach.clock.seconds() + 61
    queue.after(61, lambda: postfach.submit(form="careers"))
    queue.run(70 * MINUTE)
    assert len(queue.arrivals[program]) == 400
    assert queue.sent <= 401 + 70
    assert queue.arrivals[chat][0] - enquired_at <= 10


def test_a_chat_goes_before_each_of_the_tenants_programs(postfach, queue):
    for _ in range(5):
        queue.webhook(CONTACT, 15)
    chat = queue.webhook(CAREERS, 0.3, "--format", "slack")
    submit(postfach, 2)
    enquired_at = postfach.clock.seconds() + 1
    queue.after(1, lambda: [postfach.submit(form="careers") for _ in range(3)])
    queue.run(MINUTE)
    assert queue.arrivals[chat][2] - enquired_at <= 15


def test_a_quick_program_does_not_wait_for_a_slow_ones_backlog(postfach, queue):
    queue.webhook(CONTACT, 15)
    quick = queue.webhook(CONTACT, 0.25)
    submit(postfach, 10)
    began = postfach.clock.seconds()
    queue.run(MINUTE)
    assert queue.arrivals[quick][9] - began <= 15 + 10 * 0.25


def test_a_program_gets_a_turn_although_three_slow_ones_could_fill_the_workers_time(postfach, queue):
    for _ in range(3):
        queue.webhook(CONTACT, 15)
    fourth = queue.webhook(CAREERS, 1)
    submit(postfach, 15)
    postfach.clock.sleep(1)
    postfach.submit(form="careers")
    queue.run(10 * MINUTE)
    assert len(queue.arrivals[fourth]) == 1


def test_the_worker_begins_no_call_that_could_outlast_its_timeout(postfach, queue):
    program = queue.webhook(CONTACT, webhook_client.MAX_SECONDS)
    submit(postfach, 8)
    queue.run(3 * MINUTE)
    assert len(queue.arrivals[program]) == 8
    assert max(queue.invocations) < topology.WEBHOOK.timeout_seconds - 10


def test_the_schedule_wakes_a_tenant_once_and_writes_none_of_its_waiting_calls(postfach, queue):
    queue.webhook(CONTACT, 1), queue.webhook("acme", 1)
    submit(postfach, 5)
    before = stored_calls(postfach)
    queue.waiting.clear()
    postfach.wait(10 * MINUTE)
    assert len(queue.waiting) == 1
    assert stored_calls(postfach) == before


def test_a_message_that_is_lost_again_and_again_delays_its_call_by_a_minute_each_time(postfach, queue):
    program = queue.webhook(CONTACT, 1)
    submit(postfach, 1)
    for _ in range(3):
        queue.waiting.clear()
        postfach.wait(MINUTE)
    queue.run(1)
    assert len(queue.arrivals[program]) == 1


def test_a_worker_makes_only_the_calls_of_the_tenant_that_woke_it(postfach, queue):
    own = queue.webhook(CONTACT, 1)
    other = queue.webhook("other", 1)
    postfach.submit(form="other")
    postfach.run()
    queue.waiting.clear()
    submit(postfach, 1)
    queue.run(10)
    assert len(queue.arrivals[own]) == 1
    assert queue.arrivals[other] == []


@pytest.mark.parametrize("queued", [True, False])
def test_calls_that_release_0_2_0_has_left_are_made(postfach, queue, queued):
    program = queue.webhook(CONTACT, 1)
    submit(postfach, 3)
    for item in stored_calls(postfach):
        del item["owner"]
        postfach.resources.dynamodb.put_item(TableName=postfach.name, Item=item)
    if not queued:
        queue.waiting.clear()
    queue.run(10 if queued else MINUTE + 10)
    assert statuses(postfach, program) == ["sent"] * 3


def test_a_waiting_call_stays_due_where_release_0_2_0_finds_it_after_a_rollback(postfach, queue):
    queue.webhook(CONTACT, 1)
    submit(postfach, 1)
    postfach.wait(10 * MINUTE)
    (item,) = stored_calls(postfach)
    assert item[topology.DUE.partition_key]["S"] == "call"
    assert float(item[topology.DUE.sort_key]["N"]) <= postfach.clock.seconds()


def test_a_removed_webhooks_backlog_ends_at_once_without_being_made(postfach, queue):
    program = queue.webhook(CONTACT, 1)
    submit(postfach, 3)
    queue.waiting.clear()
    postfach.cli("webhooks", "remove", program)
    queue.run(MINUTE + 10)
    assert queue.arrivals[program] == []
    assert [item for item in stored_calls(postfach) if topology.DUE.partition_key in item] == []


def test_a_call_that_has_waited_72_hours_fails_and_alerts(postfach, queue):
    program = queue.webhook(CONTACT, 1)
    submit(postfach, 1)
    postfach.clock.sleep(72 * 60 * MINUTE)
    queue.run(1)
    postfach.run()
    assert statuses(postfach, program) == ["deadline_passed"]
    assert "A webhook's calls fail" in postfach.alerts[0]
