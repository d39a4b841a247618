"""A digest's entries. They lie in the partition of the digest's event, and go with it."""

from collections.abc import Iterator

from postfach.domain.digests import DigestEntry
from postfach.domain.event import Event
from postfach.store import events, table
from postfach.store.table import Delete, Key, Put, Write

_PREFIX = "entry#"


def put_entry(digest: Event, entry: DigestEntry) -> Write:
    return Put(key(digest.id, entry.event), entry, digest.expires_at + events.TTL_LEAD, overwrite=True)


def delete_entry(digest: str, event: str) -> Write:
    return Delete(key(digest, event))


def entries(digest: str) -> Iterator[DigestEntry]:
    """Oldest first."""
    return (item.record(DigestEntry) for item in table.items(events.partition(digest), _PREFIX))


def key(digest: str, event: str) -> Key[DigestEntry]:
    return Key(events.partition(digest), _PREFIX + event, DigestEntry)
