"""The mails that an enquiry has received. They lie in its partition, and go with it."""

from postfach.domain.event import Event
from postfach.domain.mail.received import ReceivedMail
from postfach.store import events
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Delete, Key, Put, Write

KEY_PREFIX = "received#"


def key(event: str, mail_id: str) -> Key[ReceivedMail]:
    return Key(events.partition(event), KEY_PREFIX + mail_id, ReceivedMail)


def of_event(event: Event) -> list[ReceivedMail]:
    """An enquiry's received mails, oldest first."""
    order = [one.id for one in event.submission.received] if event.submission else []
    stored = table.records(events.partition(event.id), KEY_PREFIX, ReceivedMail) if order else []
    by_id = {mail.head.id: mail for mail in stored}
    return [by_id[one] for one in order if one in by_id]


def put(event: Event, mail: ReceivedMail) -> Write:
    return Put(key(event.id, mail.head.id), mail, event.expires_at + events.TTL_LEAD, overwrite=True)


def delete(mail: ReceivedMail) -> Write:
    return Delete(key(mail.event, mail.head.id))
