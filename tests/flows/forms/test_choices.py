"""A choice, a date and a file are shown as the visitor saw them. Programs keep what was posted."""

import io
import json

import openpyxl
import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.users.admin import Person, words

POST = [("email", VISITOR), ("name", "Ada"), ("room", "dz_see"), ("at", "ber"), ("at", "muc"), ("via", "on")]
POST += [("date", "2041-04-01"), ("news", "opt_in"), ("utm", "ad-7"), ("message", "Mit Hund\nund Katze")]
LABELS = [
    {"field": "email", "placeholder": "ada@example.org"},
    {"field": "room", "text": "Zimmer", "options": [["dz_see", "Doppelzimmer Seeblick"], ["ez", "Not chosen"]]},
    {"field": "at", "text": "Standorte", "options": [["ber", "Berlin"], ["muc", "München"]]},
    {"field": "via", "placeholder": "Antwort per", "options": [["on", "Telefon"]]},
    {"field": "date", "text": "Geburtsdatum", "is_date": True},
    {"field": "news", "text": "Newsletter", "is_ticked": True},
    {"field": "message", "text": "Wünsche"},
    {"field": "f1", "text": "Ausweis"},
]
READS = {
    "Zimmer": "Doppelzimmer Seeblick",
    "Standorte": "Berlin, München",
    "Antwort per": "Telefon",
    "Geburtsdatum": "1. April 2041",
    "Newsletter": "Ja",
}


@pytest.fixture
def book(postfach):
    postfach.configure(locale="de", uploads=True, send_confirmation=True)
    body = multipart([*POST, ("_postfach_labels", json.dumps(LABELS))], [("f1", "scan.pdf", b"PDF")])
    return lambda: postfach.submit(body, content_type=MULTIPART)


def mail_to(postfach, address):
    return [mail for mail in postfach.wait() if mail.to == address][-1]


def test_the_notification_the_chat_and_the_inbox_show_the_pages_words(postfach, book, hook):
    chat, program = hook("acme", "--format", "slack"), hook("acme")
    office, post = Person.invited(postfach, "inbox", language="de"), book()
    text, page = " ".join(mail_to(postfach, OWNER).text.split()), words(office.get(f"/admin/inbox/{post}"))
    lines = [block["text"]["text"] for block in chat.calls[0].json["blocks"]]
    for label, value in [*READS.items(), ("E-Mail", VISITOR)]:
        assert f"{label}: {value}" in text
        assert f"{label}: {value}" in lines
        assert f"{label} {value}" in page
    assert "Ausweis: scan.pdf" in text
    assert "Ausweis (Dateien): scan.pdf" in lines
    assert "Ausweis scan.pdf" in page
    assert program.calls[0].json["data"]["fields"]["room"] == "dz_see"
    assert "Ada" in words(office.get("/admin/inbox?q=seeblick"))
    assert "Not chosen" not in postfach.dump()


def test_the_workbook_has_the_words_and_the_csv_the_values(postfach, book):
    book()
    download = Person.invited(postfach, "inbox").post("/admin/export/workbook").body
    row = dict(zip(*openpyxl.load_workbook(io.BytesIO(download)).active.values, strict=True))
    assert [row[name] for name in ("room", "at", "date", "_files")] == [
        "Doppelzimmer Seeblick",
        "Berlin, München",
        "2041-04-01",
        "Ausweis: scan.pdf",
    ]
    assert '"dz_see","ber, muc"' in postfach.printed("submissions", "export", "acme")


def test_a_reply_quotes_the_answers_that_the_visitor_saw(postfach, book):
    postfach.cli("submissions", "reply", book(), "--message", "Gern")
    reply = next(mail for mail in postfach.wait() if mail.to == VISITOR and "Gern" in mail.text)
    quoted = [line.removeprefix("> ") for line in reply.text.splitlines() if line.startswith("> ")]
    assert quoted == [*(f"{label}: {value}" for label, value in READS.items()), "Wünsche:", "Mit Hund", "und Katze"]


def test_an_editors_words_outrank_the_page_and_are_all_that_a_confirmation_names(postfach, book):
    editor, path = Person.invited(postfach, "editor"), "/admin/templates/contact_confirmation"

    def form():
        return editor.open(f"{path}/words?language=de", on=f"{path}?language=de")

    assert form().save(choice_field="at", text="Berlin-Mitte").status == 422
    assert "Choice “ber” of the field “at”" in editor.follow(
        form().save(choice_field="at[]", choice_value="ber", text="Berlin-Mitte")
    )
    page = form()
    page.save(**{"text:field.at": "Ort"})
    assert "Berlin-Mitte" in editor.post(f"{path}/words/preview?language=de", **form().values).text
    book()
    assert "Ort:\nBerlin-Mitte, München" in mail_to(postfach, OWNER).text.replace("\r", "")
    confirmation = mail_to(postfach, VISITOR)
    assert "Ort: Berlin-Mitte\n" in confirmation.text.replace("\r", "")
    assert [word for word in ("München", "Seeblick", "Standorte", "Ada") if word in confirmation.html] == []


def test_a_link_in_an_options_words_counts_as_a_link(postfach):
    postfach.configure(max_links=0)
    labels = [{"field": "a", "options": [["b", "https://seo.example"]]}]
    post = postfach.submit({"a": "b", "_postfach_labels": json.dumps(labels)})
    assert postfach.stored(post)["spam_reason"] == "links"
