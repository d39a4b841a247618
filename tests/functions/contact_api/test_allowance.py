"""A stranger cannot spend the operator's money without bound."""

import itertools

import pytest

from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.operations.tenancy import configuration
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.captcha import solved

WRITES = {"PutItem", "UpdateItem", "DeleteItem", "TransactWriteItems", "PutObject"}
_numbers = itertools.count()


def post(postfach, ip=None, **fields):
    """A new post, by default from a new network."""
    number = next(_numbers)
    return postfach.post({"n": number, **fields}, ip=ip or f"2001:db8:{number:x}::1")


def statuses(postfach, count, **how):
    return [post(postfach, **how).status for _ in range(count)]


def test_past_its_allowance_a_form_refuses_posts_until_midnight_and_alerts_once(postfach):
    postfach.configure(posts_per_day=3)
    assert statuses(postfach, 5) == [200, 200, 200, 429, 429]
    postfach.redeploy()
    refused = post(postfach)
    assert refused.errors == [("RATE_LIMITED", None)]
    assert refused.headers["Retry-After"] == str(15 * 3600)
    assert "too many enquiries today" in postfach.post({"a": "b"}, accept="text/html").text
    postfach.submit(form="other")
    postfach.run()
    postfach.wait(15 * 3600 - 1)
    assert ["used up posts_per_day" in alert for alert in postfach.alerts] == [True]
    assert post(postfach).status == 429
    postfach.clock.sleep(1)
    assert post(postfach).status == 200


def test_one_network_gets_a_tenth_and_a_raised_limit_holds_at_once(postfach):
    postfach.configure(posts_per_day=20)
    assert statuses(postfach, 3, ip="203.0.113.9") + statuses(postfach, 1) == [200, 200, 429, 200]
    postfach.run()
    assert "One network" in postfach.alerts[0]
    postfach.configure(posts_per_day=30)
    assert statuses(postfach, 2, ip="203.0.113.9") == [200, 429]


def test_only_stored_posts_count_and_large_ones_count_more(postfach):
    postfach.configure(posts_per_day=8, uploads=True)
    for _ in range(3):
        postfach.redeploy()
        postfach.submit({"message": "A double click"})
        assert post(postfach, email="none").status == 422
    postfach.fail(calling("TransactWriteItems"), UNREACHABLE)
    assert post(postfach).status == 503
    assert post(postfach, message="x" * 2 * 8192).status == 200
    postfach.submit(multipart(files=[("cv", "a", bytes(2**21))]), content_type=MULTIPART, ip="203.0.113.9")
    assert statuses(postfach, 2) == [200, 429]


def test_solved_captchas_have_a_second_allowance_which_a_replay_does_not_use(postfach):
    postfach.configure(posts_per_day=2)
    first, second, third = (solved(postfach) for _ in range(3))
    assert statuses(postfach, 3) == [200, 200, 429]
    assert statuses(postfach, 3, altcha=first) + statuses(postfach, 1, altcha="wrong") == [200, 429, 429, 429]
    assert [post(postfach, altcha=proof).status for proof in (second, third)] == [200, 429]


def test_instances_learn_of_each_others_posts_within_a_minute(postfach):
    postfach.configure(posts_per_day=100)
    postfach.redeploy(form_cache_seconds=30)
    instances = [{}, {}]
    accepted = 0
    for postfach.wiring.built in instances * 5:
        accepted += statuses(postfach, 1, message="x" * 120_000).count(200)
        postfach.clock.sleep(1)
    assert accepted == 7


@pytest.mark.parametrize(
    ("settings", "fields", "status"),
    [
        ({"posts_per_day": 1}, lambda n: {"n": n}, 429),
        ({"posts_per_day": 10}, lambda n: {"n": n}, 429),
        ({"posts_per_10_minutes": 1}, lambda n: {"n": n}, 429),
        ({"active": False}, lambda n: {"n": n}, 403),
        ({}, lambda n: {"email": n}, 422),
        ({}, lambda n: {"message": "x" * 200_000}, 413),
        ({}, lambda n: {"message": "The same again"}, 200),
    ],
    ids=["form", "network", "ten minutes", "inactive", "invalid", "too large", "repeated"],
)
def test_a_repeated_refusal_or_post_writes_nothing(postfach, settings, fields, status):
    postfach.configure(**settings)
    for number in range(2):
        postfach.post(fields(number))
    postfach.calls.clear()
    assert {postfach.post(fields(number)).status for number in range(2, 6)} == {status}
    assert WRITES & {call.operation for call in postfach.calls} == set()


def test_each_form_that_closes_is_named_in_an_alert(postfach):
    postfach.configure(posts_per_day=1)
    configuration.apply(
        OPERATOR, config.parse("[tenants.other]\nposts_per_day = 1\nnotify = ['desk@example.net']").declarations
    )
    for form in ("contact", "other"):
        assert [postfach.post({"n": n}, form).status for n in range(2)] == [200, 429]
    postfach.run()
    assert sorted(alert.splitlines()[1] for alert in postfach.alerts) == [
        "Scope: acme/www/contact",
        "Scope: other/www/other",
    ]
