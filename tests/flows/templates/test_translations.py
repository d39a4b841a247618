"""Translations, key by key."""

import pytest

from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.translator import built_in
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

KEY = "password_changed.subject"


def mail_in(postfach, locale):
    postfach.send("password.changed", {"name": "Ada"}, locale=locale)
    return postfach.run()[-1]


@pytest.mark.slow
def test_language_outranks_scope(postfach):
    postfach.configure({"locale": "nl"})
    ladder = [(tag, scope) for tag in ("fr-CH", "fr", "nl", "en") for scope in ("acme/www", "acme", "system")]
    for tag, scope in ladder:
        postfach.cli("translations", "set", scope, tag, KEY, f"{tag} {scope}")
    for tag, scope in ladder:
        assert mail_in(postfach, "FR_ch").subject == f"{tag} {scope}"
        postfach.cli("translations", "reset", scope, tag, KEY)
    assert mail_in(postfach, "fr-CH").subject == "Your Acme password has been changed"


def test_a_new_language_needs_overrides_alone_and_borrows_what_it_lacks(postfach):
    postfach.cli("translations", "set", "acme", "fr", KEY, "{name}, <votre> mot de passe chez {site}")
    mail = mail_in(postfach, "fr")
    assert mail.subject == "Ada, <votre> mot de passe chez Acme"
    assert mail.language == "fr"
    assert "was changed on 6 mars 2041" in mail.text


def test_a_translation_is_text_and_not_a_template(postfach):
    postfach.cli("translations", "set", "acme", "en", "common.regards", "<b>{{ 7*7 }} {0.real} 100%</b>")
    assert "&lt;b&gt;{{ 7*7 }} {0.real} 100%&lt;/b&gt;" in mail_in(postfach, "en").html


@pytest.mark.parametrize(
    ("locale", "key", "text", "cause"),
    [
        ("de", KEY, "Hallo {nmae}", "has no placeholder {nmae}"),
        ("de", KEY, "Hallo {{ name }}", "single braces"),
        ("german", KEY, "x", "not a language"),
        ("de", "a key", "x", "not a key"),
        ("de", KEY, " ", "1 to 2,000 characters"),
    ],
)
def test_a_bad_translation_is_refused(postfach, locale, key, text, cause):
    with pytest.raises(Refused, match=cause):
        postfach.cli("translations", "set", "acme", locale, key, text)


@pytest.mark.parametrize("formality", ["formal", "informal"])
def test_german_is_complete(formality):
    def placeholders(texts):
        return {key: set(PLACEHOLDER.findall(text)) for key, text in texts.items()}

    assert placeholders(built_in("de", formality)) == placeholders(built_in("en"))


def test_fields_are_labelled_in_the_readers_language_in_the_mail_the_error_page_and_the_admin(postfach):
    postfach.configure(notify_locale="de", required=["kontakt[Rückruf]"])
    postfach.cli("translations", "set", "acme", "de", "field.kontakt[Rückruf]", "Rückruf <um>")
    fields = {"your-message": "a", "First Name": "b", "tel": "c", "own_name": "d"}
    assert "„Rückruf &lt;um&gt;“" in postfach.post(fields, accept="text/html", accept_language="de").text
    submission = postfach.submit(fields | {"kontakt[Rückruf]": "e"})
    (mail,) = postfach.run()
    assert "Nachricht:\na\n\nVorname:\nb\n\nTelefon:\nc\n\nown_name:\nd\n\nRückruf <um>:\ne" in mail.text
    assert "Rückruf &lt;um&gt;" in mail.html
    assert "<dt>First name</dt>" in Person.invited(postfach).get(f"/admin/inbox/{submission}").text
    assert [name for name, _ in postfach.stored(submission)["fields"]][:2] == ["your-message", "First Name"]
    with pytest.raises(Refused, match="It has: none"):
        postfach.cli("translations", "set", "acme", "de", "field.a", "{site}")
