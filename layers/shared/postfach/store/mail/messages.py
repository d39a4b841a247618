"""Messages. Each lies in its event's partition: a rendered one under its job's key, a composed mail's under one key."""

from postfach.domain.event import Event
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.message import Message
from postfach.store import events
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Delete, Key, Put, Write

KEY_PREFIX = "body#"
SHARED_KEY = "content"


def key(job: MailJob) -> Key[Message]:
    return shared_key(job.event) if job.payload.is_composed else _own_key(job)


def shared_key(event: str) -> Key[Message]:
    return Key(events.partition(event), SHARED_KEY, Message)


def get(job: MailJob) -> Message | None:
    return table.get(key(job))


def get_shared(event: str) -> Message | None:
    return table.get(shared_key(event))


def having_shared(event_ids: list[str]) -> list[str]:
    """Those of the events whose shared message is still stored."""
    found = table.BatchGet(*map(shared_key, event_ids))
    return [event for event in event_ids if found[shared_key(event)]]


def put(job: MailJob, message: Message) -> Write:
    return Put(_own_key(job), message, job.expires_at + events.TTL_LEAD, overwrite=True)


def put_shared(event: Event, message: Message) -> Write:
    return Put(shared_key(event.id), message, event.expires_at + events.TTL_LEAD)


def delete(job: MailJob) -> Write:
    """The write that deletes a job's own message. A message that the job shares with others stays."""
    return Delete(_own_key(job))


def delete_used_by(job: MailJob) -> Write:
    """The write that deletes a job's message, be it its own or a shared one."""
    return Delete(key(job))


def delete_shared(event: str) -> Write:
    return Delete(shared_key(event))


def _own_key(job: MailJob) -> Key[Message]:
    return Key(events.partition(job.event), KEY_PREFIX + job.id.partition("-")[2], Message)
