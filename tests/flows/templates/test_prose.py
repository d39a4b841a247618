"""Paragraphs, links and left-out sentences in an editor's words."""

import re
from unittest import mock

import pytest
from turbohtml import parse

from postfach.rendering.translations import prose
from tests.harness.data.example import ORIGIN, VISITOR
from tests.harness.stack.doors import Refused

JOBS, EVIL = f"{ORIGIN}/jobs", "https://evil.example"
LINKS = {
    f"See [our jobs]({JOBS}).": [("our jobs", JOBS)],
    f"See {JOBS}?a=1&b=2, or ({JOBS}).": [(f"{JOBS}?a=1&b=2", f"{JOBS}?a=1&b=2"), (JOBS, JOBS)],
    "„www.example.org“": [("www.example.org", "https://www.example.org")],
    "[Wiki](http://example.org/A_(b))": [("Wiki", "http://example.org/A_(b)")],
    "[Write](mailto:a@example.org), [call](tel:+49 30 1)": [("Write", "mailto:a@example.org"), ("call", "tel:+49301")],
    f'[<b>"{{site}}"]({JOBS})': [('<b>"Acme"', JOBS)],
    "[a](javascript:alert(1)) [b](data:text/html,x) [c](//example.org) [d](ftp://example.org)": [],
}
VALUES = [f"[a]({ORIGIN})", ORIGIN, "www.example.com", '<a href="/a">a</a>', "a\n\nb", "a](mailto:a@example.com) [b"]


def word(postfach, key, text):
    postfach.cli("translations", "set", "acme", "en", key, text)


def links(html):
    return [(link.text, link.attr("href")) for link in parse(html).select("a")]


@pytest.fixture
def mail_with(postfach, set_template):
    def send(text, html='<p class="a">{{ t("own.text") }}</p>', subject="Subject", **data):
        # Release 0.3.0 has stored words with broken links too.
        with mock.patch.object(prose, "broken_link", return_value=None):
            word(postfach, "own.text", text)
        set_template("acme", "note", f"<html><body>{html}</body></html>", subject=subject)
        postfach.send("mail.requested", {"who": "Ada", **data}, template="note")
        return postfach.run()[-1]

    return send


def test_only_an_address_that_the_editor_wrote_in_full_is_a_link(mail_with):
    for text, expected in LINKS.items():
        assert links(mail_with(text, '{{ t("own.text", who=who) }}').html) == expected, text


def test_a_value_never_becomes_markup(mail_with):
    for value in VALUES:
        html = mail_with(f"{{who}} [{{who}}]({JOBS})\n\n[x]({{who}})", who=value).html
        assert [href for _, href in links(html)] == [JOBS], value
        assert len(parse(html).select("p")) == 2, value


def test_a_blank_line_begins_a_paragraph_like_the_first(mail_with):
    mail = mail_with("One\nTwo\r\n \r\n\r\nThree")
    assert '<p class="a">One<br>Two</p><p class="a">Three</p>' in mail.html
    assert mail.text.split() == ["One", "Two", "Three"]


def test_words_stay_plain_where_no_link_can_stand(mail_with):
    words = '{{ t("own.text") }}'
    html = f'<title>{words}</title><img alt="{words}"><!-- {words} --><a href="/own">{words}</a>'
    mail = mail_with(f'["Jobs"]({JOBS})', html, subject=words)
    assert mail.subject == f'"Jobs" ({JOBS})'
    assert parse(mail.html).select_one("img").attr("alt") == f'"Jobs" ({JOBS})'
    assert links(mail.html) == [('"Jobs"', "/own")]
    assert mail.html.count("<a ") == 1


@pytest.mark.parametrize(
    "text", [f"[Go]({EVIL}/{{code}})", f"{EVIL}/?{{code}}", "[Go](https://{code}.evil.example)", "www.{code}.example"]
)
def test_words_cannot_put_a_secret_into_a_link(postfach, text):
    with pytest.raises(Refused, match="as an address"):
        word(postfach, "two_factor_code.text", text)


def test_words_that_show_a_secret_keep_their_link(mail_with):
    mail = mail_with(f"Your code: {{code}}\n\n[Help]({EVIL}/help)", code="482913")
    assert "Your code: 482913</p>" in mail.html
    assert links(mail.html) == [("Help", f"{EVIL}/help")]


def test_a_sentence_that_is_left_out_takes_its_box_with_it(postfach):
    word(postfach, "contact_notification.reply_hint", "")
    postfach.submit({"email": VISITOR})
    (mail,) = postfach.run()
    assert "Reply to this" not in mail.text
    assert not re.search(r"<p[^>]*>\s*</p>", mail.html)


@pytest.mark.parametrize("key", ["two_factor_code.subject", "password_reset_code.button", "error.empty", "field.name"])
def test_a_text_that_is_needed_cannot_be_left_out(postfach, key):
    with pytest.raises(Refused, match="cannot be left out"):
        word(postfach, key, "")


def test_the_words_of_a_templates_own_subject_cannot_be_left_out(postfach, set_template):
    word(postfach, "own.subject", "News")
    set_template("acme/www", "note", "<p>a</p>", subject='{{ t("own.subject") }}')
    with pytest.raises(Refused, match="no text for it: note"):
        word(postfach, "own.subject", "")


def test_the_thank_you_text_has_links_on_its_page_and_none_in_the_json_message(postfach):
    word(postfach, "page.thanks_text", f"Thanks <3\n\n[Jobs]({JOBS})")
    page = postfach.request("GET", "/f/contact/thanks").text
    assert f'<p>Thanks &lt;3</p><p><a href="{JOBS}">Jobs</a></p>' in page
    assert postfach.post({"message": "a"}).json["message"] == f"Thanks <3\n\nJobs ({JOBS})"


def test_a_script_says_the_heading_if_the_thank_you_text_is_left_out(postfach):
    word(postfach, "page.thanks_text", "")
    assert postfach.post({"message": "a"}).json["message"] == "Thank you!"


def test_words_with_a_link_can_be_joined_to_a_secret(mail_with):
    assert f"{EVIL}/help or 482913" in mail_with(f"{EVIL}/help or ", '{{ t("own.text") + code }}', code="482913").text
