"""Editing a mail's words, and what the editors say about other people's changes."""

import html
import re

import pytest

from functions.admin import texts
from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.translator import built_in
from tests.harness.data.example import VISITOR
from tests.harness.users.admin import Person, field

CONFIRMATION, WELCOME = "/admin/templates/contact_confirmation", "/admin/templates/welcome"


@pytest.fixture
def editor(postfach):
    return Person.invited(postfach, "designer")


def boxes(page):
    """As a browser would post them."""
    typed = re.findall(r'(?s)name="(text:[^"]*)"[^>]*>\n(.*?)</textarea>', page.text)
    return {
        name: html.unescape(text) for name, text in typed + re.findall(r'name="(was:[^"]*)" value="([^"]*)"', page.text)
    }


def own_texts(postfach, scope="acme"):
    return {
        (row["language"], row["key"]): row["text"]
        for row in postfach.cli("translations", "list", scope)
        if row["level"] == scope
    }


def test_a_mail_opens_on_its_words_in_reading_order_without_keys_or_braces(editor):
    page = editor.get(CONFIRMATION)
    labels = re.findall(r'<label for="text-\d+">(.*?)<', page.text)
    assert labels == [
        "Subject",
        "Heading",
        "Text",
        "For someone who did not ask for this",
        "Closing words",
        "Link to the legal notice",
        "Link to the privacy policy",
    ]
    assert boxes(page)["text:contact_confirmation.text"].startswith("Your enquiry to ⟦Website⟧ has")
    assert not re.search(r"[{}]|contact_confirmation\.|common\.", re.sub(r"<[^>]*>", "", page.text))


def test_every_built_in_text_and_placeholder_has_a_plain_name():
    known = texts.of("en")
    keys = [key for key in built_in("en") if not key.startswith("field.")]
    for group, name in (key.split(".") for key in keys):
        assert {f"word.{group}_{name}", f"word.any_{group}", f"word.{name}"} & known.keys(), (group, name)
    assert {
        f"placeholder.{name}" for text in built_in("en").values() for name in PLACEHOLDER.findall(text)
    } <= known.keys()
    names = {
        (text, key) for tag in texts.LANGUAGES for key, text in texts.of(tag).items() if key.startswith("placeholder.")
    }
    assert len(dict(names)) == len(names)


def test_one_save_stores_every_changed_box_and_only_those_and_a_second_click_is_no_conflict(postfach, editor):
    path, form = f"{CONFIRMATION}/words", boxes(editor.get(CONFIRMATION))
    form |= {"text:contact_confirmation.subject": "Thanks from ⟦Website⟧\r\n", "text:common.regards": "Cheers"}
    assert [editor.post(path, **form).status for _ in range(2)] == [303, 303]
    assert own_texts(postfach) == {
        ("en", "contact_confirmation.subject"): "Thanks from {site}",
        ("en", "common.regards"): "Cheers",
    }
    editor.post(path, **boxes(editor.get(CONFIRMATION)), inherit="common.regards")
    assert list(own_texts(postfach)) == [("en", "contact_confirmation.subject")]


def test_a_new_language_shows_what_is_still_untranslated(postfach, editor):
    postfach.configure(send_confirmation=True)
    page = editor.get(f"{CONFIRMATION}?language=en&add=fr")
    assert "7 of 7" in page.text
    assert set(boxes(page).values()) == {""}
    form = boxes(page) | {"text:contact_confirmation.subject": "Merci"}
    assert "<h1>Merci</h1>" in editor.post(f"{CONFIRMATION}/words/preview?language=fr", **form).text
    assert "6 of 7" in editor.get(editor.post(f"{CONFIRMATION}/words?language=fr", **form).headers["Location"]).text
    postfach.submit({"email": VISITOR, "_language": "fr"})
    assert "Merci" in [mail.subject for mail in postfach.run()]


@pytest.mark.parametrize("typed", ["⟦Websit⟧", "⟦Website", "Website⟧", "⟦No such thing⟧"])
def test_a_damaged_placeholder_is_refused_beside_its_box_and_nothing_typed_is_lost(postfach, editor, typed):
    form = boxes(editor.get(CONFIRMATION)) | {"text:contact_confirmation.text": typed, "text:common.regards": "Cheers"}
    refused = editor.post(f"{CONFIRMATION}/words", **form)
    assert refused.status == 422
    assert boxes(refused) == form
    assert own_texts(postfach) == {}
    assert "is not a placeholder" in refused.text


def test_a_change_to_what_a_site_inherits_is_a_conflict_for_its_editor(postfach, set_template):
    editor = Person.invited(postfach, "designer", "acme/www")
    form, based_on = boxes(editor.get(WELCOME)), field(editor.get(f"{WELCOME}/html").text, "based_on")
    postfach.cli("translations", "set", "acme", "en", "welcome.title", "Theirs")
    set_template("acme", "welcome", '<p>{{ t("welcome.title") }}</p>')
    refused = editor.post(f"{WELCOME}/words", **form | {"text:welcome.title": "Mine"})
    assert refused.status == 409
    assert "In use: “Theirs”" in refused.text
    assert "From Acme GmbH" in refused.text
    assert editor.post(f"{WELCOME}/words", **boxes(refused)).status == 303
    assert own_texts(postfach, "acme/www") == {("en", "welcome.title"): "Mine"}
    assert editor.post(WELCOME, subject="S", html="<p>Mine</p>", based_on=based_on).status == 409


def test_both_sides_are_told_when_a_sites_own_version_hides_a_change(postfach, editor, set_template):
    set_template("acme/shop", "welcome", "<p>The shop's</p>")
    postfach.clock.sleep(1)
    saved = [editor.post(WELCOME, subject="S", html="<p>For all</p>", based_on="0-inherited") for _ in range(2)]
    page = editor.get(saved[1].headers["Location"]).text
    assert "next mail" not in page
    assert "do not get changes to it from here: Acme Shop" in page
    assert len(postfach.cli("templates", "history", "acme", "welcome")) == 1
    assert "Acme GmbH has changed" in Person.invited(postfach, "designer", "acme/shop").get(WELCOME).text


def test_deleting_a_custom_template_says_so_and_leaves_the_way_to_its_history(postfach, editor, set_template):
    set_template("acme", "offer", "<p>Ours</p>")
    page = editor.get("/admin/templates/offer/html").text
    assert "Delete this template" in page
    assert "Reset to" not in page
    listing = editor.get(
        editor.post("/admin/templates/offer/reset", based_on=field(page, "based_on")).headers["Location"]
    )
    assert 'href="/admin/templates/offer/history?scope=acme"' in listing.text
    history = editor.get("/admin/templates/offer/history").text
    assert re.findall(r"<h2>(\w+)", history) == ["Reset", "HTML"]
    editor.open("/admin/templates/offer/restore", on="/admin/templates/offer/history").save()
    assert postfach.cli("templates", "show", "acme", "offer")["html"] == "<p>Ours</p>"
    assert editor.get("/admin/templates?new=Welcome").headers["Location"] == f"{WELCOME}/html?scope=acme"


def test_adding_a_text_says_if_nothing_uses_it_and_a_breaking_one_names_the_template(postfach, editor, set_template):
    for _ in range(2):
        added = editor.post("/admin/templates/_other/words", key="promo.text", text="For {order}")
        assert "nothing here shows" in editor.get(added.headers["Location"]).text
    assert editor.post("/admin/templates/_other/words", key="promo.text", text="Mine").status == 422
    set_template("acme", "offer", '<p>{{ t("promo.text") }}</p>')
    form = boxes(editor.get("/admin/templates/offer"))
    for change in ({"text:promo.text": "For ⟦oder⟧"}, {"inherit": "promo.text"}):
        refused = editor.post("/admin/templates/offer/words", **form | change)
        assert refused.status == 422
        assert ": offer." in refused.text


def test_a_forms_thank_you_page_is_edited_like_a_mail(postfach, editor):
    path, scope = "/admin/templates/_page", "?scope=acme/www/contact"
    form = boxes(editor.get(path + scope)) | {"text:page.thanks_text": "Good luck!"}
    assert "Good luck!" in editor.post(f"{path}/words/preview{scope}", **form).text
    editor.post(f"{path}/words{scope}", **form)
    assert own_texts(postfach, "acme/www/contact") == {("en", "page.thanks_text"): "Good luck!"}
    assert editor.get(f"{path}?scope=other/www/other").status == 404
