"""Erases what is one person's: whole events, and their part in a mail to several people or in another's enquiry."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from msgspec.structs import replace

from postfach import store
from postfach.domain.address import Address
from postfach.domain.event import Event, EventState
from postfach.domain.forms.submission import File
from postfach.domain.mail import mail_jobs, received, recipients
from postfach.domain.mail.mail import MailJob
from postfach.foundation import clock
from postfach.services import counting, erasure, shared_messages
from postfach.services.jobs import application_jobs, transitions
from postfach.store import Write, addresses, events
from postfach.store.forms import removed_rows
from postfach.store.mail import mails
from postfach.store.mail import received as received_store
from postfach.store.webhooks import calls
from postfach.transport.bucket import Bucket


def erase(bucket: Bucket, related: list[Event], address: Address) -> Iterator[int]:
    """Erases a person from the events that are related to their address. After each step, yields how many are left."""
    left, remembering = len(related), partial(removed_rows.remembering, is_erasure=True)
    whole = (event for event in related if _is_theirs_alone(event, address))
    while batch := list(islice(whole, erasure.BATCH)):
        left -= len(list(erasure.erase_many(bucket, batch, remembering)))
        yield left
    for event in related:
        if not _is_theirs_alone(event, address):
            (_leave_composition if event.composition else _erase_recipient)(bucket, event.id, address)
            left -= 1
            yield left


def _is_theirs_alone(event: Event, address: Address) -> bool:
    return not event.composition.without(address).recipients if event.composition else event.is_about(address)


@store.retry_on_conflict
def _leave_composition(bucket: Bucket, event_id: str, address: Address) -> None:
    """Erases one person from a composed mail, or the whole mail if no recipient is left.

    The address's relation goes last, so that an erasure that is cut off finds the event again.
    """
    event = events.get(event_id)
    if not (event and event.composition):
        return
    rest = event.composition.without(address)
    if not rest.recipients or event.state is EventState.ERASING:
        erasure.erase(bucket, event_id)
        return
    # The mail loses its category with its last addressee. The statistics forget it before that, in case this is cut
    # off, and again afterwards, in case the handler has counted it meanwhile.
    if not rest.to:
        counting.forget_rare_label(event)
    # Once the event is written, no job can be made for this person.
    tagged, event = event, events.save(replace(event, payload=rest))
    for job in mails.of_event(event_id):
        if job.payload.to.hash == address.hash:
            mails.delete(job)
    if not rest.to:
        event = _stop_copies(bucket, event)
        counting.forget_rare_label(tagged)
    elif event.state is EventState.HANDLED:
        shared_messages.wipe_if_unneeded(event_id, bucket)
    shared_messages.forget(event, address)
    _unrelate(event, address)


def _stop_copies(bucket: Bucket, event: Event) -> Event:
    """Cancels and wipes the Cc and Bcc copies of a mail whose last addressee is erased.

    The mail was about that person, so only the copies' log entries stay.
    """
    handled, jobs = application_jobs.load(event)
    stopped = (mail_jobs.with_mail(mail_jobs.stop_copy(job, clock.now()), data={}, subject=None) for job in jobs)
    saved = application_jobs.save(event, handled, list(map(mail_jobs.wipe, stopped)))
    shared_messages.wipe(event.id, bucket)
    return saved


def _unrelate(event: Event, address: Address, *also: Write) -> None:
    for job in calls.of_event(event.id):
        if job.payload.to and job.payload.to.hash == address.hash:
            calls.delete(job)
    others = tuple(address_hash for address_hash in event.address_hashes if address_hash != address.hash)
    events.save(replace(event, address_hashes=others), addresses.unrelate_event(event, address.hash), *also)


@store.retry_on_conflict
def _erase_recipient(bucket: Bucket, event_id: str, address: Address) -> None:
    """Erases a person who got a mail of someone else's event, or wrote to their enquiry. The event stays."""
    if not ((event := events.get(event_id)) and event.email):
        return
    jobs = mails.of_event(event.id)
    theirs = [job for job in jobs if recipients.is_written_for(job, address) or recipients.is_copy_for(job, address)]
    # The files go first, as only their mails name them.
    _delete_files(
        bucket,
        event_id,
        (file for job in theirs for file in job.payload.files),
        [job for job in jobs if job not in theirs],
    )
    for job in jobs:
        if job in theirs:
            mails.delete(job)
        elif recipients.is_personal_to(job, address):
            transitions.save(job, recipients.forget(job, address, event.email, clock.now()))
    written = [mail for mail in received_store.of_event(event) if mail.goes_with(address, event.email)]
    for file in (file for mail in written for file in mail.stored_files):
        bucket.delete_file(event_id, file.number)
    if event.submission:
        event = replace(event, payload=received.without(event.submission, written))
    # Sending a mail on or filing one writes the event too, so one that came in between is noticed here.
    _unrelate(event, address, *map(received_store.delete, written))


def _delete_files(bucket: Bucket, event_id: str, files: Iterable[File], staying: list[MailJob]) -> None:
    """Deletes replies' files, but for those that a mail which stays has attached too."""
    for number in {file.number for file in files} - {file.number for job in staying for file in job.payload.files}:
        bucket.delete_file(event_id, number)


def delete_unused_files(bucket: Bucket, event_id: str, files: Iterable[File]) -> None:
    """Deletes the files of a reply that was not stored."""
    _delete_files(bucket, event_id, files, mails.of_event(event_id))
