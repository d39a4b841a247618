"""What SES and mail programs need of a message."""

import base64
import mimetypes
import re
from email.header import decode_header, make_header
from types import SimpleNamespace

import pytest

from postfach.mime import parts
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.faults import calling

LONGEST_ADDRESS = f"{'a' * 64}@{'b' * 60}.{'c' * 60}.{'d' * 55}.example.org"


def field_bytes(mail, header):
    return len(dict(mail.message.raw_items())[header])


@pytest.mark.parametrize("address", [VISITOR, LONGEST_ADDRESS], ids=["short", "longest"])
@pytest.mark.parametrize("letter", 'xü山😀"')
def test_a_visitor_s_long_name_is_shortened_to_what_ses_takes(postfach, letter, address):
    postfach.submit({"email": address, "name": letter * 310})
    (mail,) = postfach.run()
    name, answered = mail.mailbox("Reply-To")
    assert field_bytes(mail, "Reply-To") <= 320
    assert name[0] == letter
    assert name[-1] == "…"
    assert answered == address


def test_a_sender_s_long_name_is_shortened_too(postfach):
    postfach.configure({"sender_name": "山" * 90})
    postfach.submit()
    (mail,) = postfach.run()
    assert field_bytes(mail, "From") <= 320
    assert mail.mailbox("From")[1] == postfach.environment.sender


def attached(postfach, *names):
    postfach.configure(uploads=True)
    postfach.post(multipart([("a", "b")], [("cv", name, b"1") for name in names]), content_type=MULTIPART)
    (mail,) = postfach.run()
    return list(mail.message.iter_attachments())


def test_older_mail_programs_find_a_file_s_name_too(postfach):
    names = ["cv.pdf", "Lebenslauf Müller.pdf", "日本語" * 25 + ".png", "=?utf-8?q?a?=.txt"]
    parts = attached(postfach, *names)
    given = [re.search(r'name="([^"]*)"', dict(part.raw_items())["Content-Type"])[1] for part in parts]
    assert [str(make_header(decode_header(name))) for name in given] == names
    assert "filename*=utf-8''Lebenslauf%20M%C3%BCller.pdf" in dict(parts[1].raw_items())["Content-Disposition"]


def test_office_files_have_their_types_without_the_machine_s_table(postfach, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", mimetypes.MimeTypes().guess_type)
    types = {
        "a.docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "a.XLSX": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "a.pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
        "a.odt": "application/vnd.oasis.opendocument.text",
        "a.ods": "application/vnd.oasis.opendocument.spreadsheet",
        "a.odp": "application/vnd.oasis.opendocument.presentation",
        "a.doc": "application/msword",
        "a.docx.gz": "application/octet-stream",
    }
    assert {part.get_filename(): part.get_content_type() for part in attached(postfach, *types)} == types


def test_a_visitor_who_knows_the_boundary_adds_no_part(postfach, monkeypatch):
    monkeypatch.setattr(parts, "secrets", SimpleNamespace(token_hex=lambda _: "known"))
    forged = "--=_known\nContent-Type: application/pdf\n\nforged\n--=_known--"
    postfach.submit({"message": f"Hello\n{forged}"})
    (mail,) = postfach.run()
    assert mail.message.get_boundary() == "=_known"
    assert [part.get_content_type() for part in mail.message.iter_parts()] == ["text/plain", "text/html"]
    assert forged in mail.text.replace("\r\n", "\n")


def test_a_mail_that_cannot_be_built_fails_at_once_with_its_cause_and_an_alert(postfach):
    postfach.configure(SHOP)
    postfach.errors_expected = True
    # A text of this size lies in the bucket.
    event = postfach.compose(html="x" * 400_000)
    postfach.resources.s3.put_object(Bucket=postfach.name, Key=f"{event}/0", Body=b"damaged")
    assert postfach.run() == []
    mail = postfach.cli("mails", "show", postfach.mails()[0]["id"])
    assert mail["status"] == "failed"
    assert mail["attempts"] == []
    assert "Its MIME message could not be built: DecodeError." in str(mail)
    (alert,) = postfach.alerts
    assert "could not be rendered" in alert


@pytest.mark.parametrize(
    ("file", "content_type"),
    [
        ({"content_type": "text/plain; charset*0=a; charset*=b"}, "text/plain"),
        ({"content_type": "text/plain; charset*=utf-8''a"}, "text/plain"),
        ({"content_type": 'Text/CSV ; header=present; Charset = "UTF-8"'}, 'text/csv; charset="UTF-8"'),
        ({"filename": "data:ü/ü,a.pdf"}, "application/pdf"),
        ({"filename": "http://[a.pdf"}, "application/pdf"),
    ],
)
def test_an_odd_content_type_or_file_name_stops_no_mail(postfach, file, content_type):
    postfach.configure(SHOP)
    postfach.compose(attachments=[{"content": [1], **file}])
    (part,) = postfach.run()[0].message.iter_attachments()
    assert dict(part.raw_items())["Content-Type"].partition("; name=")[0] == content_type
    assert part.get_payload(decode=True) == b"\1"


@pytest.mark.parametrize(
    ("name", "value", "is_kept"),
    [
        ("Date", "Tue, 05 Mar 2041 10:00:00 +0100", True),
        ("date", "yesterday", False),
        ("Message-ID", "<order.17@shop.example.com>", True),
        ("Message-Id", "order 17", False),
        ("Message-ID", f"<{'a' * 500}@shop.example.com>", False),
    ],
    ids=["date", "no date", "id", "no id", "long id"],
)
def test_an_applications_date_or_message_id_goes_out_only_if_it_is_well_formed(postfach, name, value, is_kept):
    postfach.configure(SHOP)
    postfach.compose(headers={name: value})
    (header,) = postfach.run()[0].message.get_all(name)
    assert header.defects == ()
    assert (header == value) is is_kept


def test_the_copies_of_a_mail_share_one_reading_of_its_file_and_the_next_mail_gets_its_own(postfach):
    postfach.configure(SHOP)
    people = [f"person{number}@example.org" for number in range(3)]
    for content in ("Zmlyc3Q=", "c2Vjb25k"):
        postfach.compose(to=people, attachments=[{"filename": "a.txt", "content": content}])
        assert [mail.files for mail in postfach.run()[-3:]] == [[("a.txt", base64.b64decode(content))]] * 3
    assert len(list(filter(calling("GetObject", "dispatcher"), postfach.calls))) == 2


def test_the_notifications_of_one_post_share_one_reading_of_its_file(postfach):
    postfach.configure(uploads=True, notify=[f"staff{number}@example.com" for number in range(3)])
    postfach.submit(multipart([("a", "b")], [("f", "cv.txt", b"CV")]), content_type=MULTIPART)
    assert [mail.files for mail in postfach.run()] == [[("cv.txt", b"CV")]] * 3
    assert len(list(filter(calling("GetObject", "dispatcher"), postfach.calls))) == 1
