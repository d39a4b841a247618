"""The routes of `/v1/submissions`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from functions.events_api import schema
from postfach.domain import ids
from postfach.domain.event import Event, EventState
from postfach.domain.forms.blocks import first_match
from postfach.domain.forms.shared_submission import SharedSubmission, share
from postfach.domain.forms.submission import InboxState
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value, plain
from postfach.foundation import clock
from postfach.runtime import web
from postfach.services.file_links import FileLinks
from postfach.store import events
from postfach.store.dynamo.listing import Window
from postfach.store.tenancy import rules, scope_configs

_STATES = (InboxState.OPEN, InboxState.DONE)
# The size at which a page ends. Lambda answers with at most 6 MB, after escaping the JSON once more.
_MAX_PAGE_BYTES = 2_000_000


# Unknown parameters are refused, as a misspelt filter would give more than was asked for.
class _Query(Value, forbid_unknown_fields=True):
    form: str = ""
    since: str = ""
    state: Literal["open", "done"] | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 50
    cursor: Annotated[str, Meta(pattern=rf"^{ids.EVENT_ID.pattern}\Z")] | None = None


_PARAMETERS = ", ".join(_Query.__struct_fields__)
_EXPECTED = {
    "since": "a date or a time in ISO 8601",
    "state": "open or done",
    "limit": "a number from 1 to 100",
    "cursor": "the next_cursor of the page before",
}


def page(site: Scope, parameters: Mapping[str, str], links: FileLinks) -> schema.Submissions:
    try:
        query = msgspec.convert({name: text for name, text in parameters.items() if text}, _Query, strict=False)
    except msgspec.ValidationError as error:
        name = str(error).rpartition("`$.")[2].rstrip("`")
        if name not in _EXPECTED:
            raise web.http_error(422, "INVALID_FIELD", f"The query takes only {_PARAMETERS}.") from None
        raise _invalid(name) from None
    since = _time(query.since) if query.since else None
    states = [InboxState(query.state)] if query.state else _STATES
    found = _newest(_scope(site, query.form), Window(since, before=query.cursor), states)
    listed: list[SharedSubmission] = []
    size = 0
    for submission in _shared(site, found, states, links):
        if len(listed) == query.limit or size > _MAX_PAGE_BYTES:
            return schema.Submissions(listed, listed[-1].id)
        listed.append(submission)
        size += len(json.dumps(plain(submission)))
    return schema.Submissions(listed, None)


def one(site: Scope, event_id: str, links: FileLinks) -> SharedSubmission:
    event = events.get(event_id)
    for submission in _shared(site, [event] if event and site.covers(event.scope) else [], _STATES, links):
        return submission
    raise web.http_error(404, "NOT_FOUND", "There is no such submission.")


def _newest(scope: Scope, window: Window, states: Sequence[InboxState]) -> Iterator[Event]:
    """The submissions posted within the window, then the older ones released from the spam since it began."""
    yield from events.submissions(scope, window, states)
    if window.since:
        older = (one for one in events.released_since(scope, window.since) if one < min(window.bounds))
        yield from events.get_many(sorted(older, reverse=True))


def _shared(
    site: Scope, found: Iterable[Event], states: Iterable[InboxState], links: FileLinks
) -> Iterator[SharedSubmission]:
    blocks = cache(lambda: [block for one in rules.holding_for(site) for block in one.blocks])
    for event in found:
        if not (event.submission and event.submission.inbox_state in states and event.is_readable(clock.now())):
            continue
        # Until the handler has run, a post that a block catches is not yet in the spam.
        if event.state is EventState.HANDLED or not first_match(blocks(), event):
            yield share(event, event.submission, links.url)


def _scope(site: Scope, form: str) -> Scope:
    for scope in (config.scope for config in scope_configs.within(site)) if form else [site]:
        if scope.form == form:
            return scope
    raise web.http_error(422, "INVALID_FIELD", f"This site has no form {form[:80]!r}.", "form")


def _time(typed: str) -> datetime:
    try:
        # A blank before the offset is a plus sign that the client did not URL-encode.
        moment = datetime.fromisoformat(typed.replace(" ", "+") if "T" in typed else typed)
    except ValueError:
        raise _invalid("since") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _invalid(name: str) -> web.HttpError:
    return web.http_error(422, "INVALID_FIELD", f"{name} must be {_EXPECTED[name]}.", name)
