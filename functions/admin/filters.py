"""The filters of the inbox, which its export and the spam page share."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import islice
from typing import TypeVar

from functions.admin.admin_request import AdminRequest
from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.submission import InboxState
from postfach.operations import submissions
from postfach.operations.submissions import Entry
from postfach.store.listing import Window

PAGE = 50
_NAMES = ("form", "since", "until", "email", "show", "ip_hash")
T = TypeVar("T")


def given(request: AdminRequest) -> dict[str, str]:
    return {name: request.query(name) for name in _NAMES}


def entries(request: AdminRequest, before: str) -> Iterator[Entry]:
    forms = {"": request.scope} | {config.scope.form: config.scope for config in request.forms}
    if request.query("form") not in forms:
        raise NotFound
    email = Address.parse(request.query("email")) if request.query("email") else None
    spam = {"all": [*InboxState], "spam": [InboxState.SPAM]}.get(
        request.query("show"), [InboxState.OPEN, InboxState.DONE]
    )
    return submissions.newest(request.actor, forms[request.query("form")], window(request, before), email, spam)


def window(request: AdminRequest, before: str = "") -> Window:
    if before and not (ids.EVENT_ID.fullmatch(before) or ids.MAIL_ID.fullmatch(before)):
        raise NotFound

    try:
        first, last = (date.fromisoformat(day) if day else None for day in map(request.query, ("since", "until")))
    except ValueError:
        raise Invalid(request.t("error.date")) from None
    return Window(before=before or None, ip_hash=request.query("ip_hash")[:64] or None, first_day=first, last_day=last)


def paged(found: Iterable[T], identify: Callable[[T], str]) -> tuple[list[T], str | None]:
    """One page, and where the next begins."""
    page = list(islice(found, PAGE + 1))
    return page[:PAGE], identify(page[PAGE - 1]) if len(page) > PAGE else None
