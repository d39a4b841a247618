"""Which typed addresses are taken, and in what form."""

import pytest

from postfach.domain.address import Address
from postfach.domain.errors import Invalid


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("ada@example.org", "ada@example.org"),
        ("Ada.Lovelace@EXAMPLE.Org", "Ada.Lovelace@example.org"),
        ("POSTMASTER@example.org", "POSTMASTER@example.org"),
        ("ada+news_2-b@mail.example.co.uk", "ada+news_2-b@mail.example.co.uk"),
        ("o'brien@example.ie", "o'brien@example.ie"),
        ("1@2-3.de", "1@2-3.de"),
        ("ada@müller.de", "ada@xn--mller-kva.de"),
        ("ada@xn--mller-kva.de", "ada@xn--mller-kva.de"),
        ("ada@straße.de", "ada@xn--strae-oqa.de"),
        ("\u200b ada@example.org\u00a0\n", "ada@example.org"),
        (f"{'a' * 64}@example.org", f"{'a' * 64}@example.org"),
    ],
)
def test_an_address_keeps_its_local_part_and_gets_a_lower_case_ascii_domain(typed, stored):
    assert Address.parse(typed) == stored


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "ada",
        "ada@",
        "@example.org",
        "ada@example",
        "ada@example..org",
        "ada@-example.org",
        "ada.@example.org",
        "ada lovelace@example.org",
        '"ada lovelace"@example.org',
        "jörg@example.org",
        "ada@[192.0.2.1]",
        "Ada <ada@example.org>",
        "ada@example.org,grace@example.org",
        "ada@example.org\r\nBcc: grace@example.org",
        "=?utf-8?q?grace?=@example.org",
        f"{'a' * 65}@example.org",
    ],
)
def test_what_is_not_one_address_that_ses_takes_is_refused(typed):
    with pytest.raises(Invalid, match="is not a mail address"):
        Address.parse(typed)


def test_the_hash_ignores_letter_case_and_nothing_else():
    assert Address.parse("Ada@Example.org").hash == Address.parse("ada@example.org").hash
    assert Address.parse("ada+a@example.org").hash != Address.parse("ada@example.org").hash
