"""A mail that is sent on to another address ties that person to this one mail, and to nothing else."""

import json

import pytest

from tests.harness import ses
from tests.harness.admin import Person
from tests.harness.example import VISITOR
from tests.harness.faults import calling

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
    assert (len(visitors["submissions"][0]["mails"]), OTHER in json.dumps(visitors)) == (2, False)
    assert postfach.cli("submissions", "list", "acme", "--email", OTHER) == []


@pytest.mark.parametrize("moment", ["waiting", "sending", "sent"])
def test_erasing_that_person_leaves_the_enquiry_and_no_trace_of_them(postfach, sent_on, moment):
    def erase():
        postfach.function = None
        assert postfach.cli("privacy", "erase", "acme", OTHER, "--yes")["mails"] == 1

    if moment == "sending":
        postfach.fail(calling("SendEmail"), erase)
    if moment != "waiting":
        postfach.wait()
    if moment != "sending":
        erase()
    sent = postfach.wait()
    assert (sent[-1].to == OTHER, OTHER in postfach.dump()) == (moment != "waiting", False)
    (mail,) = [mail for mail in postfach.stored(sent_on[0])["mails"] if mail["id"] == sent_on[1]]
    assert (mail["to"], mail["status"], len(mail["attempts"])) == (VISITOR, "sent", 1)
    assert postfach.cli("stats", "acme")[0]["sent"] == 3


def test_erasing_the_visitor_takes_the_other_address_with_it(postfach, sent_on):
    postfach.wait()
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert [address for address in (VISITOR, OTHER) if address in postfach.dump()] == []


def test_a_mail_that_never_reached_its_first_recipient_stays_failed_after_the_erasure(postfach):
    postfach.ses.script = [ses.REJECT]
    postfach.send("password.changed")
    postfach.run()
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", OTHER)
    postfach.wait()
    postfach.cli("privacy", "erase", "acme", OTHER, "--yes")
    assert [(mail["to"], mail["status"]) for mail in postfach.mails()] == [(VISITOR, "failed")]


def test_a_late_bounce_does_not_bring_an_erased_recipient_back(postfach, sent_on):
    mail = postfach.wait()[-1]
    postfach.cli("privacy", "erase", "acme", OTHER, "--yes")
    postfach.bounce(mail)
    assert postfach.cli("suppressions", "list") == []
