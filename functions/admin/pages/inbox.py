"""The inbox page: the list of submissions, and the actions on those that are selected."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from functions.admin import filters, paging
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Invalid, NotFound, Outdated
from postfach.domain.forms.search import Search
from postfach.operations.inbox import submissions, triage
from postfach.operations.inbox.submissions import Entry
from postfach.runtime.web import Response
from postfach.store.dynamo.listing import PAGE

# How much spam a search in another tab looks through. The tab Spam itself searches further.
_SPAM_SEARCHED = 400


def inbox(request: AdminRequest) -> Response:
    shown: dict[str, Any] = {"filters": filters.given(request), "place": filters.place(request)}
    tab, expected = request.query("show"), paging.MAX_SEARCHED if request.query("q") else PAGE
    try:
        search, found = filters.search(request), filters.entries(request, request.query("before"), tab, expected)
    except Invalid as refusal:
        request.refusals.append(refusal)
        return request.show("inbox", **shown, counts={}, page=paging.Page([]))
    page = paging.page(request, found, lambda entry: entry.event.id, lambda entry: search.matches(entry.submission))
    page = _with_reopened(request, page)
    # A search reads each enquiry, so it is not repeated to count the other tabs.
    counts = {} if request.query("q") else {name: _count(request, name) for name in ("", "spam")}
    if (request.query("q") or request.query("email")) and filters.SPAM not in filters.TABS[tab]:
        shown["in_spam"] = counts["spam"] = counts.get("spam") or _matches_in_spam(request, search)
    return request.show("inbox", **shown, counts=counts, page=page, search=search, is_withheld=triage.is_withheld)


def _with_reopened(request: AdminRequest, page: paging.Page[Entry]) -> paging.Page[Entry]:
    """Adds older enquiries that a mail has reopened to an unfiltered list's first page, sorted by reopening time."""
    is_narrowed = any(map(request.query, ("before", "q", "since", "until", "email", "ip_hash")))
    if is_narrowed or not request.environment.reply_domain or filters.OPEN not in filters.TABS[request.query("show")]:
        return page
    older = submissions.reopened(request.actor, filters.scope(request), paging.ROWS) if page.older else []
    rows = {entry.event.id: entry for entry in (*page.rows, *older)}.values()
    return page._replace(rows=sorted(rows, key=lambda entry: entry.moved_at, reverse=True))


def _count(request: AdminRequest, tab: str) -> str:
    """How many enquiries of a tab pass the filters. With no filter other than the form, only the index is read."""
    if not any(map(request.query, ("since", "until", "email", "ip_hash"))):
        return submissions.count(request.actor, filters.scope(request), filters.TABS[tab][0])
    return submissions.count_of(filters.entries(request, "", tab))


def _matches_in_spam(request: AdminRequest, search: Search) -> str:
    """How many of the newest spam posts a search finds, with a plus if there may be older ones."""
    read = list(islice(filters.entries(request, "", "spam", _SPAM_SEARCHED), _SPAM_SEARCHED))
    found = [entry for entry in read if search.matches(entry.submission)]
    return f"{len(found)}+" if len(read) == _SPAM_SEARCHED else str(len(found))


def act(request: AdminRequest) -> Response:
    """Applies an action to the selected submissions, and tells the person how many it has changed.

    It skips those that an earlier click has dealt with, and leaves alone those that have changed since the page.
    """
    actor, name = request.actor, request.field("action")
    # An action returns False, or raises, if it had nothing to do.
    actions: dict[str, Callable[[str, str | None], bool | None]] = {
        "done": lambda one, seen: triage.set_done(actor, one, True, seen),
        "reopen": lambda one, seen: triage.set_done(actor, one, False, seen),
        "spam": lambda one, seen: triage.mark_spam(actor, one, seen),
        "release": lambda one, seen: triage.release(actor, one, seen) or None,
        "delete": lambda one, seen: submissions.delete(actor, request.bucket, one, seen),
    }
    chosen = dict.fromkeys(request.fields("id"))
    if name not in actions or len(chosen) > 2 * paging.ROWS:
        raise Invalid("typed.other")
    count, changed, waiting = 0, [], [*chosen]
    while waiting and request.has_time():
        identifier = waiting.pop(0)
        try:
            if actions[name](identifier, request.field(f"seen:{identifier}") or None) is not False:
                count += 1
        except Outdated:
            changed.append(identifier)
        except (NotFound, Invalid):
            continue
    message = f"all_{name}" if count or changed else "nothing_changed" if chosen else "nothing_chosen"
    page = f"inbox/{changed[0]}" if changed and len(chosen) == 1 else "inbox"
    return request.done(page, message, count=count, left=len(changed), waiting=len(waiting), **filters.place(request))
