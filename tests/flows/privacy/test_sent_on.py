"""A mail that is sent on to another address ties that person to this one mail, and to nothing else."""

import json

import pytest

from tests.harness.data.example import VISITOR
from tests.harness.servers import ses
from tests.harness.stack.faults import calling
from tests.harness.users.admin import Person

OTHER = "bea@example.org"


@pytest.fixture(params=["contact_confirmation", "contact_reply"])
def sent_on(postfach, request):
    """Gives the submission and its mail, which went to the visitor and is now on its way to another person."""
    postfach.configure(send_confirmation=True)
    submission = postfach.submit({"email": VISITOR, "_subject": "PRIVATE", "message": "PRIVATE"})
    Person.invited(postfach).post(f"/admin/inbox/{submission}/reply", message="About PRIVATE")
    postfach.run()
    (mail,) = [mail["id"] for mail in postfach.mails() if mail["template"] == request.param]
    postfach.cli("mails", "retry", mail, "--to", OTHER)
    return submission, mail


def export(postfach, address):
    return postfach.cli("privacy", "export", "acme", address)


def test_neither_persons_export_holds_the_others_data(postfach, sent_on):
    postfach.ses.script = [(400, "MessageRejected", f"Illegal address {OTHER}")]
    postfach.wait()
    theirs, visitors = export(postfach, OTHER), export(postfach, VISITOR)
    assert [(mail["id"], len(mail["attempts"])) for mail in theirs["mails"]] == [(sent_on[1], 1)]
    assert [word for word in ("PRIVATE", VISITOR) if word in json.dumps(theirs)] == []
    assert len(visitors["submissions"][0]["mails"]) == 2
    assert OTHER not in json.dumps(visitors)
    assert postfach.cli("submissions", "list", "acme", "--email", OTHER) == []


@pytest.mark.parametrize("moment", ["waiting", "sending", "sent"])
def test_erasing_that_person_leaves_the_enquiry_and_no_trace_of_them(postfach, sent_on, moment):
    def erase():
        assert postfach.cli("privacy", "erase", "acme", OTHER, "--yes")["mails"] == 1

    if moment == "sending":
        postfach.fail(calling("SendEmail"), erase)
    if moment != "waiting":
        postfach.wait()
    if moment != "sending":
        erase()
    sent = postfach.wait()
    assert (sent[-1].to == OTHER) == (moment != "waiting")
    assert OTHER not in postfach.dump()
    (mail,) = [mail for mail in postfach.stored(sent_on[0])["mails"] if mail["id"] == sent_on[1]]
    assert mail["to"] == VISITOR
    assert mail["status"] == "sent"
    assert len(mail["attempts"]) == 1
    assert postfach.cli("stats", "acme")[0]["sent"] == 3


def test_erasing_the_visitor_takes_the_other_address_with_it(postfach, sent_on):
    postfach.wait()
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert [address for address in (VISITOR, OTHER) if address in postfach.dump()] == []


def test_a_mail_that_never_reached_its_first_recipient_stays_failed_after_the_erasure(postfach, capsys):
    postfach.ses.script = [ses.REJECT]
    postfach.send("password.changed")
    postfach.run()
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", OTHER)
    postfach.wait()
    postfach.cli("privacy", "erase", "acme", OTHER, "--yes")
    assert [(mail["to"], mail["status"]) for mail in postfach.mails()] == [(VISITOR, "failed")]
    assert capsys.readouterr().err == ""


def test_a_late_bounce_does_not_bring_an_erased_recipient_back(postfach, sent_on):
    mail = postfach.wait()[-1]
    postfach.cli("privacy", "erase", "acme", OTHER, "--yes")
    postfach.bounce(mail)
    assert postfach.cli("suppressions", "list") == []


@pytest.mark.parametrize("is_sent", [False, True])
def test_a_reply_to_a_corrected_address_is_that_persons_and_never_falls_to_the_first(postfach, is_sent):
    submission = postfach.submit({"email": VISITOR, "message": "PRIVATE"})
    postfach.run()
    postfach.cli("submissions", "reply", submission, "--message", "FOR BEA", "--to", OTHER)
    if is_sent:
        postfach.run()
    theirs = export(postfach, OTHER)
    assert [mail["message"] for mail in theirs["mails"]] == ["FOR BEA"]
    assert theirs["mentions"] == [submission]
    assert "PRIVATE" not in json.dumps(theirs)
    assert postfach.cli("privacy", "erase", "acme", OTHER, "--yes")["mentions"] == [submission]
    assert postfach.cli("mails", "retry", "--all-failed", "acme") == []
    assert VISITOR not in [mail.to for mail in postfach.wait()]
    assert [word for word in ("FOR BEA", OTHER, "PRIVATE") if word in postfach.dump()] == ["PRIVATE"]


def test_a_reply_can_be_repeated_after_an_earlier_one_was_erased(postfach):
    submission = postfach.submit()
    for to in (OTHER, VISITOR):
        postfach.cli("submissions", "reply", submission, "--message", "Hello", "--to", to)
    postfach.run()
    postfach.cli("privacy", "erase", "acme", OTHER, "--yes")
    postfach.clock.sleep(2 * 86400)
    postfach.cli("submissions", "reply", submission, "--message", "Hello")
    assert [mail.to for mail in postfach.run()].count(VISITOR) == 2
