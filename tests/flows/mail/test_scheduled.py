"""A mail that an application has booked for later is listed, charged, stopped and restored like any other."""

from datetime import timedelta

import pytest

from tests.harness.data.example import COMPOSED, SHOP, VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

GRACE = "grace@example.org"
DAY = 24 * 3600


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


def listed(postfach, status, scope="acme"):
    return postfach.cli("mails", "list", scope, "--status", status)


def book(postfach, when, **fields):
    return postfach.emails(COMPOSED | {"scheduled_at": when} | fields)


@pytest.mark.parametrize("scope", ["system", "acme"])
def test_scheduled_and_canceled_mail_is_in_the_log(postfach, scope):
    postfach.compose(scheduled_at="in 2 hours")
    postfach.emails(path=f"/{postfach.compose(to=GRACE, scheduled_at='in 1 day')}/cancel")
    postfach.run()
    (scheduled,), (canceled,) = listed(postfach, "scheduled", scope), listed(postfach, "canceled", scope)
    assert scheduled["to"] == VISITOR
    assert scheduled["scheduled_at"] == "2041-03-06T11:00:00Z"
    assert canceled["to"] == GRACE
    assert canceled["reason"] == "canceled_by_application"
    assert {mail["status"] for mail in postfach.mails(scope)} == {"scheduled", "canceled"}
    admin = Person.invited(postfach, "inbox", scope)
    assert VISITOR in admin.get("/admin/mails?show=scheduled").text
    assert GRACE in admin.get("/admin/mails?show=canceled").text
    assert "Scheduled for 6 Mar 2041, 12:00" in admin.get(f"/admin/mails/{scheduled['id']}").text


def test_a_canceled_mail_is_no_failure_and_cannot_be_sent_again(postfach, hook):
    postfach.configure(SHOP | {"keep_content": True})
    receiver, mail = hook("acme"), postfach.compose(scheduled_at="in 2 hours")
    postfach.run()
    postfach.emails(path=f"/{mail}/cancel")
    assert postfach.wait(DAY) == []
    assert receiver.calls == postfach.alerts == postfach.cli("stats", "acme") == []
    with pytest.raises(Refused, match="It was canceled"):
        postfach.cli("mails", "retry", postfach.mails()[0]["id"])


@pytest.mark.parametrize("has_jobs", [False, True])
def test_moving_a_mail_moves_every_copy(postfach, has_jobs):
    mail = postfach.compose(
        to=[f"{n}@example.org" for n in range(50)],
        reply_to=[f"{n}@example.net" for n in range(40)],
        scheduled_at="in 3 days",
    )
    if has_jobs:
        postfach.run()
    postfach.emails({"scheduled_at": "in 1 hour"}, f"/{mail}", "PATCH")
    assert postfach.wait(3599) == []
    assert len(postfach.wait(1)) == 50


def test_a_mail_is_charged_to_the_day_on_which_it_leaves(postfach):
    postfach.configure(SHOP | {"mails_per_day": 2})
    assert book(postfach, "in 3 days", cc=GRACE).status == 200
    assert postfach.emails(COMPOSED | {"cc": GRACE}).status == 200
    postfach.clock.sleep(DAY)
    refused = book(postfach, "in 2 days")
    assert refused.status == 429
    assert "2041-03-09" in refused.json["message"]
    postfach.clock.sleep(2 * DAY)
    assert postfach.emails(COMPOSED).status == 429


def test_a_batch_that_one_day_has_no_room_for_is_charged_to_none(postfach):
    postfach.configure(SHOP | {"mails_per_day": 1})
    batch = [COMPOSED | {"scheduled_at": f"in {days} days"} for days in (1, 2, 2)]
    assert postfach.emails(batch, "/batch").status == 429
    assert postfach.emails(batch[:2], "/batch").status == 200


def test_moving_a_mail_moves_its_charge(postfach):
    postfach.configure(SHOP | {"mails_per_day": 1})
    first, _ = (postfach.compose(scheduled_at=f"in {days} days") for days in (1, 2))
    statuses = [
        postfach.emails({"scheduled_at": at}, f"/{first}", "PATCH").status
        for at in ("in 2 days", "in 25 hours", "in 3 days")
    ]
    assert statuses == [429, 200, 200]
    assert book(postfach, "in 1 day").status == 200
    assert book(postfach, "in 3 days").status == 429


def test_canceling_gives_the_allowance_back_but_not_in_an_endless_loop(postfach):
    postfach.configure(SHOP | {"mails_per_day": 2})
    for _ in range(4):
        postfach.emails(path=f"/{postfach.compose(scheduled_at='in 1 day')}/cancel")
    assert book(postfach, "in 1 day").status == 429


def test_a_mail_whose_domain_was_withdrawn_does_not_leave(postfach):
    postfach.compose(scheduled_at="in 2 hours")
    postfach.run()
    postfach.configure()
    assert postfach.wait(2 * 3600) == []
    (failed,) = listed(postfach, "failed")
    assert failed["reason"] == "sender_withdrawn"
    assert "may no longer send from that address" in postfach.alerts[0]
    postfach.configure(SHOP)
    postfach.cli("mails", "retry", failed["id"])
    assert len(postfach.wait()) == 1


@pytest.fixture(params=["with its job", "before its job"])
def restored(request, postfach, back_up, empty):
    postfach.compose(scheduled_at="in 20 days")
    if request.param == "with its job":
        postfach.run()
    arguments, restored = back_up(), empty()
    restored.cli("restore", *arguments, "--with-keys")
    restored.key = postfach.key
    return restored


def test_after_a_restore_it_is_listed_as_stopped_and_a_retry_puts_it_back_on_its_time(restored):
    restored.wait(10 * DAY)
    (stopped,) = listed(restored, "failed")
    assert stopped["reason"] == "restored"
    assert "Nothing needs" not in Person.invited(restored).get("/admin").text
    restored.cli("mails", "retry", "--all-failed", "acme")
    assert len(listed(restored, "scheduled")) == 1
    assert restored.wait(10 * DAY - 1) == []
    assert len(restored.wait(1)) == 1
    assert restored.alerts == []


def test_the_operator_is_alerted_if_a_stopped_mails_time_comes_and_has_a_week_from_then(restored):
    restored.wait(20 * DAY - 1)
    assert restored.alerts == []
    restored.wait(1)
    (alert,) = restored.alerts
    assert "a restore has stopped it" in alert
    assert restored.wait(7 * DAY - 1) == []
    assert len(restored.alerts) == 1
    restored.cli("mails", "retry", restored.mails()[0]["id"])
    assert restored.wait()[0].message["Date"].datetime == restored.clock.START + timedelta(days=27, seconds=59)


def test_the_application_can_cancel_a_stopped_mail(restored):
    assert restored.emails(path=f"/{restored.mails()[0]['event']}/cancel").status == 200
    restored.wait(20 * DAY)
    assert restored.alerts == []
    assert "PRIVATE" not in restored.dump()


def test_a_lone_mail_leaves_before_another_sites_crowd_that_was_due_earlier(postfach):
    postfach.emails([COMPOSED | {"scheduled_at": "in 59 minutes"}] * 100, "/batch")
    key = postfach.cli("api-keys", "create", "acme/shop")["key"]
    postfach.emails(COMPOSED | {"to": GRACE, "scheduled_at": "in 1 hour"}, key=key)
    postfach.run()
    assert [mail.to for mail in postfach.wait(3600)].index(GRACE) == 30


def test_whether_its_content_is_kept_is_decided_when_it_leaves(postfach):
    postfach.configure(SHOP | {"keep_content": True})
    postfach.compose(scheduled_at="in 1 day")
    postfach.run()
    postfach.configure(SHOP)
    assert len(postfach.wait(DAY)) == 1
    assert "PRIVATE" not in postfach.dump()


def test_a_restore_says_which_stopped_mail_only_its_application_can_send_anew(postfach, back_up, empty, set_template):
    set_template("acme", "voucher", "<p>{{ code }}</p>")
    mail = postfach.compose(html=None, template={"id": "voucher", "variables": {"code": "X1"}}, scheduled_at="in 1 day")
    postfach.run()
    arguments = back_up()
    said = empty().printed("restore", *arguments)
    assert f"its application must send it anew: postfach --local mails show {mail}" in said
    assert "mails retry" not in said
