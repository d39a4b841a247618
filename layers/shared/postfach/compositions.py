"""A composed mail's content, which lies partly in the table and partly in the bucket."""

import msgspec
from msgspec.structs import replace

from postfach import clock, store
from postfach.domain import lifecycle
from postfach.domain.address import Address
from postfach.domain.composition import Content, Texts
from postfach.domain.event import Event
from postfach.store import contents, mails
from postfach.transport.bucket import Bucket


def texts(event_id: str, content: Content, bucket: Bucket) -> Texts | None:
    stored = None if content.texts else bucket.get(event_id, len(content.attachments))
    return msgspec.json.decode(stored, type=Texts) if stored else content.texts


def forget(event: Event, person: Address) -> None:
    """Takes out the headers that name the person."""
    if content := contents.get(event.id):
        headers = {name: value for name, value in content.headers.items() if not person.mention.search(value)}
        if headers != content.headers:
            store.commit(contents.put(event, replace(content, headers=headers)))


def wipe_if_unneeded(event_id: str, bucket: Bucket) -> None:
    """Each job asks once it has finished, so the last one finds that all have."""
    if all(job.wiped or lifecycle.is_wipe_due(job, clock.now()) for job in mails.of_event(event_id)):
        wipe(event_id, bucket)


def wipe(event_id: str, bucket: Bucket) -> None:
    if content := contents.get(event_id):
        if content.file_numbers:
            bucket.delete(event_id)
        store.commit(contents.delete(event_id))
