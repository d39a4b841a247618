"""With `reply_domain`, an enquiry's mails name a person and then Postfach in their Reply-To."""

import re

import pytest

from tests.harness.data.example import OWNER, VISITOR


def reply_to(mail):
    headers = mail.message.get_all("Reply-To", [])
    assert len(headers) <= 1
    named = [address.addr_spec for header in headers for address in header.addresses]
    return [re.sub(r"^reply\+[a-z0-9]{1,58}@replies\.example\.net$", "ours", address) for address in named]


def conversation(postfach):
    """The Reply-To of the notification and the reply's copy, and then of the confirmation and the reply."""
    submission = postfach.submit()
    postfach.run()
    postfach.cli("submissions", "reply", submission, "--message", "Gladly")
    mails = postfach.wait()
    return [reply_to(mail) for to in (OWNER, VISITOR) for mail in mails if mail.to == to]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [[VISITOR, "ours"]] * 2 + [[OWNER, "ours"]] * 2),
        ({"sender": "info@acme.example"}, [[VISITOR, "ours"]] * 2 + [["info@acme.example", "ours"], [OWNER, "ours"]]),
        ({"confidential": True}, [[], [], [OWNER, "ours"], [OWNER, "ours"]]),
    ],
)
def test_the_person_comes_first(postfach, settings, expected):
    postfach.redeploy(reply_domain="replies.example.net")
    postfach.configure(send_confirmation=True, **settings)
    assert conversation(postfach) == expected


def test_without_the_domain_nothing_changes(postfach):
    postfach.configure(send_confirmation=True)
    assert conversation(postfach) == [[VISITOR]] * 2 + [[OWNER]] * 2


def test_a_notification_without_a_visitor_a_digest_and_an_applications_mail_get_none(postfach):
    postfach.redeploy(reply_domain="replies.example.net")
    postfach.submit({"message": "Hello"})
    postfach.submit({"email": VISITOR, "_gotcha": "x"})
    postfach.send("password.changed")
    postfach.run()
    assert [reply_to(mail) for mail in postfach.wait(24 * 3600)] == [[]] * 3


@pytest.mark.parametrize(
    ("confidential", "subject"), [(False, "Re: Zimmer im Mai"), (True, "Re: Your enquiry to Acme")]
)
def test_the_next_reply_from_the_inbox_continues_the_visitors_thread(postfach, enquiry, confidential, subject):
    postfach.configure(confidential=confidential)
    answer, message = enquiry.answer(), enquiry.write(Subject="AW: Re: Zimmer im Mai")
    enquiry.write(OWNER, "chef@example.com", Subject="INTERNAL")
    postfach.cli("submissions", "reply", enquiry.id, "--message", "Booked")
    (reply,) = (sent.message for sent in postfach.wait() if sent.to == VISITOR)
    assert reply["References"].split()[1:] == [answer["Message-ID"], message["Message-ID"]]
    assert (reply["In-Reply-To"], reply["Subject"]) == (message["Message-ID"], subject)
