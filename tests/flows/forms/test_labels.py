"""A notification, a chat and the inbox read like the form."""

import html
import json
import re

import pytest

from tests.harness.users.admin import Person

POST = [("acceptance-412", "1"), ("l[]", "Dach"), ("heating", "on"), ("l[]", "Wand"), ("message", "Hallo")]
LABELS = [
    {"field": "acceptance-412", "text": "Rückruf <b>erwünscht</b>", "is_ticked": True},
    {"field": "l[]", "text": "Leistungen"},
    {"field": "heating", "text": "Heizung"},
    {"field": "message", "text": "Ihr Anliegen"},
]
READS = [("Rückruf <b>erwünscht</b>", "Ja"), ("Leistungen", "Dach, Wand"), ("Heizung", "on"), ("Ihr Anliegen", "Hallo")]


@pytest.fixture(autouse=True)
def german(postfach):
    postfach.configure(locale="de")


def submit(postfach, fields=POST, labels=LABELS):
    return postfach.submit([*fields, ("_postfach_labels", labels if isinstance(labels, str) else json.dumps(labels))])


def answers(mail):
    return re.findall(r"(?m)^(.+):\n(.+)", mail.text.replace("\r\n", "\n"))


def test_mail_chat_and_inbox_show_the_pages_labels_a_yes_and_one_list(postfach, hook):
    chat = hook("acme", "--format", "slack")
    post = submit(postfach)
    (mail,) = postfach.run()
    assert answers(mail) == READS
    assert "Rückruf &lt;b&gt;" in mail.html
    lines = [html.unescape(block["text"]["text"]) for block in chat.calls[0].json["blocks"][1:-1]]
    assert lines == [f"{label}: {value}" for label, value in READS]
    page = Person.invited(postfach, "inbox", language="de").get(f"/admin/inbox/{post}").text
    assert re.findall(r'<dt>(.*?)</dt><dd class="typed">(.*?)</dd>', page) == [(html.escape(a), b) for a, b in READS]


def test_stored_values_a_templates_fields_the_csv_and_a_programs_webhook_know_no_labels(postfach, hook, set_template):
    program = hook("acme")
    set_template("acme", "contact_notification", "{% for one in fields %}{{ one.label }}={{ one.value }};{% endfor %}")
    post = submit(postfach)
    (mail,) = postfach.run()
    assert "=1;l=Dach;heating=on;l=Wand;Nachricht=Hallo;" in mail.text
    assert postfach.stored(post)["fields"] == [[name.removesuffix("[]"), value] for name, value in POST]
    assert "Leistungen" not in program.calls[0].body.decode() + postfach.printed("submissions", "export", "acme")


def test_the_owners_translation_outranks_the_page(postfach):
    postfach.cli("translations", "set", "acme", "de", "field.l", "Gewerke")
    submit(postfach)
    assert ("Gewerke", "Dach, Wand") in answers(postfach.run()[0])


def test_without_the_script_usual_names_and_ticked_boxes_are_still_words(postfach):
    postfach.submit([("datenschutz", "on"), ("acceptance-412", "1"), ("telefon", "030"), ("rooms", "1"), ("x", "")])
    assert answers(postfach.run()[0]) == [
        ("Datenschutz", "Ja"),
        ("Einwilligung", "Ja"),
        ("Telefon", "030"),
        ("rooms", "1"),
        ("x", "–"),
    ]


def test_a_label_is_one_short_line_without_a_link_and_only_for_a_field_that_was_sent(postfach):
    labels = [{"field": "a", "text": "Buy\n\u202eat evil.example/x " + "y" * 999}, {"field": "absent", "text": "z"}]
    (label,) = postfach.stored(submit(postfach, [("a", "b")], labels))["labels"]
    assert label["text"].startswith("Buy at evil[.]example/x yyy")
    assert len(label["text"]) == 200


def test_only_a_hundred_labels_are_kept(postfach):
    post = submit(postfach, [(str(n), "b") for n in range(150)], [{"field": str(n), "text": "z"} for n in range(150)])
    assert len(postfach.stored(post)["labels"]) == 100


@pytest.mark.parametrize("labels", ["{", "[1]", "[" * 5000, '[{"field": "a", "text": "\\ud83d"}]'], ids=range(4))
def test_labels_that_cannot_be_read_lose_no_enquiry(postfach, labels):
    submit(postfach, [("a", "b")], labels)
    assert answers(postfach.run()[0]) == [("a", "b")]


@pytest.mark.parametrize(
    ("name", "value", "is_named"),
    [("lebenslauf", "Mein CV.pdf", True), ("f1", "IMG_1.JPG", True), ("message", "See my cv.pdf", False)],
)
def test_a_file_that_arrives_as_its_bare_name_is_named_as_such(postfach, name, value, is_named):
    postfach.submit({name: value})
    assert ("Nur der Name kam an" in postfach.run()[0].text) is is_named
