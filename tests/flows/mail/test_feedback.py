"""What SES reports after it has taken a mail."""

from itertools import permutations

import pytest

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.tenancy.actor import Actor, Grant, Role
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import topology
from postfach.operations.mail import suppressions
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import answering, calling


@pytest.fixture
def sent(postfach):
    postfach.submit()
    return postfach.run()[0]


def deliveries(postfach):
    return [mail["delivery"] for mail in postfach.mails()]


def test_a_bounce_wins_in_any_order_and_however_often_it_comes(postfach):
    orders = list(permutations(["Delivery", "DeliveryDelay", "Bounce"]))
    for number in range(len(orders)):
        postfach.send("password.changed", email=f"user{number}@example.org")
    for mail, order in zip(postfach.run(), orders, strict=True):
        for kind in ("Send", *order, *order, "Send"):
            postfach.report(mail, kind, bounce={"bounceType": "Permanent", "bounceSubType": "SomethingNew"})
    assert deliveries(postfach) == ["bounced"] * 6
    assert postfach.alerts == []


def test_an_event_may_beat_the_dispatchers_own_write(postfach):
    postfach.ses.script = [lambda mail: postfach.report(mail, "Delivery")]
    postfach.submit()
    postfach.run()
    assert [(mail["status"], mail["delivery"]) for mail in postfach.mails()] == [("sent", "delivered")]
    assert postfach.cli("stats", "acme")[0]["sent"] == 1


def test_a_late_event_turns_a_failed_mail_into_a_sent_one(postfach):
    postfach.configure(retry_seconds=[])
    postfach.ses.script = [ses.ACCEPT_AND_DROP]
    postfach.submit()
    (mail,) = postfach.run()
    postfach.wait(120)
    assert postfach.mails()[0]["status"] == "failed"
    postfach.report(mail, "Delivery")
    assert [(mail["status"], mail["failed_at"]) for mail in postfach.mails()] == [("sent", None)]


def test_a_bounced_notification_alerts_and_suppresses_that_address_for_that_tenant(postfach, sent):
    postfach.bounce(sent)
    assert "A notification bounced" in postfach.alerts[0]
    postfach.submit()
    postfach.send("password.changed", email=OWNER.upper(), key=postfach.cli("api-keys", "create", "other/www")["key"])
    postfach.send("password.changed")
    assert sorted(mail.to for mail in postfach.run()[1:]) == ["OFFICE@example.com", VISITOR]
    assert [(mail["to"], mail["reason"]) for mail in postfach.cli("mails", "list", "acme", "--status", "failed")] == [
        (OWNER, "suppressed")
    ]


@pytest.mark.parametrize(
    ("report", "delivery", "suppressed"),
    [
        (lambda postfach, mail: postfach.bounce(mail, "Transient", diagnosis=None), "delivered", 0),
        (lambda postfach, mail: postfach.bounce(mail, "Transient", "MailboxFull"), "bounced", 0),
        (lambda postfach, mail: postfach.bounce(mail, "Undetermined", "Undetermined"), "bounced", 0),
        (lambda postfach, mail: postfach.report(mail, "Reject", reject={"reason": "Bad content"}), "bounced", 0),
        (lambda postfach, mail: postfach.report(mail, "Complaint", complaint={}), "complained", 1),
        (
            lambda postfach, mail: postfach.report(mail, "Complaint", complaint={"complaintFeedbackType": "not-spam"}),
            "delivered",
            0,
        ),
        (lambda postfach, mail: postfach.report(mail, "SomethingNew"), "delivered", 0),
    ],
    ids=["out of office", "full", "undetermined", "virus", "complaint", "not spam", "unknown"],
)
def test_only_a_permanent_bounce_or_a_complaint_suppresses(postfach, sent, report, delivery, suppressed):
    postfach.report(sent, "Delivery")
    report(postfach, sent)
    assert deliveries(postfach) == [delivery]
    assert len(postfach.cli("suppressions", "list")) == suppressed


@pytest.mark.parametrize(
    "message", ["Successfully validated SNS topic for Amazon SES event publishing.", '{"mail": {}}']
)
def test_what_is_not_about_our_mail_is_passed_over(postfach, sent, message):
    postfach.invoke(topology.FEEDBACK, {"Records": [{"Sns": {"Message": message}}]})
    assert deliveries(postfach) == [None]


def test_lifting_a_suppression_covers_ses_s_list_and_lets_the_mail_be_retried(postfach, sent):
    postfach.bounce(sent)
    postfach.ses.suppressed = ["stranger@example.org", "Office@example.com"]
    listed = [(one["address"], one["list"]) for one in postfach.cli("suppressions", "list", "acme")]
    assert listed == [(OWNER, "acme"), ("Office@example.com", "SES")]
    with pytest.raises(Refused, match=f"suppressions remove acme {OWNER}"):
        postfach.cli("mails", "retry", postfach.mails()[0]["id"])
    assert postfach.cli("suppressions", "remove", "acme", OWNER)["lists"] == ["acme", "SES"]
    assert [one["address"] for one in postfach.cli("suppressions", "list")] == ["stranger@example.org"]
    postfach.cli("mails", "retry", postfach.mails()[0]["id"])
    assert [mail.to for mail in postfach.wait()] == [OWNER, OWNER]


def test_a_late_report_on_the_first_round_concerns_its_own_address_and_not_the_retry(postfach, sent):
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", "new@example.com")
    postfach.bounce(sent)
    assert [mail.to for mail in postfach.wait()] == [OWNER, "new@example.com"]
    assert deliveries(postfach) == [None]
    assert [one["address"] for one in postfach.cli("suppressions", "list")] == [OWNER]


def test_a_suppression_can_be_lifted_in_the_sandbox(postfach, sent):
    postfach.bounce(sent)
    postfach.fail(
        calling("ListSuppressedDestinations"), lambda: answering(400, {"Error": {"Code": "BadRequestException"}})
    )
    assert postfach.cli("suppressions", "remove", "acme", OWNER)["lists"] == ["acme"]


def test_after_a_mailbox_has_died_its_notifications_go_to_a_new_one_and_the_bounce_stays_on_record(postfach, sent):
    postfach.bounce(sent)
    bounced = postfach.mails()[0]["id"]
    postfach.submit()
    postfach.send("password.changed", email=OWNER)
    postfach.run()
    postfach.cli("mails", "retry", bounced, "--to", "new@example.com")
    postfach.cli("mails", "retry", "--all-failed", "acme", "--to", "new@example.com")
    assert [(mail.to, mail.subject) for mail in postfach.wait()[1:]] == [
        ("new@example.com", "New enquiry via Acme")
    ] * 2
    first = postfach.cli("mails", "show", bounced)["attempts"][0]
    assert first["delivery"] == "bounced"
    assert "Permanent (General) 550" in first["detail"]


def test_a_tenants_admin_cannot_lift_ses_s_account_wide_suppression(postfach, sent):
    postfach.bounce(sent)
    postfach.ses.suppressed = [OWNER, VISITOR]
    admin = Actor("anna@example.com", (Grant(Scope("acme"), Role.ADMIN),))
    assert suppressions.remove(admin, postfach.wiring.ses, Scope("acme"), Address(OWNER)) == ["acme"]
    with pytest.raises(Invalid):
        suppressions.remove(admin, postfach.wiring.ses, Scope("acme"), Address(VISITOR))
    assert postfach.ses.suppressed == [OWNER, VISITOR]
