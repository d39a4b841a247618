"""Received mail in the admin."""

import re

import pytest

from functions.admin import paging
from tests.harness.data.example import OWNER, URLENCODED, VISITOR
from tests.harness.users.admin import Person, words


@pytest.fixture
def office(postfach):
    return Person.invited(postfach, "inbox")


def test_the_conversation_shows_each_mail_in_its_place_with_its_real_sender_as_text(postfach, enquiry, office):
    enquiry.write(OWNER, "chef@example.com", "Yours?")
    postfach.clock.sleep(1)
    postfach.cli("submissions", "reply", enquiry.id, "--message", "From the inbox")
    postfach.clock.sleep(1)
    enquiry.write(f"Office <{VISITOR}>", text="<b>Yes</b>\n\nOn Monday, Acme wrote:\n> Old", files=[("a.pdf", b"PDF")])
    enquiry.answer(Authentication_Results="amazonses.com; spf=none; dmarc=none")
    page = office.get(f"/admin/inbox/{enquiry.id}")
    headings = [" ".join(re.sub("<[^>]*>", "", one).split()) for one in re.findall(r"(?s)<article.*?</h2>", page.text)]
    assert [heading.partition(" ")[0] for heading in headings] == ["Internal", "Reply", "Email", "Reply"]
    assert headings[2:] == [f"Email from {VISITOR}", f"Reply by {OWNER} Sender not verified"]
    assert "&lt;b&gt;Yes" in page.text
    assert re.search(r"<details[^>]*><summary>Quoted history</summary><p[^>]*>On Monday", page.text)
    assert "reply+" not in page.text
    file, source = re.findall(r'href="([^"]*/files/[^"]*)"', page.text)[1:3]
    assert office.get(file).download().body == b"PDF"
    assert b"Message-ID" in office.get(source).download().body
    assert Person.invited(postfach, "inbox", "other").get(file.partition("?")[0]).status == 404


@pytest.mark.parametrize(("sender", "to", "status"), [(OWNER, VISITOR, 409), (VISITOR, OWNER, 409), (OWNER, "", 303)])
def test_an_answer_or_a_message_stops_a_reply_that_is_being_typed_and_a_note_does_not(
    enquiry, office, sender, to, status
):
    page = office.get(f"/admin/inbox/{enquiry.id}").text
    enquiry.write(sender, to)
    seen = re.search(r'name="seen" value="([^"]*)"', page)[1]
    assert office.post(f"/admin/inbox/{enquiry.id}/reply", message="Hello", seen=seen).status == status


@pytest.mark.parametrize("scope", ["acme", "system"])
def test_an_old_enquiry_is_unread_on_the_first_page_while_a_message_keeps_it_open(
    postfach, enquiry, monkeypatch, scope
):
    monkeypatch.setattr(paging, "ROWS", 2)
    office = Person.invited(postfach, "inbox", scope)

    def first_page():
        return re.findall(r'name="id" value="(\w+)"', office.get("/admin/inbox?show=all").text)

    enquiry.answer()
    assert f"Answered by {OWNER}" in words(office.get("/admin/inbox?show=done"))
    newer = [postfach.clock.sleep(1) or postfach.submit() for _ in range(3)]
    postfach.clock.sleep(1)
    enquiry.write()
    assert first_page() == [enquiry.id, newer[2], newer[1]]
    assert words(office.get("/admin/inbox")).count("Unread") == 3
    assert enquiry.id not in Person.invited(postfach, "inbox", "other").get("/admin/inbox").text
    postfach.cli("submissions", "done", enquiry.id)
    assert first_page() == [newer[2], newer[1]]
    assert "'reopened'" not in postfach.dump()


def test_the_search_finds_what_was_written_and_not_what_was_quoted(postfach, enquiry, office):
    enquiry.write(text="Lieber am Dienstag\n\nAm Montag schrieb Acme:\n> Mittwoch")
    assert "<mark>Dienstag</mark>" in office.get("/admin/inbox?q=dienstag").text
    assert postfach.cli("submissions", "list", "acme", "--search", "mittwoch") == []


def test_a_message_stops_the_done_of_a_links_page_that_was_opened_before_it(postfach, enquiry):
    path = re.search(r'/f/contact/mark/[^"]+', postfach.ses.accepted[0].html)[0]

    def shown():
        return "state=done&seen=" + re.search(r'name="seen" value="(\d+)"', postfach.request("GET", path).text)[1]

    before = shown()
    enquiry.write()
    for body, outcome in ((before, (409, "open")), (shown(), (303, "done"))):
        assert (postfach.request("POST", path, body.encode(), content_type=URLENCODED).status, enquiry.state) == outcome
