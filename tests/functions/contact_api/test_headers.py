"""Names, subjects and addresses, which Python's `email` package gets wrong differently in each version."""

import re
from email.header import decode_header, make_header

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.data.example import OWNER, VISITOR

NAMES = [
    "Beispiel Handels- und Vertriebsgesellschaft Nord und Partner, Abteilung Einkauf und Lager",
    "Müller-Lüdenscheidt, Jörg (Geschäftsführung) – Großhändler für Süßwaren & Söhne GmbH, Köln",
    'O\'Brien "The <Boss>" \\ Jr.; a@b.example',
    "=?utf-8?q?someone?= else",
    "山田 太郎 😀",
]
WORDS = st.sampled_from(["Prüfung", "über", "März", "Anfrage", "Größe,", '"Angebot"', "a" * 80, "😀", "=?", "?=", "_"])


def notified(postfach, **fields):
    postfach.submit({"email": VISITOR, **fields})
    return postfach.run()[-1]


def test_names_survive(postfach):
    for name in NAMES:
        assert notified(postfach, name=name).mailbox("Reply-To") == (name, VISITOR)


@pytest.mark.slow
def test_subjects_survive_folding(postfach):
    @given(st.lists(WORDS, min_size=1, max_size=10).map(" ".join))
    def check(subject):
        postfach.clock.sleep(3600)
        mail = notified(postfach, _subject=subject)
        assert mail.subject == subject
        assert str(make_header(decode_header(dict(mail.message.raw_items())["Subject"]))) == subject

    check()


def test_a_line_break_in_a_header_becomes_one_space(postfach):
    for line_break in ("\r\n", "\n", "\r", "\u2028", "\u2029", "\x85", "\x0b", "\x0c", "\x1e"):
        mail = notified(postfach, name=f"Test{line_break}Kunde", _subject=f"Frage{line_break}Bcc: third@example.net")
        assert mail.subject == "Frage Bcc: third@example.net"
        assert mail.mailbox("Reply-To")[0] == "Test Kunde"
        assert mail.to == OWNER
        assert mail.message["Bcc"] is None


def test_an_endless_name_or_subject_is_cut_in_the_header_and_whole_in_the_text(postfach):
    for letter in 'x"😀':
        mail = notified(postfach, name=letter * 5000, _subject=letter * 6000)
        assert max(map(len, mail.raw.split(b"\r\n"))) <= 998
        assert mail.subject[-1] == "…"
        assert letter * 6000 in mail.text


def test_addresses_are_cleaned_and_converted(postfach):
    for field, typed, sent in [
        ("email", "\u200b\ufeff gast@example.org\xa0\u200e\n", "gast@example.org"),
        ("E-Mail", "O'Brien+shop@EXAMPLE.org", "O'Brien+shop@example.org"),
        ("EMAIL", "info@straße.example.org", "info@xn--strae-oqa.example.org"),
        ("_replyto", "a=?b@example.org", "a=?b@example.org"),
    ]:
        postfach.submit({field: typed})
        assert re.search(rb"Reply-To: (.*)\r", postfach.run()[-1].raw)[1].decode() == sent


def test_an_address_that_ses_cannot_take_is_refused(postfach):
    for typed in [
        "no address",
        "jörg@example.org",
        "a@example.org, b@example.org",
        "a@example.org\nBcc: b@example.org",
        "Ada <a@example.org>",
        "a@localhost",
        "a..b@example.org",
        "=?utf-8?q?x?=@example.org",
        "a" * 65 + "@example.org",
        "a" * 100_000,
    ]:
        assert postfach.post({"E-Mail": typed}).errors == [("TYPE_EMAIL", "E-Mail")], typed[:80]
    assert postfach.post([("email", "a@example.org"), ("email", "b@example.org")]).errors == [("TYPE_EMAIL", "email")]


def test_replyto_outranks_email(postfach):
    assert notified(postfach, _replyto="first@example.org").mailbox("Reply-To") == ("", "first@example.org")
