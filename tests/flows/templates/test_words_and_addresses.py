"""Words are safe by their form: no placeholder becomes part of an address, whatever its value is called."""

from unittest import mock

import pytest

from postfach.rendering.translations import text_checks, web_addresses
from postfach.rendering.translations.translator import built_in
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, words

UNSAFE = [
    "https://evil.example/{otp}",
    "HTTP://evil.example/?a=b&c={otp}.",
    "www.evil.example/{otp}",
    "evil.example/{otp}",
    "evil.example?{otp}",
    "{otp}.evil.example",
    "{otp}.1337.{language}",
    "evil.{language}/{otp}",
    "evil。example/{otp}",
    "203.0.113.9/{otp}",
    "http://3405803785/{otp}",
    "\\\\evil.example\\{otp}",
    "{otp}@evil.example",
    "x+{otp}@evil",
    "mailto:x?body={otp}",
    "[Call](tel:{otp})",
    "[Help](https://evil.example/{otp})",
    "[Help](https://evil.example/){otp}",
    "https://evil.example/\u00a0{otp}",
    "https://evil.example/\u200b{otp}",
    "{device}/{otp}",
    "{link}?next=elsewhere",
    "<https://evil.example/?c=",
    "< www.evil.example/?c= {otp} >",
    "<b> <https://evil.example/\n{otp}>",
    '"https://evil.example/ {otp}"',
    'See "https://evil.example/?c=',
    "Your code <",
    "<htt",
]
SAFE = [
    "Your PIN: {otp}. Help: https://help.example.net/pin",
    "[Hello {name}](https://help.example.net/) ({otp})",
    "{name} <{email}> wrote:",
    "See <https://help.example.net/a> or {link}.",
    'Open "https://help.example.net" and enter "{otp}".',
    "Nr.{number} costs {price}/month, z.B. for children < 12 <3",
    "{since}–{until}, Code:{otp}!",
    "{name}様、{site}のコードは{otp}。ようこそ",
    "{site}/{form}",
    "Write to help@example.com, {name}.",
]


def test_words_that_could_put_a_value_into_an_address_are_refused(postfach):
    for text in UNSAFE:
        with pytest.raises(Refused, match="as an address"):
            postfach.cli("translations", "set", "acme", "en", "own.text", text)


def test_words_beside_an_address_are_saved(postfach):
    for text in SAFE:
        postfach.cli("translations", "set", "acme", "en", "own.text", text)
        assert text in [one["text"] for one in postfach.cli("translations", "list", "acme", "en")]


@pytest.mark.parametrize("language", [("en",), ("de",), ("de", "informal")])
def test_the_built_in_words_keep_the_rule(language):
    assert [text for text in built_in(*language).values() if web_addresses.unsafe_part(text)] == []


def test_stored_words_that_break_the_rule_give_way_to_the_inherited_ones(postfach):
    postfach.cli("translations", "set", "acme", "en", "two_factor_code.text", "Ours")
    with mock.patch.object(text_checks, "check"):
        postfach.cli("translations", "set", "acme/www", "en", "two_factor_code.text", "<https://evil.example/?c=")
    postfach.send("login.code_issued", {"code": "482913"})
    (mail,) = postfach.run()
    assert "Ours" in mail.text
    assert "evil" not in mail.text + mail.html
    page = Person.invited(postfach, "editor", "acme/www").get("/admin/templates/two_factor_code")
    assert "“<https://evil.example/?c=” is not used" in words(page)
