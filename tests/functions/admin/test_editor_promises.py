"""The editors say that the next mail uses a change only where that is so, and change only what was asked."""

import html
import re

import pytest

from functions.admin import texts
from postfach.domain.mail.mail_types import BUILT_IN
from tests.harness.data.example import ORIGIN, OWNER
from tests.harness.users.admin import Person, words

USED, FORM = "The next mail uses it", "acme/www/contact"
TITLE, TEXT = "contact_confirmation.title", "contact_confirmation.text"


@pytest.fixture
def editor(postfach):
    return Person.invited(postfach, "designer")


def words_of(person, name, scope=FORM, language="en"):
    query = f"?scope={scope}&language={language}"
    return person.open(f"/admin/templates/{name}/words{query}", on=f"/admin/templates/{name}{query}")


def reword(person, name, key, **where):
    return person.follow(words_of(person, name, **where).save(**{f"text:{key}": "New words"}))


def own_texts(postfach, scope=FORM):
    rows = postfach.cli("translations", "list", scope, "en")
    return {row["key"]: row["text"] for row in rows if row["level"] == scope}


@pytest.mark.parametrize(
    ("name", "key", "settings", "told"),
    [
        ("contact_confirmation", TITLE, {}, "No confirmation is sent by: contact. An admin of yours can change"),
        ("contact_spam_digest", "contact_spam_digest.title", {"spam_digest": False}, "Your agency can change"),
        ("_page", "page.thanks_text", {"thank_you_url": f"{ORIGIN}/thanks"}, "a page of the website"),
        ("contact_notification", "contact_notification.title", {"active": False}, "takes no enquiries"),
        ("contact_notification", "contact_notification.title", {"notify_locale": "de"}, "get this mail in: German"),
    ],
)
def test_a_setting_that_is_in_the_way_is_named_with_who_can_change_it(postfach, editor, name, key, settings, told):
    postfach.configure(**settings)
    page = reword(editor, name, key)
    assert told in page
    assert USED not in page
    postfach.configure(send_confirmation=True)
    assert USED in editor.follow(words_of(editor, name).save(**{f"text:{key}": "Newer words"}))


def test_an_admin_is_led_to_the_setting(postfach):
    page = Person.invited(postfach).get(f"/admin/templates/contact_confirmation?scope={FORM}").text
    assert f'href="/admin/settings?scope={FORM}&amp;show=send_confirmation#send_confirmation"' in page


@pytest.mark.parametrize(("scope", "language", "told"), [(FORM, "en", "contact"), ("acme/www", "en-GB", "(en-GB)")])
def test_a_text_that_wins_over_the_saved_one_is_named(postfach, editor, scope, language, told):
    postfach.configure({"send_confirmation": True})
    postfach.cli("translations", "set", scope, language, TITLE, "Ours")
    page = reword(editor, "contact_confirmation", TITLE, scope="acme/www")
    assert told in page.partition("Words History")[0]
    assert USED not in page


@pytest.mark.parametrize(
    ("name", "key", "told"),
    [
        ("contact_confirmation", "common.regards", "still get it in English"),
        ("signature", "common.regards", "still get it in English"),
        ("contact_confirmation", TITLE, "the rest of it in: English"),
    ],
)
def test_a_language_that_lacks_the_rest_of_the_mail_is_named(postfach, editor, name, key, told):
    postfach.configure(send_confirmation=True)
    page = reword(editor, name, key, language="fr")
    assert told in page
    assert USED not in page


def test_a_mail_that_no_application_can_ask_for_and_one_without_a_signature_are_named(postfach, editor, set_template):
    assert "no API key" in reword(editor, "welcome", "welcome.title", scope="acme")
    set_template("acme", "contact_confirmation", "<html><body>Thanks</body></html>")
    assert "signature: Confirmation" in reword(editor, "signature", "common.regards", scope="acme")


def test_going_back_under_one_text_publishes_no_other_box(postfach, editor):
    reword(editor, "contact_confirmation", TITLE)
    page = words_of(editor, "contact_confirmation")
    assert "not saved" in words(page.save(inherit=TITLE, **{f"text:{TEXT}": "Half a sen", f"text:{TITLE}": "x"}))
    assert own_texts(postfach) == {}
    assert page.values[f"text:{TEXT}"] == "Half a sen"
    assert page.save().status == 303
    assert own_texts(postfach) == {TEXT: "Half a sen"}


def test_going_back_after_a_colleagues_change_says_what_to_click(postfach, editor):
    reword(editor, "contact_confirmation", TITLE)
    page = words_of(editor, "contact_confirmation")
    postfach.cli("translations", "set", FORM, "en", TITLE, "Theirs")
    assert "choose “Go back to” once more" in words(page.save(inherit=TITLE))
    assert "Nothing was changed" in editor.follow(page.save())
    assert own_texts(postfach) == {TITLE: "Theirs"}
    page.save(inherit=TITLE)
    assert own_texts(postfach) == {}


def test_the_editor_offers_only_placeholders_that_have_a_plain_name(editor):
    names = {f"⟦{text}⟧" for key, text in texts.of("en").items() if key.startswith("placeholder.")}
    pages = "".join(editor.get(f"/admin/templates/{name}").text for name in BUILT_IN)
    assert {html.unescape(one) for one in re.findall(r'data-insert="([^"]+)"', pages)} - names == set()


def test_restoring_a_confirmation_leaves_the_words_of_choices(postfach, editor):
    reword(editor, "contact_confirmation", TITLE)
    postfach.cli("translations", "set", FORM, "en", "choice.room.dz", "Double")
    path = "/admin/templates/contact_confirmation"
    editor.open(f"{path}/restore?scope={FORM}", on=f"{path}/history?scope={FORM}").save(step="0")
    assert own_texts(postfach) == {"choice.room.dz": "Double"}


def test_restoring_a_mail_leaves_the_words_that_others_share(postfach, editor):
    reword(editor, "contact_confirmation", TITLE)
    reword(editor, "signature", "common.regards")
    path = "/admin/templates/contact_confirmation"
    editor.open(f"{path}/restore?scope={FORM}", on=f"{path}/history?scope={FORM}").save(step="0")
    assert own_texts(postfach) == {"common.regards": "New words"}
    path = "/admin/templates/signature"
    editor.open(f"{path}/restore?scope={FORM}", on=f"{path}/history?scope={FORM}").save(step="0")
    assert own_texts(postfach) == {}


def html_of(person):
    return person.open("/admin/templates/contact_notification", on="/admin/templates/contact_notification/html")


def test_a_design_that_is_pasted_over_the_notification_brings_its_own_text_part(postfach, editor):
    page = html_of(editor)
    pasted = page.values | {"html": "<p>Call back within a day.</p>", "part": "text"}
    assert "<pre>Call back within a day." in editor.post(f"{page.path}/preview", **pasted).text
    assert USED in editor.follow(page.save(**pasted))
    postfach.submit()
    assert "Call back within a day." in next(mail.text for mail in postfach.run() if mail.to == OWNER)


def test_a_designers_own_text_part_stays_and_they_are_told_that_it_is_unchanged(postfach, editor):
    html_of(editor).save(html="<p>One</p>", text="One")
    told = editor.follow(html_of(editor).save(html="<p>Two</p>"))
    assert "plain text version is as before" in told
    assert USED not in told
    assert postfach.cli("templates", "show", "acme", "contact_notification")["text"] == "One"
