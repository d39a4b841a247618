"""Finds the visitor's address among a post's fields."""

import contextlib
from collections.abc import Iterable, Iterator

from postfach.domain.address import Address, trim
from postfach.domain.errors import Invalid
from postfach.domain.forms import field_names
from postfach.domain.forms.submission import Fields
from postfach.domain.tenancy.settings import Settings

_USUAL_FIELDS = ("_replyto", "email", "e-mail")


def checked_fields(settings: Settings) -> tuple[str, ...]:
    """The fields that must hold an address if they are filled, in lower case."""
    return (*_named_field(settings), *_USUAL_FIELDS)


def find(settings: Settings, fields: Fields) -> Address | None:
    return _checked(fields, _named_field(settings)) or _checked(fields, _USUAL_FIELDS) or _guess(settings, fields)


def _named_field(settings: Settings) -> tuple[str, ...]:
    return (settings.email_field.removesuffix("[]").lower(),) if settings.email_field else ()


def _checked(fields: Fields, names: Iterable[str]) -> Address | None:
    """The address in the first named field that holds one. Raises `Invalid` if some are filled and none does."""
    errors: list[Invalid] = []
    for wanted in names:
        if typed := [(name, value) for name, value in fields if name.lower() == wanted and trim(value)]:
            try:
                return _only([value for _, value in typed])
            except Invalid as error:
                errors.append(Invalid(error.key, typed[0][0], **error.values))
    if errors:
        raise errors[0]
    return None


def _only(values: list[str]) -> Address:
    if len({trim(value).lower() for value in values}) > 1:
        raise Invalid("typed.several_addresses")
    return Address.parse(values[0])


def _guess(settings: Settings, fields: Fields) -> Address | None:
    """Guesses the visitor's address from the other fields.

    Two different candidates give None, as a wrong guess would send a person someone else's enquiry.
    """
    staff = {address.hash for address in settings.staff}
    typed = [(name, value) for name, value in fields if "@" in value and field_names.is_typed_by_visitor(name)]
    for candidates in ([pair for pair in typed if field_names.says_address(pair[0])], typed):
        found = (address for address in _addresses(candidates) if address.hash not in staff)
        if first := next(found, None):
            return first if all(other.hash == first.hash for other in found) else None
    return None


def _addresses(fields: Iterable[tuple[str, str]]) -> Iterator[Address]:
    for _, value in fields:
        with contextlib.suppress(Invalid):
            yield Address.parse(value)
