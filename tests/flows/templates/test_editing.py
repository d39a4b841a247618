"""What a save refuses, and what it says."""

import pytest

from tests.harness.stack.doors import Refused


def text(postfach, key, words, scope="acme", tag="de"):
    return postfach.printed("translations", "set", scope, tag, key, words)


@pytest.mark.parametrize("user", ["acme", "acme/www"])
def test_a_translation_cannot_break_a_template_that_uses_it(postfach, set_template, user):
    assert "No template of acme uses it" in text(postfach, "promo.text", "Danke für {order}!")
    set_template(user, "order", '<p>{{ t("promo.text", buyer=customer) }} {{ total }}</p>')
    with pytest.raises(Refused, match=r"no value for \{oder\}: order"):
        text(postfach, "promo.text", "Thanks for {oder}!", tag="en")
    with pytest.raises(Refused, match="no text for it: order"):
        postfach.cli("translations", "reset", "acme", "de", "promo.text")
    text(postfach, "promo.text", "{buyer}, {order}, {total}, {site}")
    postfach.send("mail.requested", {"customer": "Ada", "order": 1, "total": 2}, template="order")
    assert postfach.run()[0].text.startswith("Ada, 1, 2, Acme")


def test_resetting_a_template_that_does_not_exist_is_refused(postfach):
    with pytest.raises(Refused, match="welcom"):
        postfach.cli("templates", "reset", "acme", "welcom")


def test_what_has_not_changed_makes_no_version_and_a_reset_is_in_the_history(postfach, set_template):
    assert [set_template("acme", "welcome", "<p>Hello</p>")["number"] for _ in range(2)] == [1, 1]
    for _ in range(2):
        postfach.cli("templates", "reset", "acme", "welcome")
    assert postfach.cli("templates", "restore", "acme", "welcome", 1)["number"] == 2
    assert [one["number"] for one in postfach.cli("templates", "history", "acme", "welcome")] == [2, 1]
    assert [
        line.split()[0] for line in postfach.printed("templates", "history", "acme", "welcome").splitlines()[2:]
    ] == ["2", "reset", "1"]


def test_a_save_says_who_does_not_get_it(postfach, set_template):
    set_template("acme/shop", "welcome", "<p>Theirs</p>")
    text(postfach, "welcome.title", "Ihrer", "acme/www/contact")
    assert "their own: acme/shop." in postfach.printed("templates", "set", "acme", "welcome", "--subject", "New")
    assert "their own: acme/www/contact." in text(postfach, "welcome.title", "Neu")


def test_another_spelling_of_a_name_or_a_language_is_refused(postfach, set_template):
    set_template("acme", "Offer", "<p>a</p>")
    for name, other in (("Welcome", "welcome"), ("offer", "Offer")):
        with pytest.raises(Refused, match=f"There is a template {other} already"):
            set_template("acme/www", name, "<p>b</p>")
    for tag, usual in (("fra", "fr"), ("GER-ch", "de-CH")):
        with pytest.raises(Refused, match=f"is written {usual},"):
            text(postfach, "welcome.title", "x", tag=tag)
    text(postfach, "welcome.title", "Grüezi", tag="gsw")


@pytest.mark.slow
def test_the_largest_push_may_hold_translations_too(postfach, tmp_path):
    (tmp_path / "translations").mkdir()
    (tmp_path / "translations" / "de.toml").write_text('"welcome.text" = "Hallo"')
    for number in range(99):
        (tmp_path / f"mail{number}.html").write_text("<p>a</p>")
        (tmp_path / f"mail{number}.subject").write_text("A")
    assert "translations/de.toml" in postfach.cli("templates", "push", "acme", tmp_path)["changed"]
