"""Removes an event with everything that belongs to it. Any step can be repeated, and the event goes last."""

import contextlib

from postfach import clock, store
from postfach.domain import event_lifecycle
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, EventState
from postfach.domain.people import Account
from postfach.services import counting
from postfach.services.jobs import transitions
from postfach.store import Write, accounts, addresses, events, idempotency
from postfach.store.forms import digests
from postfach.store.mail import mails, messages
from postfach.transport.bucket import Bucket


def mark(event: Event, *also: Write) -> Event:
    return events.save(event_lifecycle.erase(event, clock.now()), *also)


def erase(bucket: Bucket, event_id: str) -> None:
    event = _marked(event_id)
    if not event or event.has_files:
        bucket.delete(event_id)
    events.delete_dependants(event_id)
    if event:
        _forget_people(event)
        _forget_idempotency_record(event)
        if event.submission and event.submission.digest:
            _leave_digest(event.submission.digest, event)
        counting.forget_rare_label(event)
        events.delete(event_id)


def erase_account(account: Account) -> None:
    store.commit(*accounts.delete(account))
    addresses.release(account.site, account.primary)


@store.retry_on_conflict
def _marked(event_id: str) -> Event | None:
    event = events.get(event_id)
    return mark(event) if event and event.state is not EventState.ERASING else event


def _forget_people(event: Event) -> None:
    for address_hash in event.address_hashes:
        store.commit(addresses.unrelate_event(event, address_hash))
    former = event.account_event.former_address if event.account_event else None
    for address_hash in filter(None, [*event.address_hashes, former]):
        addresses.release(event.scope, address_hash)
    if event.submission and event.email:
        lately = addresses.confirmations(event.email)
        if lately.times and lately.expires_at <= clock.now():
            addresses.forget_confirmations(event.email)


def _leave_digest(digest: str, event: Event) -> None:
    """Takes a post out of its digest. A digest that is still waiting loses its message, and is rendered anew."""
    store.commit(digests.delete_entry(digest, event.id))
    for job in mails.of_event(digest):
        transitions.update(job, lambda same: same, lambda latest: [] if latest.wiped else [messages.delete(latest)])


def _forget_idempotency_record(event: Event) -> None:
    """Deletes a submission's idempotency record, because a visitor who posts again means to.

    An application that repeats a request does not want a second event, so its record stays.
    """
    record = idempotency.get(event.idempotency_record) if event.submission and event.idempotency_record else None
    if record and record.event == event.id:
        with contextlib.suppress(Conflict):
            idempotency.delete(record)
