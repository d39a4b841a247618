"""Removes events with everything that belongs to them. Any step can be repeated, and the events go last."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from postfach import store
from postfach.domain import event_lifecycle
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, EventState
from postfach.domain.people import Account
from postfach.foundation import clock
from postfach.services import counting
from postfach.services.jobs import transitions
from postfach.store import Write, accounts, addresses, events, idempotency
from postfach.store.forms import digests
from postfach.store.mail import mails, messages
from postfach.transport.bucket import Bucket

# The events that share their round trips.
BATCH = 50
# Gives the writes that share a transaction with an event's mark.
Also = Callable[[Event], list[Write]]


def mark(event: Event, *also: Write) -> Event:
    return events.save(event_lifecycle.erase(event, clock.now()), *also)


def erase(bucket: Bucket, event_id: str) -> None:
    """Erases an event, or what lies under its id if it was never stored."""
    if event := _marked(event_id, lambda _: []):
        _remove(bucket, [event])
    else:
        bucket.delete(event_id)
        events.delete_dependants(event_id)


def erase_many(bucket: Bucket, found: Iterable[Event], also: Also = lambda _: []) -> Iterator[Event]:
    """Erases events in few round trips, and yields each once it is gone."""
    remaining = iter(found)
    while batch := list(islice(remaining, BATCH)):
        _remove(bucket, list(_all_marked(batch, also)))
        yield from batch


def erase_account(account: Account) -> None:
    store.commit(*accounts.delete(account))
    addresses.release((account.site, account.primary))


def _all_marked(batch: list[Event], also: Also) -> Iterator[Event]:
    unmarked = [event for event in batch if event.state is not EventState.ERASING]
    yield from (event for event in batch if event.state is EventState.ERASING)
    marks = {event.id: [events.put(event_lifecycle.erase(event, clock.now())), *also(event)] for event in unmarked}
    for together, writes in store.transactions(marks):
        try:
            store.commit(*store.distinct(writes))
            yield from (event for event in unmarked if event.id in together)
        except Conflict:
            yield from filter(None, (_marked(event_id, also) for event_id in together))


@store.retry_on_conflict
def _marked(event_id: str, also: Also) -> Event | None:
    event = events.get(event_id)
    return mark(event, *also(event)) if event and event.state is not EventState.ERASING else event


def _remove(bucket: Bucket, marked: list[Event]) -> None:
    _delete_files(bucket, [event for event in marked if event.has_files])
    events.delete_dependants(*(event.id for event in marked))
    _forget_people(marked)
    # A visitor who posts again means to. An application that repeats a request does not, so its record stays.
    idempotency.delete_own(
        {one.idempotency_record: one.id for one in marked if one.submission and one.idempotency_record}
    )
    _leave_digests(marked)
    counting.forget_rare_labels(marked)
    store.delete_many(events.delete(event.id) for event in marked)


def _delete_files(bucket: Bucket, with_files: list[Event]) -> None:
    numbered = list[tuple[str, int]]()
    for event in with_files:
        if event.composition and event.composition.file_count is not None:
            # A composed mail's large texts lie after its attachments.
            numbered += [(event.id, number) for number in range(event.composition.file_count + 1)]
        else:
            numbered += bucket.files(event.id)
    bucket.delete_files(numbered)


def _forget_people(marked: list[Event]) -> None:
    related = [(event, address_hash) for event in marked for address_hash in event.address_hashes]
    store.delete_many(addresses.unrelate_event(*relation) for relation in related)
    former = [(event, sent.former_address) for event in marked if (sent := event.account_event) and sent.former_address]
    addresses.release(*((event.scope, address_hash) for event, address_hash in related + former))
    addresses.forget_ended_confirmations((one.email for one in marked if one.submission and one.email), clock.now())


def _leave_digests(marked: list[Event]) -> None:
    """Takes posts out of their digests. A digest that is still waiting loses its message, and is rendered anew."""
    listed = {one.id: one.submission.digest for one in marked if one.submission and one.submission.digest}
    store.delete_many(digests.delete_entry(digest, event_id) for event_id, digest in listed.items())
    for job in mails.of_events(sorted(set(listed.values()))):
        transitions.update(job, lambda same: same, lambda latest: [] if latest.wiped else [messages.delete(latest)])
