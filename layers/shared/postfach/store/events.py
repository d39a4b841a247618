"""Events. An event shares its partition with its jobs and their messages."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from postfach.domain import ids
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, EventState
from postfach.domain.forms.submission import InboxState, Submission
from postfach.domain.jobs.job import event_of
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Record
from postfach.foundation import topology
from postfach.store import format_1
from postfach.store.dynamo import due, listing, table
from postfach.store.dynamo.codec import R
from postfach.store.dynamo.due import DueQueue
from postfach.store.dynamo.listing import Window
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write
from postfach.store.tenancy import scope_configs

# How long after an event expires DynamoDB's TTL deletes its items. TTL is only the backstop: it would leave files and
# addresses behind, so the cleanup gets a long lead.
TTL_LEAD = timedelta(days=30)
MAX_COUNTED = 100
_RELEASED, _REOPENED = "released", "reopened"


def partition(event: str) -> str:
    return f"event#{event}"


def key(event: str) -> Key[Event]:
    return Key(partition(event), topology.EVENT_KEY, Event)


def get(event: str) -> Event | None:
    return table.get(key(event)) if ids.EVENT_ID.fullmatch(event) else None


def get_many(identifiers: Iterable[str]) -> Iterator[Event]:
    return listing.fetch(identifiers, key)


def get_together(identifiers: Iterable[str]) -> Callable[[str], Event | None]:
    """Reads events in batches, and returns a function that looks one up by its id.

    Each is decoded only when it is asked for, so a broken one stops no other.
    """
    found = BatchGet(*map(key, identifiers))
    return lambda identifier: found[key(identifier)]


def with_jobs(jobs: list[str], job_key: Callable[[str], Key[R]]) -> Callable[[str], tuple[R | None, Event | None]]:
    """Reads jobs and their events in one round trip, and returns a function that looks a pair up by the job's id.

    Each is decoded only when it is asked for, so a broken one stops no other.
    """
    found = BatchGet(*(one for job in jobs for one in (job_key(job), key(event_of(job)))))
    return lambda job: (found[job_key(job)], found[key(event_of(job))])


def save(event: Event, *also: Write) -> Event:
    return table.save(put(event), *_listing_as_reopened(event), *also)


def ensure(event: Event) -> bool:
    """Saves an event with a derived id unless it is stored already. Returns whether it was missing when looked for."""
    if get(event.id):
        return False
    with contextlib.suppress(Conflict):
        save(event)
    return True


def put(event: Event) -> Put[Event]:
    if event.due_at and event.state is not EventState.ERASING:
        indexed = due.entry(due.EVENTS[event.priority], event.due_at)
    else:
        indexed = due.entry(DueQueue.EXPIRE, event.due_at or event.expires_at)
    if submission := event.submission:
        indexed |= listing.entry(event.id, event.scope, *_inbox_keys(submission)) | {
            "ip_hash": submission.ip_hash or None
        }
    else:
        indexed |= listing.entry(event.id, event.scope, owner="event", status_key=None)
    return Put(key(event.id), event, event.expires_at + TTL_LEAD, **indexed)


def submissions(scope: Scope, window: Window, states: Sequence[InboxState]) -> Iterator[Event]:
    """A scope's submissions in these states, newest first. The result may include some of another state."""
    return listing.fetch(_submission_ids(scope, window, states), key, window.expected)


def note_release(event: Event, now: datetime) -> Write:
    """Lists a submission by the time at which it came out of the spam, as its own id has the time of its post."""
    listed = listing.entry(ids.first_at(now) + event.id, event.scope, owner=_RELEASED, status_key=None)
    return Put(
        Key(partition(event.id), _RELEASED, Record), Record(), event.expires_at + TTL_LEAD, overwrite=True, **listed
    )


def released_since(scope: Scope, moment: datetime) -> Iterator[str]:
    """The ids of a site's or form's submissions that have come out of the spam since then."""
    found = listing.by_owner(scope, [scope.site], Window(since=moment), [_RELEASED])
    return (listed[len(listed) // 2 :] for listed in found)


def _listing_as_reopened(event: Event) -> list[Write]:
    """Lists an enquiry by the time at which a received mail opened it again, for as long as it is open."""
    if not (event.submission and event.submission.reopened_at):
        return []
    own = Key(partition(event.id), _REOPENED, Record)
    if event.submission.inbox_state is not InboxState.OPEN:
        return [Delete(own)]
    listed = listing.entry(ids.first_at(event.submission.reopened_at) + event.id, event.scope, _REOPENED, _REOPENED)
    return [Put(own, Record(), event.expires_at + TTL_LEAD, overwrite=True, **listed)]


def reopened(scope: Scope, most: int) -> Iterator[Event]:
    """The enquiries that a received mail has opened again, the latest first. Some may no longer be open."""
    if scope == SYSTEM:
        found = listing.by_status(scope, Window(), [_REOPENED])
    else:
        found = listing.by_owner(scope, scope_configs.sites_with_forms(scope), Window(), [_REOPENED])
    return get_many(listed[len(listed) // 2 :] for listed in islice(found, most))


def last_post_at(form: Scope) -> datetime | None:
    """The time of a form's newest stored submission that is not spam."""
    return next(map(ids.time_of, _submission_ids(form, Window(), [InboxState.OPEN, InboxState.DONE])), None)


def count(scope: Scope, state: InboxState) -> int:
    """Counts a scope's submissions in one state, up to `MAX_COUNTED`.

    It reads the index alone, where an expired submission stays until the cleanup.
    """
    return sum(1 for _ in islice(_submission_ids(scope, Window(), [state]), MAX_COUNTED))


def open_by_tenant() -> tuple[Counter[Scope], bool]:
    """Counts each tenant's open submissions from the index alone, and says whether it has seen them all."""
    names = [format_1.status_key(InboxState.OPEN), f"inbox#{InboxState.OPEN}"]
    scopes, is_whole = listing.scopes_by_status(names)
    return Counter(scope.tenant for scope in scopes), is_whole


def _submission_ids(scope: Scope, window: Window, states: Sequence[InboxState]) -> Iterator[str]:
    """The ids of a scope's submissions. The first read is large enough to count by, so list and count share it."""
    keys, first = [f"inbox#{state}" for state in states], max(window.expected, MAX_COUNTED)
    if scope == SYSTEM:
        unmigrated = dict.fromkeys(map(format_1.status_key, states))
        return listing.by_status(scope, window, [*unmigrated, *keys], first)
    sites = scope_configs.sites_with_forms(scope)
    return listing.by_owner(scope, sites, window, [format_1.OWNER, *keys], first)


def unhandled() -> Iterator[Event]:
    """The events of every scope that the handler has yet to look at, whenever they are due."""
    waiting = (one for queue in due.EVENTS.values() for one in due.ids(queue, None))
    return (event for event in get_many(waiting) if event.state is EventState.RECEIVED or event.is_stopped)


def all_ids(scope: Scope, until: datetime | None = None, before: str | None = None) -> Iterator[str]:
    owners = [format_1.OWNER, *(f"inbox#{state}" for state in InboxState), "event"]
    return listing.by_owner(scope, scope_configs.owners(scope), Window(until=until, before=before), owners)


def _inbox_keys(submission: Submission) -> tuple[str, str]:
    if submission.done is None:
        return format_1.OWNER, format_1.status_key(submission.inbox_state)
    return f"inbox#{submission.inbox_state}", f"inbox#{submission.inbox_state}"


def since(site: Scope, moment: datetime) -> Iterator[Event]:
    """An application's events, newest first."""
    return get_many(listing.by_owner(site, [site], Window(since=moment), ["event"]))


def expect_uploads(event: str, until: datetime) -> None:
    """Notes that an event's files are about to be stored, so that the cleanup finds them if the event never is."""
    table.commit(Put(_uploads_key(event), Record(), overwrite=True, **due.entry(DueQueue.EXPIRE, until)))


def uploads_arrived(event: str) -> Write:
    return Delete(_uploads_key(event))


def delete_dependants(*identifiers: str) -> None:
    table.clear(*map(partition, identifiers), keep=topology.EVENT_KEY)


def delete(event: str) -> Write:
    return Delete(key(event))


def _uploads_key(event: str) -> Key[Record]:
    return Key(partition(event), "uploads", Record)
