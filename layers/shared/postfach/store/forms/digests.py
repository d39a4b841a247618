"""A digest's entries. They lie in the partition of the digest's event, and go with it."""

from collections.abc import Iterator
from itertools import islice

from postfach.domain.event import Event
from postfach.domain.forms.digests import DigestEntry
from postfach.domain.tenancy.settings import Settings
from postfach.store import events
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Delete, Key, Put, Write

_PREFIX = "entry#"
_BATCH = 200


def put_entry(digest: Event, entry: DigestEntry) -> Write:
    return Put(key(digest.id, entry.event), entry, digest.expires_at + events.TTL_LEAD, overwrite=True)


def delete_entry(digest: str, event: str) -> Write:
    return Delete(key(digest, event))


def entries(digest: str, settings: Settings) -> Iterator[tuple[DigestEntry, set[str]]]:
    """A digest's entries, oldest first, each with the hashes of the addresses that it is routed to.

    A routed post is read again, as its route may have changed.
    """
    stored = (item.record(DigestEntry) for item in table.items(events.partition(digest), _PREFIX))
    while batch := list(islice(stored, _BATCH)):
        routed = events.get_many(entry.event for entry in batch if entry.routed_to)
        fields = {event.id: event.submission.fields for event in routed if event.submission}
        yield from ((entry, entry.routed_readers(settings, fields.get(entry.event, ()))) for entry in batch)


def key(digest: str, event: str) -> Key[DigestEntry]:
    return Key(events.partition(digest), _PREFIX + event, DigestEntry)
