"""Access and erasure requests about a conversation."""

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.users.admin import Person, words

SPOUSE = "grace@example.net"


def test_an_export_has_what_the_person_wrote_and_was_sent_and_names_the_notes(postfach, enquiry, tmp_path):
    enquiry.answer("The answer")
    enquiry.write(OWNER, "chef@example.com", "INTERNAL", files=[("INTERNAL.pdf", b"PDF")])
    enquiry.write(text="The message")
    enquiry.write(SPOUSE, OWNER, "INTERNAL too")
    told = postfach.cli("privacy", "export", "acme", VISITOR, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert [one["text"] for one in told["submissions"][0]["received"]] == ["The answer", "The message"]
    assert (told["notes"], "INTERNAL" in str(told) + page, "The message" in page) == ([enquiry.id], False, True)
    assert "not part of the export" in words(Person.invited(postfach).post("/admin/privacy", email=VISITOR))


def test_someone_who_added_a_mail_gets_and_erases_only_that(postfach, enquiry):
    enquiry.write(text="The visitor's")
    enquiry.write(SPOUSE, OWNER, "PRIVATE")
    told = str(postfach.cli("privacy", "export", "acme", SPOUSE))
    assert ("PRIVATE" in told, "The visitor's" in told) == (True, False)
    postfach.cli("privacy", "erase", "acme", SPOUSE, "--yes")
    assert [one["text"] for one in enquiry.received] == ["The visitor's"]
    assert [word for word in ("PRIVATE", SPOUSE) if word in postfach.dump() + str(postfach.files())] == []


def test_an_address_within_a_received_mail_is_a_mention(postfach, enquiry):
    enquiry.write(text=f"Please ask {SPOUSE}")
    assert postfach.cli("privacy", "export", "acme", SPOUSE)["mentions"] == [enquiry.id]


def test_a_backup_holds_no_mail_that_is_not_filed_yet(postfach, enquiry, back_up, empty):
    postfach.deliver(b"From: a@example.org\n\nHello", enquiry.address, is_announced=False)
    arguments = back_up()
    assert empty().cli("restore", *arguments)["files"] == 0
