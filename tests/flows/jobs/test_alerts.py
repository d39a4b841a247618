"""The operator hears of failures, and can fix their causes."""

import re

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling


def refused(postfach, form="contact"):
    postfach.ses.script = [(400, "MessageRejected", f"Illegal address {OWNER}")]
    submission = postfach.submit(form=form)
    postfach.run()
    return submission


def test_an_alert_names_the_fixing_command_and_no_person(postfach):
    refused(postfach)
    (alert,) = postfach.alerts
    assert f"postfach --local mails retry {postfach.mails()[0]['id']} --to ADDRESS" in alert
    assert "@" not in alert


def test_each_reason_alerts_at_most_once_an_hour_and_no_failure_goes_unannounced(postfach):
    refused(postfach)
    postfach.clock.sleep(600)
    refused(postfach)
    refused(postfach)
    postfach.wait(2999)
    assert len(postfach.alerts) == 1
    postfach.wait(1)
    assert len(postfach.alerts) == 2
    postfach.wait(7200)
    assert len(postfach.alerts) == 2


def test_an_alert_that_sns_did_not_take_is_sent_later(postfach):
    postfach.fail(calling("Publish"), UNREACHABLE)
    refused(postfach)
    assert postfach.alerts == []
    postfach.wait()
    assert len(postfach.alerts) == 1


def test_a_visitors_mistyped_address_alerts_nobody(postfach):
    postfach.configure(send_confirmation=True)
    postfach.ses.script = [lambda mail: ses.REJECT if mail.to == VISITOR else None] * 2
    postfach.submit()
    postfach.submit({"email": "typo@example.org"})
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == "typo@example.org"))
    postfach.wait()
    assert postfach.alerts == []


def test_one_command_shows_what_became_of_an_enquiry(postfach):
    submission = refused(postfach)
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", "new@example.com")
    postfach.report(postfach.wait()[0], "Delivery", delivery={"smtpResponse": "250 queued"})
    (mail,) = postfach.stored(submission)["mails"]
    assert [(one["to"], one["outcome"]) for one in mail["attempts"]] == [
        (OWNER, "refused"),
        ("new@example.com", "accepted"),
    ]
    printed = postfach.printed("submissions", "show", submission)
    assert all(text in printed for text in ("MessageRejected: Illegal address", "delivered", "250 queued"))


def test_all_failed_mails_of_a_scope_are_retried_but_not_the_wiped_ones(postfach):
    refused(postfach)
    refused(postfach, "other")
    postfach.ses.script = [ses.REJECT]
    postfach.send("login.code_issued", {"code": "482913"})
    postfach.run()
    assert len(postfach.cli("mails", "retry", "--all-failed", "acme")) == 1
    assert [mail.to for mail in postfach.wait()] == [OWNER]
    (code,) = postfach.cli("mails", "list", "acme", "--status", "failed")
    with pytest.raises(Refused, match="wiped"):
        postfach.cli("mails", "retry", code["id"])


def test_a_mail_under_way_cannot_be_retried(postfach):
    postfach.submit()
    postfach.prepare()
    with pytest.raises(Refused, match="still under way"):
        postfach.cli("mails", "retry", postfach.mails()[0]["id"])


def test_an_alert_about_account_mail_does_not_advise_sending_it_to_staff(postfach):
    postfach.ses.script = [ses.REJECT]
    postfach.send("password.changed")
    postfach.run()
    assert "--to" not in postfach.alerts[0]


def test_the_commands_of_an_alert_send_again_only_its_own_tenants_recent_mail(postfach):
    postfach.ses.script = [ses.REJECT]
    postfach.send("password.changed")
    postfach.run()
    postfach.clock.sleep(80 * 86400)
    refused(postfach, "other")
    postfach.submit()
    postfach.prepare()
    postfach.wait(72 * 3600)
    for command in re.findall("postfach --local (.*)", postfach.alerts[-1]):
        if command != "doctor":
            postfach.printed(*command.split())
    assert [mail.to for mail in postfach.wait()] == [OWNER]
