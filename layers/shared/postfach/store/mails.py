"""Mails and their bodies."""

from collections.abc import Iterator

from postfach import topology
from postfach.domain import ids
from postfach.domain.mail import Body, Mail, Status, event_of
from postfach.domain.scope import Scope
from postfach.store import due, events, listing, table
from postfach.store.due import DueQueue
from postfach.store.listing import Window
from postfach.store.table import Delete, Key, Put, Write

BODY_KEY_PREFIX = "body#"
# Coarser than the status, as each change costs two index writes.
_STATUS_KEYS = ("open", "sent", "bounced", "failed")


def key(mail: str) -> Key[Mail]:
    return Key(events.partition(event_of(mail)), topology.MAIL_KEY_PREFIX + mail.partition("-")[2], Mail)


def body_key(mail: str) -> Key[Body]:
    return Key(events.partition(event_of(mail)), BODY_KEY_PREFIX + mail.partition("-")[2], Body)


def get(mail: str) -> Mail | None:
    return table.get(key(mail)) if ids.MAIL_ID.fullmatch(mail) else None


def body(mail: str) -> Body | None:
    return table.get(body_key(mail))


def of_event(event: str) -> list[Mail]:
    return table.records(events.partition(event), topology.MAIL_KEY_PREFIX, Mail)


def save(mail: Mail, *also: Write) -> Mail:
    return table.save(put(mail), *also)


def put(mail: Mail) -> Put[Mail]:
    ordinary = DueQueue.SEND if mail.status is Status.PENDING else DueQueue.MAIL
    indexed = due.entry(DueQueue.EXPRESS_MAIL if mail.express else ordinary, mail.due_at)
    indexed |= listing.entry("mail", _status_key(mail), mail.id, mail.scope)
    return Put(key(mail.id), mail, mail.expires_at + events.TTL_LEAD, **indexed)


def put_body(mail: Mail, rendered: Body) -> Put[Body]:
    return Put(body_key(mail.id), rendered, mail.expires_at + events.TTL_LEAD, overwrite=True)


def delete_body(mail: Mail) -> Write:
    return Delete(body_key(mail.id))


def newest(scope: Scope, window: Window, status: Status | None = None, bounced: bool = False) -> Iterator[Mail]:
    by_status = {None: _STATUS_KEYS, Status.SENT: ("sent", "bounced"), Status.FAILED: ("failed",)}
    status_keys = ("bounced",) if bounced else by_status.get(status, ("open",))
    found = listing.fetch(listing.newest("mail", scope, window, status_keys, rare="sent" not in status_keys), key)
    return (mail for mail in found if _status_key(mail) in status_keys and status in (None, mail.status))


def _status_key(mail: Mail) -> str:
    if mail.undelivered:
        return "bounced"
    return mail.status.value if mail.finished else "open"
