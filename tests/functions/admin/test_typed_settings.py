"""What a person types into a setting means what they meant, or is refused."""

import pytest

from postfach.domain.tenancy.scope import Scope
from postfach.store.tenancy import scope_configs
from tests.harness.users.admin import Person, words

FORM = "/admin/settings?scope=acme/www/contact"


@pytest.fixture
def page(postfach):
    return Person.invited(postfach, scope="system").open(FORM)


def stored(key):
    return scope_configs.get(Scope("acme/www/contact")).values[key]


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        *(("retention_days", typed, 1000) for typed in ("1.000", "1,000", "1 000", "1\u202f000", "1’000", " 1000 ")),
        ("posts_per_day", "1.500.000", 1_500_000),
        ("max_links", "0", 0),
        ("retry_seconds", "60, 300\n1.800; 7200", [60, 300, 1800, 7200]),
        ("retry_seconds", "60,1800 7200", [60, 1800, 7200]),
        ("required", "name, email,message;", ["name", "email", "message"]),
        ("required", 'Ihr Name\n „Ort, Land“ , "name email"', ["Ihr Name", "Ort, Land", "name email"]),
        ("numeric", "'zip', guests", ["zip", "guests"]),
        ("origins", "www.example.org/contact", ["https://www.example.org", "https://example.org"]),
        ("origins", "https://example.org\nhttp://localhost:3000", ["https://example.org", "http://localhost:3000"]),
        ("category_field", '"topic"', "topic"),
    ],
)
def test_a_value_is_saved_as_it_was_meant_and_shown_so_that_it_means_the_same(page, key, typed, meant):
    assert page.save(**{key: typed}).status == 303
    assert stored(key) == meant
    again = page.person.open(FORM)
    assert "Nothing was changed" in page.person.follow(again.save(**{key: again.values[key] + "\n"}))


@pytest.mark.parametrize(
    ("key", "typed", "told"),
    [
        *(("retention_days", typed, "whole number") for typed in ("1.0", "1,5", "1e3", "1.00", "0.100", "1.000,000")),
        *(("retry_seconds", typed, "whole numbers") for typed in ("60,300", "1 800")),
        ("required", "name email message", "several fields"),
        ("required", "\n".join(f"field{n}" for n in range(30_000)), "up to 200 entries"),
        ("name_field", "first, last", "one field"),
        ("sender_name", "x" * 2001, "2,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_value_that_could_mean_something_else_is_refused(page, key, typed, told):
    before = stored(key)
    assert told in words(page.save(**{key: typed}))
    assert stored(key) == before
