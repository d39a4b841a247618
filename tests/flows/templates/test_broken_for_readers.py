"""What would reach a reader broken is refused, with its place."""

import pytest

from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

HIDDEN = '<div style="display:none">Preview'


@pytest.mark.parametrize(
    ("words", "quoted"),
    [
        ("Read [the help](https://example.com/help now", "[the help](https://example.com/help"),
        ("[Hilfe](example.com/hilfe)", "[Hilfe](example.com/hilfe)"),
        ("Our [Shop](/shop).", "[Shop](/shop)"),
        ("[Write](info@example.com)", "[Write](info@"),
        ("Help](https://example.com)", "](https://example.com)"),
        ("[Help] (https://example.com)", "[Help] (https"),
        ("[Help(https://example.com) now", "[Help(https"),
        ("(Help)[https://example.com]", "(Help)[https"),
        ("[](https://example.com)", "[](https"),
        ("Hallo name }}", "name }}"),
        ("{% if name %}Hallo", "{%"),
    ],
)
def test_words_with_a_broken_link_or_placeholder_are_refused(postfach, words, quoted):
    with pytest.raises(Refused) as refusal:
        postfach.cli("translations", "set", "acme", "en", "welcome.text", words)
    assert quoted in refusal.value.args[0]


@pytest.mark.parametrize(
    "words", ["[Required] (see below)", "[a](https://example.com/a_(b)) [b](tel:+49 30 123)", "[see (www.example.com)]"]
)
def test_other_brackets_are_text(postfach, words):
    postfach.cli("translations", "set", "acme", "en", "welcome.text", words)
    assert words in [row["text"] for row in postfach.cli("translations", "list", "acme", "en")]


@pytest.mark.parametrize(
    ("html", "told"),
    [
        (f"<p>Hello</p>\n{HIDDEN}<div>Text</div>", "line 2: .*</div> is missing"),
        ("<style>.pre { display: none }</style><p>Hi</p>\n<span class=pre>Preview<p>Text</p>", "line 2: .*</span>"),
        (f"<!doctype html><body><div>{HIDDEN}<p>Text</p></div></body>", "nothing"),
        ("<p>\nHallo name }}</p>", "line 2: name }}"),
        ("<p>if name %}Hallo</p>", "line 1: name %}"),
        ("<mjml><mj-body><mj-text>Hi</mj-text></mj-body></mjml>", "line 1: <mjml>"),
        ("<p>Hi</p>\n<mj-button>Go</mj-button>", "line 2: <mj-button>"),
        *(
            (html, "nothing")
            for html in ("<p>&nbsp;</p>", "<!-- later -->", "{# later #}", "<html><body></body></html>")
        ),
    ],
)
def test_html_that_would_be_blank_or_garbled_is_refused(set_template, html, told):
    with pytest.raises(Refused, match=told):
        set_template("acme", "welcome", html)


@pytest.mark.parametrize(
    ("name", "html"),
    [
        ("welcome", f"{HIDDEN}</div><div><p>Text"),
        ("welcome", '<img src="https://www.example.com/a.png">'),
        ("welcome", "<style>@media print{p{color:red}}</style><p>Text</p>"),
        ("invoice", '{% if kind == "a" %}{% else %}{{ amount }}{% endif %}'),
        ("signature", "<!-- none -->"),
    ],
)
def test_html_that_shows_something_is_saved(set_template, name, html):
    assert set_template("acme", name, html)["number"] == 1


@pytest.mark.parametrize(
    ("key", "words", "told"),
    [
        ("text", "[Shop](/shop)", "<strong>Text:</strong> [Shop](/shop) would"),
        ("title", "Hallo ⟦Name", "<strong>Heading:</strong>"),
        ("subject", "", "<strong>Subject:</strong>"),
    ],
)
def test_the_live_preview_names_the_box_of_a_mistake(postfach, key, words, told):
    path = "/admin/templates/contact_confirmation"
    page = Person.invited(postfach, "editor").open(f"{path}/words", on=path)
    typed = page.values | {f"text:contact_confirmation.{key}": words}
    assert told in page.person.post(f"{path}/words/preview", **typed).text
