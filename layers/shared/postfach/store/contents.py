"""What a composed mail says. It lies in its event's partition."""

from postfach.domain.composition import Content
from postfach.domain.event import Event
from postfach.store import events, table
from postfach.store.table import Delete, Key, Put, Write

SORT_KEY = "content"


def key(event: str) -> Key[Content]:
    return Key(events.partition(event), SORT_KEY, Content)


def get(event: str) -> Content | None:
    return table.get(key(event))


def put(event: Event, content: Content) -> Write:
    return Put(key(event.id), content, event.expires_at + events.TTL_LEAD)


def delete(event: str) -> Write:
    return Delete(key(event))
