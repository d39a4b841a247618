"""A file is attached or refused, and never dropped."""

import pytest

from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers import ses

CONTENT = bytes(range(256)) * 40 + b"\r\n--\r\n"
MEGABYTE = 1024 * 1024


@pytest.fixture
def upload(postfach):
    postfach.configure(uploads=True, required=["cv"])
    return lambda *files, form="contact": postfach.post(multipart([("a", "b")], files), form, content_type=MULTIPART)


def test_files_are_attached_under_their_own_names_and_go_with_the_submission(postfach, upload):
    names = ["Lebenslauf Müller.pdf", "a;b's.tar.gz", "mail.eml", "empty.txt", "日本語" * 25 + ".png"]
    files = [(name, b"" if "empty" in name else CONTENT) for name in names]
    submission = upload(*(("cv[]", *file) for file in files)).json["id"]
    (mail,) = postfach.run()
    assert mail.files == files
    assert mail.raw.isascii() is True
    assert max(map(len, mail.raw.split(b"\r\n"))) <= 998
    assert sorted(postfach.files()) == [f"{submission}/{number}" for number in range(5)]
    postfach.cli("submissions", "delete", submission)
    assert postfach.files() == {}


def test_a_name_loses_its_path_and_keeps_its_ending(postfach, upload):
    upload(("cv", "../../etc/a%22b.txt", CONTENT), ("cv", "😀" * 300 + ".pdf", CONTENT), ("cv", "", CONTENT))
    (mail,) = postfach.run()
    assert [name[-7:] for name, _ in mail.files] == ['a"b.txt', "😀😀😀.pdf", "file"]
    assert max(map(len, mail.raw.split(b"\r\n"))) <= 998


def test_the_limits_are_ten_files_and_four_megabytes(postfach, upload):
    assert upload(("cv", "a", CONTENT), form="other").errors == [("NO_FILE_UPLOADS", "cv")]
    assert upload(*[("cv", "a", b"1")] * 11).errors == [("TOO_MANY_FILES", None)]
    assert upload(("cv", "a", bytes(4 * MEGABYTE)), ("cv", "b", b"1")).errors == [("FILES_TOO_BIG", None)]
    assert upload(("cv", "", b"")).errors == [("REQUIRED_FIELD_MISSING", "cv")]
    assert postfach.files() == {}
    assert upload(("cv", "a", bytes(4 * MEGABYTE))).status == 200
    assert postfach.run()[0].files == [("a", bytes(4 * MEGABYTE))]


def test_a_file_type_that_ses_refuses_is_named_and_not_attached(postfach, upload):
    upload(("cv", "setup.EXE", CONTENT), ("cv", "cv.pdf", CONTENT))
    (mail,) = postfach.run()
    assert mail.files == [("cv.pdf", CONTENT)]
    assert "setup.EXE (11 kB, cannot be sent by email)" in mail.text


def test_a_mail_that_is_refused_with_its_files_goes_without_them(postfach, upload):
    postfach.ses.script = [ses.REJECT]
    upload(("cv", "cv.new", CONTENT))
    postfach.run()
    (mail,) = postfach.wait()
    assert mail.files == []
    assert "cv.new (11 kB, cannot be sent by email)" in mail.text
    assert len(postfach.files()) == 1
    postfach.cli("mails", "retry", postfach.mails()[0]["id"])
    assert postfach.wait()[-1].files == [("cv.new", CONTENT)]


def test_a_repeated_upload_is_stored_once_and_another_file_is_another_post(postfach, upload):
    assert upload(("cv", "a", b"1")).json == upload(("cv", "a", b"1")).json != upload(("cv", "a", b"2")).json
    assert sorted(postfach.files().values()) == [b"1", b"2"]


@pytest.mark.parametrize(
    "report",
    [
        lambda postfach, mail: postfach.report(mail, "Reject", reject={"reason": "Bad content"}),
        lambda postfach, mail: postfach.bounce(mail, "Transient", "AttachmentRejected", None),
        lambda postfach, mail: postfach.bounce(mail, "Transient", "ContentRejected", None),
        lambda postfach, mail: postfach.bounce(mail, "Transient", "MessageTooLarge", None),
        lambda postfach, mail: postfach.bounce(mail, diagnosis="554 5.7.0 Reject - BANNED: .docm"),
    ],
    ids=["virus", "attachment", "content", "size", "in the server's own words"],
)
def test_a_notification_that_is_turned_away_later_goes_again_without_its_files(postfach, upload, report):
    upload(("cv", "cv.pdf", CONTENT))
    (first,) = postfach.run()
    report(postfach, first)
    report(postfach, first)
    _, second = postfach.wait()
    assert second.files == []
    assert "cv.pdf (11 kB, cannot be sent by email)" in second.text
    assert postfach.alerts == []
    assert postfach.cli("stats", "acme")[0]["sent"] == 1
    assert postfach.cli("suppressions", "list") == []
    report(postfach, second)
    assert len(postfach.wait()) == 2
    assert len(postfach.alerts) == 1


def test_a_bounce_for_the_address_is_not_blamed_on_the_files(postfach, upload):
    upload(("cv", "cv.pdf", CONTENT))
    postfach.bounce(postfach.run()[0], diagnosis="550 5.1.1 <virus@attachment.example.com> unknown at 10.5.3.4")
    assert len(postfach.wait()) == 1
    assert len(postfach.cli("suppressions", "list")) == 1


def test_a_missing_file_is_named_and_the_others_are_attached(postfach, upload):
    submission = upload(("cv", "lost.pdf", CONTENT), ("cv", "kept.pdf", CONTENT)).json["id"]
    postfach.resources.s3.delete_object(Bucket=postfach.name, Key=f"{submission}/0")
    postfach.run()
    (mail,) = postfach.wait()
    assert mail.files == [("kept.pdf", CONTENT)]
    assert "lost.pdf (11 kB, no longer stored)" in mail.text


def test_a_template_that_shows_no_files_still_names_those_left_out(postfach, upload, set_template):
    set_template("acme", "contact_notification", "<p>Something came in.</p>")
    upload(("cv", "<b>.exe", CONTENT), ("cv", "cv.pdf", CONTENT))
    (mail,) = postfach.run()
    assert "could not be attached: <b>.exe\n" in mail.text
    assert "could not be attached: &lt;b&gt;.exe" in mail.html
