"""Whatever `POST /emails` answers with a 200 can be sent. `SENDABLE_EXAMPLES=5000` makes the search a long one."""

import base64
import os

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness.data.example import SHOP

AWKWARD = [
    *'\0\t\n\r\x0b\x1b\x7f\x85\xa0\u2028\u200b .,;:@<>()[]"\\=?%*/ü山😀',
    *("\r\n", "\n.\n", "\r\n ", "From ", "--=_", "=?", "?=", "=?utf-8?q?=0A?=", "=?utf-7?q?+2AA-?=", "=?a?b?a?="),
    *("data:", "//[", ".exe", ".eml", ".pdf", "<div hidden>", "</div>", "<pre>", "<![", "<!--", "&#0;", "&#xD800;"),
]
PARAMETERS = [*';="*0 (', "; charset", "; method", "; name", "; boundary", "*0=a", "*=b", "*=utf-8''%FF", "=utf-8"]
TYPES = ["text/plain", "text/calendar", "application/pdf", "message/rfc822", "Multipart/Mixed", "a.b/c+d"]
HEADERS = ["X-Note", "x-note", "Date", "Message-ID", "References", "List-Unsubscribe", "Content-Language", "X" * 76]
# The headers that Postfach writes or checks. Any other goes out as the application wrote it.
WRITTEN = ("From", "To", "Cc", "Reply-To", "Subject", "Date", "Message-ID")


def texts(longest):
    """Awkward pieces, some of them repeated until they fill several lines."""
    piece = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=5)
    run = st.builds(str.__mul__, piece, st.sampled_from([1, 1, 1, 2, 77, 1100]))
    return st.lists(run, max_size=6).map(lambda runs: "".join(runs)[:longest])


def mailboxes(domain):
    address = st.sampled_from(["ada", "grace", "o'brien+1", "a" * 64]).map(lambda local: f"{local}@{domain}")
    quoted = texts(400).map(lambda name: '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"')
    return address | st.builds("{} <{}>".format, quoted | texts(400), address)


PEOPLE = st.lists(mailboxes("example.org"), min_size=1, max_size=2)
FILES = st.fixed_dictionaries(
    {"content": st.binary(max_size=200).map(lambda content: base64.b64encode(content).decode())},
    optional={
        "filename": texts(200),
        "content_type": st.builds(
            "{};{}".format, st.sampled_from(TYPES), st.lists(st.sampled_from(PARAMETERS), max_size=8).map("".join)
        ),
        "content_id": st.sampled_from(["logo", "<a@b>", '"(=?', "a" * 200]),
    },
)
MAILS = st.fixed_dictionaries(
    {"from": mailboxes("shop.example.com"), "to": PEOPLE, "subject": texts(900), "html": texts(5000)},
    optional={
        "text": texts(5000),
        "cc": PEOPLE,
        "bcc": PEOPLE,
        "reply_to": PEOPLE,
        "headers": st.dictionaries(st.sampled_from(HEADERS), texts(3000) | st.integers(), max_size=2),
        "attachments": st.lists(FILES, max_size=3),
    },
)


def recipients(request):
    listed = [*request["to"], *request.get("cc", []), *request.get("bcc", [])]
    return sorted({one.rpartition("<")[2].removesuffix(">") for one in listed})


def assert_well_formed(mail):
    assert mail.raw.isascii()
    assert b"\0" not in mail.raw
    assert mail.raw.splitlines() == mail.raw.removesuffix(b"\r\n").split(b"\r\n")
    assert max(map(len, mail.raw.splitlines())) <= 998
    assert [defect for part in mail.message.walk() for defect in part.defects] == []
    assert [defect for name in WRITTEN for header in mail.message.get_all(name, []) for defect in header.defects] == []


def assert_intact(mail, request):
    parts = [part for part in mail.message.walk() if not part.is_multipart()]
    files = [part.get_payload(decode=True) for part in parts if "Content-Disposition" in part]
    assert sorted(files) == sorted(base64.b64decode(one["content"]) for one in request.get("attachments", []))
    bodies = {part.get_content_subtype(): part.get_content() for part in parts if "Content-Disposition" not in part}
    assert "\0" not in "".join(bodies.values())
    for field, subtype in (("html", "html"), ("text", "plain")):
        if request.get(field):
            assert bodies[subtype].encode().splitlines() == request[field].replace("\0", "").encode().splitlines()


def test_a_mail_is_refused_or_reaches_each_recipient_intact(postfach):
    postfach.configure(SHOP | {"mails_per_day": 1_000_000})
    statuses = []

    @settings(max_examples=int(os.environ.get("SENDABLE_EXAMPLES", 60)))
    @given(MAILS)
    def check(request):
        postfach.ses.reset(postfach.clock)
        # So that the mails are no burst, which would wait in the table.
        postfach.clock.sleep(60)
        statuses.append(postfach.emails(request).status)
        assert statuses[-1] == 200 or 400 <= statuses[-1] < 500
        mails = postfach.run()
        assert sorted(mail.to for mail in mails) == (recipients(request) if statuses[-1] == 200 else [])
        for mail in mails:
            assert_well_formed(mail)
            assert_intact(mail, request)

    check()
    assert statuses.count(200) > len(statuses) / 3
