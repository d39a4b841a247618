"""One history for a mail's words and its HTML, and two colleagues who change both."""

import random

import pytest

from tests.harness.users.admin import Form, Person, words

MAIL = "/admin/templates/contact_confirmation"
TEXT = "text:contact_confirmation.text"


@pytest.fixture
def editor(postfach):
    return Person.invited(postfach, "designer")


@pytest.fixture
def colleague(postfach):
    return Person.invited(postfach, "admin").also("designer")


def words_form(person):
    return person.open(f"{MAIL}/words", on=MAIL)


def html_form(person):
    return person.open(MAIL, on=f"{MAIL}/html")


def restore_forms(person):
    """The history's Restore buttons, newest first."""
    sections = person.get(f"{MAIL}/history").text.split("<section")
    return [Form(person, f"{MAIL}/restore", section) for section in sections if "/restore" in section]


def mail_text(postfach):
    return postfach.cli("templates", "preview", "acme", "contact_confirmation")["text"]


def test_the_history_names_who_changed_which_words_and_restores_them_with_their_html(postfach, editor, colleague):
    words_form(editor).save(**{TEXT: "First wording"})
    words_form(colleague).save(**{TEXT: "Second wording"})
    html_form(editor).save(html="<p>All HTML</p>")
    history = words(editor.get(f"{MAIL}/history"))
    assert "HTML, version 1 In use designer-acme@example.com" in history
    assert "Words changed admin-acme@example.com" in history
    assert "Text · English − First wording + Second wording" in history
    assert "Saved." in editor.follow(restore_forms(editor)[1].save())
    assert "First wording" in mail_text(postfach)
    restore_forms(editor)[-1].save()
    assert "Your enquiry to Acme" in mail_text(postfach)


def test_a_restore_leaves_other_mails_words_alone(postfach, editor):
    words_form(editor).save(**{TEXT: "Mine"})
    postfach.cli("translations", "set", "acme", "en", "welcome.text", "Other mail")
    restore_forms(editor)[-1].save()
    assert "Other mail" in postfach.cli("templates", "preview", "acme", "welcome")["text"]


def test_a_restore_does_not_undo_a_change_that_its_page_did_not_show(postfach, editor, colleague):
    words_form(editor).save(**{TEXT: "Mine"})
    (restore,) = restore_forms(editor)
    words_form(colleague).save(**{TEXT: "Theirs"})
    assert restore.save().status == 409
    assert "Theirs" in mail_text(postfach)


def test_the_list_marks_a_mail_whose_words_were_changed(editor):
    words_form(editor).save(**{TEXT: "Mine"})
    listing = words(editor.get("/admin/templates"))
    assert "Confirmation Words changed" in listing
    assert listing.count("Words changed") == 1


def test_whoever_saves_html_over_new_words_is_shown_them_first(editor, colleague):
    mine = html_form(editor)
    words_form(colleague).save(**{TEXT: "Their sentence"})
    refused = mine.save(html="<p>My sentence</p>")
    assert refused.status == 409
    assert "would no longer show − Their sentence" in words(refused)
    assert mine.save().status == 303


def test_whoever_saves_words_that_new_html_has_dropped_is_told_and_keeps_them(editor, colleague):
    mine = words_form(editor)
    html_form(colleague).save(html="<p>Their sentence</p>")
    refused = mine.save(**{TEXT: "My sentence"})
    assert refused.status == 409
    assert "Text Not used My sentence" in words(refused)
    assert "nothing here shows that text" in editor.follow(mine.save())


def test_an_emptied_sentence_stays_out_until_its_button_brings_it_back(postfach, editor):
    page = editor.follow(words_form(editor).save(**{TEXT: ""}))
    assert "Left out" in page
    assert "Not translated" not in page
    assert "has arrived" not in mail_text(postfach)
    words_form(editor).save(inherit="contact_confirmation.text")
    assert "has arrived" in mail_text(postfach)


def test_a_reworded_text_says_what_readers_of_other_languages_get(editor):
    assert "Readers of German get: “Ihre Anfrage" in editor.follow(words_form(editor).save(**{TEXT: "Mine"}))


def test_a_template_that_is_too_large_is_refused_as_that(editor):
    def noise(seed):
        return "".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x9FFF), k=140_000)))

    assert "too large to store" in words(html_form(editor).save(html=noise(1), text=noise(2)))


def test_the_other_texts_are_those_of_no_mail_or_page(editor):
    boxes = editor.open("/admin/templates/_other/words", on="/admin/templates/_other").values
    assert "text:chat.title" in boxes
    assert "text:field.city" in boxes
    assert "text:welcome.text" not in boxes
    assert "text:error.empty" not in boxes


def test_a_site_with_its_own_words_is_named_and_not_given_by_its_id(postfach, editor):
    postfach.cli("translations", "set", "acme/shop", "en", "contact_confirmation.text", "Ours")
    assert "a text of their own here: Acme Shop." in words(editor.get(MAIL))


def test_whoever_saves_a_whole_document_over_new_closing_words_is_shown_them_first(editor, colleague):
    mine = html_form(editor)
    words_form(colleague).save(**{"text:common.regards": "Cheers"})
    assert "would no longer show − Cheers" in words(mine.save(html="<html><p>Designed</p></html>"))
