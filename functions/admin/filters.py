"""The filters of the inbox, which its export and the spam page share."""

from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from functions.admin.admin_request import AdminRequest
from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.forms.search import Search
from postfach.domain.forms.submission import InboxState
from postfach.domain.mail.mail import id_at
from postfach.domain.tenancy.scope import Scope
from postfach.operations.inbox import submissions
from postfach.operations.inbox.submissions import Entry
from postfach.store.dynamo.listing import PAGE, Window

OPEN, DONE, SPAM = InboxState
# The inbox's tabs, with the states that each lists. Only links from the spam analysis lead to "everything".
TABS = {"": [OPEN], "done": [DONE], "all": [OPEN, DONE], "spam": [SPAM], "everything": [OPEN, DONE, SPAM]}
_NAMES = ("show", "q", "form", "since", "until", "email", "ip_hash")


def given(request: AdminRequest) -> dict[str, str]:
    return {name: request.query(name) for name in _NAMES}


def place(request: AdminRequest) -> dict[str, str]:
    """The query parameters (tab, filters, page) that lead back to the list that the user came from."""
    return given(request) | {"before": request.query("before")}


def scope(request: AdminRequest) -> Scope:
    forms = {"": request.scope} | {config.scope.form: config.scope for config in request.forms}
    if request.query("form") not in forms:
        raise NotFound("missing.page")
    return forms[request.query("form")]


def search(request: AdminRequest) -> Search:
    return Search(request.query("q"))


def entries(request: AdminRequest, before: str, tab: str, expected: int = PAGE) -> Iterator[Entry]:
    """The submissions that pass the filters. The text search is left to the caller, which limits how many it reads."""
    if tab not in TABS:
        raise NotFound("missing.page")
    email = Address.parse(request.query("email")) if request.query("email") else None
    wanted = replace(window(request, before), expected=expected)
    return submissions.newest(request.actor, scope(request), wanted, email, TABS[tab])


def window(request: AdminRequest, before: str = "") -> Window:
    if before and not (ids.EVENT_ID.fullmatch(before) or ids.MAIL_ID.fullmatch(id_at(before))):
        raise NotFound("missing.page")

    try:
        first, last = (date.fromisoformat(day) if day else None for day in map(request.query, ("since", "until")))
    except ValueError:
        raise Invalid("typed.date") from None
    return Window(before=before or None, ip_hash=request.query("ip_hash")[:64] or None, first_day=first, last_day=last)
