"""The files of a reply."""

import base64

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.faults import Crash, calling
from tests.harness.users.admin import Person, words

QUOTE = ("Angebot Süd.pdf", b"%PDF \xff\r\n")


@pytest.fixture
def enquiry(postfach):
    submission = postfach.submit()
    postfach.run()
    return submission


@pytest.fixture
def reply(postfach, enquiry):
    admin = Person.invited(postfach, "inbox")
    cookie = "; ".join(map("=".join, admin.cookies.items()))

    def post(*files, **fields):
        body = multipart(
            {"csrf": admin.csrf, "message": "Grüße"}.items() | fields.items(), [("files", *file) for file in files]
        )
        return postfach.request("POST", f"/admin/inbox/{enquiry}/reply", body, content_type=MULTIPART, cookie=cookie)

    post.admin = admin
    return post


def test_they_reach_the_visitor_and_the_copy_and_can_be_downloaded_and_exported(postfach, enquiry, reply):
    for _ in range(2):
        assert reply(QUOTE, ("", b"")).status == 303
    assert sorted((mail.to, mail.files) for mail in postfach.run()[1:]) == [(VISITOR, [QUOTE]), (OWNER, [QUOTE])]
    link = reply.admin.get(f"/admin/inbox/{enquiry}").text.partition("/files/")[2].partition('"')[0]
    assert reply.admin.get(f"/admin/inbox/{enquiry}/files/{link}").download().body == QUOTE[1]
    (attached,) = postfach.cli("privacy", "export", "acme", VISITOR)["submissions"][0]["mails"][0]["attached"]
    assert base64.b64decode(attached["base64"]) == QUOTE[1]


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ([("a.pdf", bytes(2**21)), ("b.pdf", bytes(2**21 + 1))], "4 MB together"),
        ([(f"{number}.pdf", b"x") for number in range(11)], "takes 10 files"),
        ([("setup.exe", b"x")], "into a ZIP file"),
    ],
)
def test_files_that_cannot_go_are_refused_and_the_text_is_kept(postfach, reply, files, advice):
    page = words(reply(*files))
    assert advice in page
    assert "Grüße" in page
    assert postfach.files() == {}


def test_a_reply_that_is_stopped_leaves_none_and_takes_none_from_another(postfach, reply):
    reply(QUOTE)
    assert reply(QUOTE, ("b.pdf", b"other"), seen="stale").status == 409
    assert list(postfach.files().values()) == [QUOTE[1]]


def test_those_of_a_reply_that_crashed_go_with_the_enquiry(postfach, enquiry, reply):
    postfach.fail(calling("TransactWriteItems", "admin"), Crash())
    with pytest.raises(Crash):
        reply(QUOTE)
    postfach.cli("submissions", "delete", enquiry)
    assert postfach.files() == {}


def test_erasing_a_corrected_address_takes_only_its_own_replys_files(postfach, reply):
    reply(QUOTE)
    reply(QUOTE, ("b.pdf", b"other"), to="ada@example.net")
    postfach.cli("privacy", "erase", "acme", "ada@example.net", "--yes")
    assert list(postfach.files().values()) == [QUOTE[1]]


def test_a_reply_never_goes_without_its_file(postfach, enquiry, reply):
    reply(QUOTE)
    postfach.wiring.bucket.delete(enquiry)
    postfach.run()
    assert len(postfach.wait()) == 1
    assert postfach.stored(enquiry)["inbox_state"] == "open"
