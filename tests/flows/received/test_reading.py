"""What is read from a received mail, whichever program wrote it."""

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.users.conversation import mail

HEAD = f"From: {VISITOR}\nTo: {OWNER}\n".encode()
HISTORIES = {
    "Thunderbird": "Am 02.01.41 um 09:00 schrieb Acme:\n> Alt\n>\n> Älter",
    "Gmail": "Acme <office@example.com> schrieb am Mi., 2. Jan.\n2041, 09:00:\n\n> Alt",
    "Outlook": "________________________________\nVon: Acme <office@example.com>\nGesendet: Mittwoch\nAn: Ada\n\nAlt",
    "Outlook for Mac": "From: Acme <office@example.com>\nReply-To: Ada <ada@example.org>\nDate: Today\nTo: Ada\n\nAlt",
    "Apple Mail": "> Am 02.01.2041 um 09:00 schrieb Acme <office@example.com>:\n>\n> Alt",
}


def read(enquiry, raw):
    enquiry.postfach.deliver(raw, enquiry.address)
    return enquiry.received[-1]


@pytest.mark.parametrize("history", HISTORIES.values(), ids=HISTORIES)
def test_the_history_is_set_apart_and_kept(enquiry, history):
    own = "Ja, bitte.\n\n  Zimmer 2\nE-Mail: ada@example.org"
    found = read(enquiry, mail(VISITOR, OWNER, f"{own}\n\n{history}"))
    assert (found["text"], found["quoted"]) == (own, history)


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Ja.\n\nOn Monday, Acme wrote:\n> Old\n\nPS: with a dog", "Ja.\n\n\nPS: with a dog"),
        ("On Monday, Acme wrote:\n> When?\nFriday", "Friday"),
        ("On Monday, Acme wrote:\n> When?\nFriday\n> Who?\nWe\n> Regards", "> When?\nFriday\n> Who?\nWe"),
        ("From: Acme <a@example.com>\nTo: Ada\n\nForwarded", "From: Acme <a@example.com>\nTo: Ada\n\nForwarded"),
    ],
)
def test_words_below_a_quote_and_a_bare_forward_are_shown(enquiry, text, own):
    assert read(enquiry, mail(VISITOR, OWNER, text))["text"] == own


def test_charsets_encoded_names_html_and_split_texts(enquiry):
    found = read(
        enquiry,
        HEAD + b"Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe aus K=C3=B6ln?=\nContent-Type: multipart/mixed; boundary=b\n\n"
        b"--b\nContent-Type: text/html; charset=iso-8859-1\n\n<p>5 \x80 <img src='https://a.example/x'><script>x</script>\n"
        b'--b\nContent-Type: application/pdf; name="=?utf-8?q?S=C3=BCd.pdf?="\n\nPDF\n'
        b"--b\nContent-Type: text/html\n\n<p>&lt;b&gt; \x00below\n--b--\n",
    )
    assert (found["subject"], found["text"]) == ("Grüße aus Köln", "5 €\n\n<b> below")
    assert found["files"] == [{"name": "Süd.pdf", "size": 3}]


NESTED = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(3000))
HOSTILE = {
    "nested": HEAD + NESTED,
    "many parts": HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\n" * 100_000,
    "many lines": HEAD + b"\n" * 2_000_000,
    "long text": HEAD + b"\n" + b"On " * 1_000_000,
    "many tags": HEAD + b"Content-Type: text/html\n\n" + b"<b>" * 400_000,
}


@pytest.mark.parametrize("raw", HOSTILE.values(), ids=HOSTILE)
def test_a_mail_that_cannot_be_read_whole_is_filed_and_kept_as_it_came(postfach, enquiry, raw):
    found = read(enquiry, raw)
    assert (found["from"], found["is_whole"]) == (VISITOR, False)
    assert [content.endswith(raw) for content in postfach.files().values()] == [True]


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"\xff\xfe no header",
        b"From: " + b"(" * 9000 + b"\nTo: \xe4@\nSubject: =?utf-7?q?+2AA-?= =?x?b?\xff?=\n\n",
        HEAD + b"Content-Type: text/plain; charset*=x''%00; name*0*=a; name*=b" + b';"' * 500_000 + b"\n\nText",
        HEAD + b"X: y\n" * 200_000,
    ],
    ids=["empty", "no header", "broken headers", "endless parameters", "endless headers"],
)
def test_a_malformed_mail_is_filed(enquiry, raw):
    assert read(enquiry, raw)["kind"] == "message"


def test_the_files_of_a_mail_with_a_virus_are_not_kept(postfach, enquiry):
    enquiry.write(files=[("a.pdf", b"VIRUS")], X_SES_Virus_Verdict="FAIL")
    (found,) = enquiry.received
    assert (found["text"], found["files"], found["has_virus"], postfach.files()) == ("Hello", [], True, {})
