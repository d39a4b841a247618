"""A block catches what the person meant, and they are asked before it catches much more."""

import pytest

from tests.harness.users.admin import Person, field, words


@pytest.fixture
def form(postfach):
    return Person.invited(postfach, "inbox").open("/admin/blocks")


def blocked(postfach):
    return sorted(block["value"] for block in postfach.cli("blocks", "list", "acme"))


@pytest.mark.parametrize(
    ("kind", "typed", "meant"),
    [
        ("word", "casino, Viagra", ["casino", "viagra"]),
        ("word", '"casino"', ["casino"]),
        ("word", "„Hello, dear friend“", ["hello, dear friend"]),
        ("sender", "a@example.org; b@example.org", ["a@example.org", "b@example.org"]),
        ("domain", "spam.example,@seo.example", ["@seo.example", "@spam.example"]),
    ],
)
def test_a_list_and_quotes_are_understood(postfach, form, kind, typed, meant):
    assert f"Blocked: {len(meant)}." in form.person.follow(form.save(kind=kind, value=typed))
    assert blocked(postfach) == meant


@pytest.mark.parametrize(
    ("kind", "typed", "told"),
    [
        ("domain", "gmail.com", "Many real visitors"),
        ("word", "seo, @GMX.de", "Many real visitors"),
        ("word", "Hello, dear friend", "hello · dear friend"),
    ],
)
def test_a_block_that_may_catch_real_enquiries_takes_a_second_click(postfach, form, kind, typed, told):
    warning = form.save(kind=kind, value=typed)
    assert told in words(warning)
    assert form.save(value="outlook.com", despite=field(warning.text, "despite")).status == 422
    assert blocked(postfach) == []
    assert form.save(value=typed, despite=field(warning.text, "despite")).status == 303
    assert blocked(postfach) != []


@pytest.mark.parametrize("typed", ["casino, crypto*", ",", ",".join("abcdefghij" * 4)])
def test_one_entry_that_cannot_match_stops_them_all(postfach, form, typed):
    assert form.save(kind="word", value=typed).status == 422
    assert blocked(postfach) == []


def test_the_command_warns_too(postfach):
    assert "public mail provider" in postfach.printed("blocks", "add", "acme", "--sender", "@gmail.com")
    assert "one phrase" in postfach.printed("blocks", "add", "acme", "--word", "casino, viagra")
