"""Events. An event shares its partition with its mails and their bodies."""

import contextlib
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from postfach import topology
from postfach.domain import ids
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, EventState
from postfach.domain.scope import Scope
from postfach.domain.values import Record
from postfach.store import due, listing, table
from postfach.store.due import DueQueue
from postfach.store.listing import Window
from postfach.store.table import Delete, Key, Put, Write

# TTL is only the backstop: it would leave files and addresses behind, so the cleanup gets a long lead.
TTL_LEAD = timedelta(days=30)


def partition(event: str) -> str:
    return f"event#{event}"


def key(event: str) -> Key[Event]:
    return Key(partition(event), topology.EVENT_KEY, Event)


def get(event: str) -> Event | None:
    return table.get(key(event)) if ids.EVENT_ID.fullmatch(event) else None


def get_many(identifiers: Iterable[str]) -> Iterator[Event]:
    return listing.fetch(identifiers, key)


def save(event: Event, *also: Write) -> Event:
    return table.save(put(event), *also)


def ensure(event: Event) -> bool:
    """For an event with a derived id. Says whether it is new."""
    if get(event.id):
        return False
    with contextlib.suppress(Conflict):
        save(event)
    return True


def put(event: Event) -> Put[Event]:
    if event.due_at and event.state is not EventState.ERASING:
        indexed = due.entry(DueQueue.EXPRESS_EVENT if event.express else DueQueue.EVENT, event.due_at)
    else:
        indexed = due.entry(DueQueue.EXPIRE, event.due_at or event.expires_at)
    if event.submission:
        status_key = "spam" if event.submission.spam_reason else "inbox"
        indexed |= listing.entry("submission", status_key, event.id, event.scope) | {
            "ip_hash": event.submission.ip_hash
        }
    else:
        indexed |= listing.entry("event", "", event.id, event.scope) | {"status_key": None}
    return Put(key(event.id), event, event.expires_at + TTL_LEAD, **indexed)


def submissions(scope: Scope, window: Window, spam: bool | None = None) -> Iterator[Event]:
    status_keys = {None: ["inbox", "spam"], True: ["spam"], False: ["inbox"]}[spam]
    return listing.fetch(listing.newest("submission", scope, window, status_keys), key)


def all_ids(tenant: Scope) -> Iterator[str]:
    for kind in ("submission", "event"):
        yield from listing.newest(kind, tenant, Window(), [])


def expect_uploads(event: str, until: datetime) -> None:
    """Comes before the files are stored. Should their event never be, this leads the cleanup to them."""
    table.commit(Put(_uploads_key(event), Record(), overwrite=True, **due.entry(DueQueue.EXPIRE, until)))


def uploads_arrived(event: str) -> Write:
    return Delete(_uploads_key(event))


def delete_dependants(event: str) -> None:
    table.clear(partition(event), keep=topology.EVENT_KEY)


def delete(event: str) -> None:
    table.commit(Delete(key(event)))


def _uploads_key(event: str) -> Key[Record]:
    return Key(partition(event), "uploads", Record)
