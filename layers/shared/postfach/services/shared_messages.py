"""The message that a composed mail's jobs share, which lies partly in the table and partly in the bucket."""

from collections.abc import Callable
from functools import partial

import msgspec
from msgspec.structs import replace

from postfach import store
from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.jobs import lifecycle
from postfach.domain.mail.message import Message
from postfach.foundation import clock
from postfach.mime import raw
from postfach.store.mail import mails, messages
from postfach.transport.bucket import Bucket


def forget(event: Event, person: Address) -> None:
    """Removes the headers that name the person from the event's shared message."""
    if message := messages.get_shared(event.id):
        headers = tuple((name, value) for name, value in message.headers if not person.mention.search(value))
        if headers != message.headers:
            store.commit(messages.put_shared(event, replace(message, headers=headers)))


def wipe_if_unneeded(event_id: str, bucket: Bucket) -> None:
    """Wipes the message once all its jobs have finished. Each job asks when it finishes, so the last one does it."""
    if mails.all_of_event(event_id, lambda job: job.wiped or lifecycle.is_wipe_due(job, clock.now())):
        wipe(event_id, bucket)


def wipe(event_id: str, bucket: Bucket) -> None:
    if message := messages.get_shared(event_id):
        if message.file_numbers:
            bucket.delete(event_id)
        store.commit(messages.delete_shared(event_id))


def with_texts(event_id: str, message: Message | None, bucket: Bucket) -> Message | None:
    """The message with its texts, even if they lie in the bucket or in a raw body. Gives `None` if they are gone."""
    if message and message.texts_file is not None:
        stored = bucket.get(event_id, message.texts_file)
        message = replace(message, **msgspec.json.decode(stored)) if stored else None
    if not message or message.raw is None:
        return message
    texts = raw.texts(raw.parse(message.headers, message.raw.encode("latin-1")))
    return replace(message, html=texts.html, text=texts.text)


def files(event_id: str, bucket: Bucket) -> list[tuple[str, Callable[[], bytes | None]]]:
    """The name of each of the message's files, with a function that reads it."""
    stored = messages.get_shared(event_id)
    message = with_texts(event_id, stored, bucket) or stored or Message("")
    if message.raw is None:
        return [(file.name, partial(bucket.get, event_id, file.number)) for file in message.files]
    found = raw.files(raw.parse(message.headers, message.raw.encode("latin-1")))
    return [(raw.name_of(part), partial(raw.content_of, part)) for part in found]
