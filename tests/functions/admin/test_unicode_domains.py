"""An address is stored with its domain in Punycode. People see it, and search for it, as they write it."""

import re

import pytest

from tests.harness.users.admin import Person, words

GUEST, OFFICE = "hans@müller.example", "post@bäckerei.example"


@pytest.fixture
def enquiry(postfach):
    postfach.configure({"reply_to": OFFICE}, notify=[OFFICE], origins=["https://bäckerei.example"])
    # Chrome posts an address field like this.
    identifier = postfach.submit({"email": "hans@xn--mller-kva.example", "message": "Hallo"})
    postfach.cli("submissions", "reply", identifier, "--message", "Gern")
    postfach.run()
    return identifier


def test_no_page_shows_punycode(postfach, enquiry):
    agency = Person.invited(postfach, scope="system")
    postfach.cli("blocks", "add", "acme", "--sender", "@müller.example")
    postfach.cli("users", "invite", OFFICE, "--scope", "acme/www", "--role", "inbox")
    mails = [f"mails/{mail['id']}" for mail in postfach.mails()]
    for page in ("inbox", f"inbox/{enquiry}", "mails", *mails, "blocks", "forms", "settings", "people", "audit"):
        text = agency.get(f"/admin/{page}?scope=acme/www/contact&show={'all' * (page == 'inbox')}").text
        assert re.findall(r".{0,40}xn--", text) == [], page
        assert "müller.example" in text or "bäckerei.example" in text, page


def test_the_notification_shows_the_address_as_it_was_typed(postfach, enquiry):
    notification = next(mail for mail in postfach.ses.accepted if "Reply to this email" in mail.text)
    assert notification.text.count(GUEST) == 2


@pytest.mark.parametrize("search", [GUEST, "MÜLLER", "hans@xn--mller-kva.example"])
def test_both_spellings_are_found(postfach, enquiry, search):
    office = Person.invited(postfach, "inbox")
    assert GUEST in words(office.get(f"/admin/mails?q={search}"))
    assert GUEST in words(office.get(f"/admin/inbox?show=all&q={search}"))


def test_a_domain_that_mixes_in_a_cyrillic_letter_stays_punycode(postfach):
    postfach.submit({"email": "service@p\N{CYRILLIC SMALL LETTER A}ypal.example"})
    assert "service@xn--pypal-4ve.example" in words(Person.invited(postfach, "inbox").get("/admin/inbox"))
