"""Each row of the outcome table, with the real client against a scripted SES."""

import pytest
from botocore.config import Config

from postfach.transport import ses as transport
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.faults import UNREACHABLE, calling


def tries(postfach):
    return [call for call in postfach.calls if call.operation == "SendEmail"]


def state(postfach):
    (mail,) = postfach.mails()
    return mail["status"], mail["retry_count"], mail["reason"]


def test_an_accepted_mail_is_sent_with_the_providers_id(postfach):
    submission = postfach.submit()
    postfach.run()
    (mail,) = postfach.stored(submission)["mails"]
    assert mail["status"] == "sent"
    assert mail["provider_id"] == "ses-1"
    assert mail["sent_at"] == "2041-03-06T09:00:00Z"
    assert [attempt["outcome"] for attempt in mail["attempts"]] == ["accepted"]


@pytest.mark.parametrize(
    ("start", "waits"),
    [
        (lambda postfach: postfach.submit(), [60, 300, 1800, 7200]),
        (lambda postfach: postfach.send("password.changed"), [60, 300, 1800]),
        (lambda postfach: postfach.send("login.code_issued", {"code": "482913"}), [10, 30, 60]),
    ],
    ids=["form", "account", "code"],
)
def test_a_temporary_failure_backs_off_then_fails_and_alerts(postfach, start, waits):
    postfach.fail_always(calling("SendEmail"), UNREACHABLE)
    start(postfach)
    postfach.run()
    for done, wait in enumerate(waits, 1):
        postfach.wait(wait - 1)
        postfach.dispatch(postfach.mails()[0]["id"])
        assert len(tries(postfach)) == done
        assert postfach.alerts == []
        postfach.wait(1)
    assert len(tries(postfach)) == len(waits) + 1
    assert state(postfach) == ("failed", len(waits), "retries_used_up")
    assert len(postfach.alerts) == 1


def test_a_short_wait_needs_no_schedule(postfach):
    postfach.fail(calling("SendEmail"), UNREACHABLE)
    postfach.send("login.code_issued", {"code": "482913"})
    assert postfach.run() == []
    postfach.clock.sleep(10)
    assert len(postfach.run()) == 1


def test_throttling_costs_no_retry(postfach):
    postfach.ses.script = [ses.THROTTLE] * 15
    postfach.submit()
    for _ in range(16):
        postfach.wait(5)
    assert state(postfach) == ("sent", 0, None)


def test_a_chain_of_delayed_queue_messages_ends(postfach):
    postfach.ses.script = [ses.THROTTLE] * 30
    postfach.submit()
    for _ in range(30):
        postfach.run()
        postfach.clock.sleep(5)
    assert len(postfach.ses.tries) == 11


def test_a_throttled_code_is_tried_again_within_the_invocation(postfach):
    postfach.ses.script = [ses.THROTTLE] * 3
    postfach.send("login.code_issued", {"code": "482913"})
    postfach.prepare()
    postfach.dispatch(postfach.queued()[0].mail)
    assert state(postfach) == ("sent", 0, None)


@pytest.mark.parametrize(
    "fault",
    [
        ses.PAUSED,
        ses.unverified("postfach@example.com"),
        (429, "TooManyRequestsException", "Daily message quota exceeded."),
        (400, "AccountSuspendedException", ""),
        (400, "MailFromDomainNotVerifiedException", ""),
        (400, "LimitExceededException", ""),
        (404, "NotFoundException", "Configuration set does not exist"),
    ],
    ids=lambda fault: fault[1],
)
def test_a_set_up_fault_holds_all_mail_with_one_probe_a_minute_until_it_is_fixed(postfach, fault):
    postfach.ses.script = [fault] * 3
    for _ in range(3):
        postfach.submit()
    for _ in range(3):
        postfach.wait()
    assert len(postfach.ses.tries) == 3
    assert {(mail["status"], mail["reason"]) for mail in postfach.mails()} == {("pending", "held")}
    (alert,) = postfach.alerts
    assert "postfach --local doctor" in alert
    # The probe, and then the rest.
    postfach.wait()
    postfach.wait()
    assert [(mail["status"], mail["retry_count"]) for mail in postfach.mails()] == [("sent", 0)] * 3


def test_an_unverified_recipient_holds_only_its_own_mail(postfach):
    postfach.ses.script = [ses.unverified(OWNER)]
    postfach.submit()
    postfach.run()
    postfach.submit(form="other")
    assert [mail.to for mail in postfach.run()] == ["desk@example.net"]
    assert [mail.to for mail in postfach.wait()] == ["desk@example.net", OWNER]


def test_one_clients_unverified_sender_holds_no_other_client_and_a_new_sender_frees_it(postfach):
    postfach.configure(sender="post@acme.example.com")
    postfach.ses.script = [ses.unverified("post@acme.example.com")]
    postfach.submit()
    postfach.run()
    postfach.submit(form="other")
    assert [mail.to for mail in postfach.run()] == ["desk@example.net"]
    postfach.configure(sender="fixed@example.com")
    assert postfach.wait()[-1].mailbox("From") == ("Acme", "fixed@example.com")


def test_held_mail_fails_at_its_deadline(postfach):
    postfach.ses.script = [ses.PAUSED] * 9
    postfach.submit()
    postfach.run()
    postfach.wait(72 * 3600 - 1)
    assert state(postfach) == ("pending", 0, "held")
    postfach.wait(1)
    assert state(postfach) == ("failed", 0, "deadline_passed")
    assert "before its deadline" in postfach.alerts[-1]


@pytest.mark.parametrize("refusal", [ses.REJECT, (400, "BadRequestException", "Illegal address")])
def test_a_permanent_refusal_fails_at_once(postfach, refusal):
    postfach.ses.script = [refusal]
    postfach.submit()
    postfach.run()
    assert state(postfach) == ("failed", 0, "refused")
    assert postfach.mails()[0]["answer"] == f"{refusal[1]}: Illegal address"


@pytest.mark.slow
@pytest.mark.parametrize("silence", [ses.ERROR_500, ses.HANG, ses.ACCEPT_AND_DROP], ids=str)
def test_no_answer_is_tried_once_waits_two_minutes_and_costs_a_retry(postfach, monkeypatch, silence):
    monkeypatch.setattr(transport, "SEND_ONCE", transport.SEND_ONCE.merge(Config(read_timeout=1)))
    postfach.ses.script = [silence]
    postfach.submit()
    postfach.run()
    postfach.wait(119)
    assert len(postfach.ses.tries) == 1
    assert state(postfach) == ("sending", 0, None)
    postfach.wait(1)
    assert state(postfach) == ("pending", 1, None)
    postfach.wait(60)
    assert len(postfach.ses.tries) == 2
    assert state(postfach) == ("sent", 1, None)


def test_an_event_from_ses_settles_a_dropped_answer_without_a_duplicate(postfach):
    postfach.ses.script = [ses.ACCEPT_AND_DROP]
    postfach.submit()
    (mail,) = postfach.run()
    postfach.report(mail, "Send")
    postfach.wait(120)
    assert len(postfach.wait(3600)) == 1
    assert state(postfach) == ("sent", 0, None)


def test_redirect_all_to_keeps_staging_away_from_real_people(postfach):
    postfach.redeploy(redirect_all_to="staging@example.net")
    postfach.send("password.changed")
    (mail,) = postfach.run()
    assert (mail.to, mail.message["To"], mail.message["X-Original-To"]) == ("staging@example.net",) * 2 + (VISITOR,)
    postfach.bounce(mail)
    assert postfach.cli("suppressions", "list") == []
