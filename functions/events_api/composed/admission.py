"""Stores the mails of one request.

A batch may need several transactions. The first stores the request's id under its idempotency key, and each mail's id
is derived from that. Each transaction notes its mails there too, so a repetition adds only the rest.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from functions.events_api import idempotency_key
from functions.events_api.allowance import Allowance
from functions.events_api.composed.draft import Draft
from postfach import store
from postfach.domain import event_lifecycle, ids
from postfach.domain.event import Event, IdempotencyRecord
from postfach.domain.mail import secrecy
from postfach.domain.mail.message import without_nul
from postfach.foundation import clock
from postfach.services import migration
from postfach.services.credentials import Caller
from postfach.services.idempotency import once
from postfach.store import Write, addresses, events, idempotency
from postfach.store.mail import messages
from postfach.store.mail.allowances import Kind, start_of_day
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets

_UPLOADING = timedelta(minutes=10)

# A function that takes the time of the first request, and gives the valid mails by their index in the request.
ReadDrafts = Callable[[datetime], dict[int, Draft]]


class Admission:
    def __init__(self, caller: Caller, secrets: Secrets, bucket: Bucket, allowance: Allowance) -> None:
        self._key, self._config = caller
        self._secrets, self._bucket, self._allowance = secrets, bucket, allowance

    def admit(self, read: ReadDrafts, key: str | None, canonical: Callable[[], bytes]) -> list[str]:
        """Stores the request's mails, once for each idempotency key, and returns their ids."""
        new = idempotency_key.record(self._secrets, f"emails {self._config.identity}", key, "emails", canonical)
        record = once(new, lambda own: self._store(own, read(ids.time_of(own.event))), partial(self._resume, read))
        return [_mail_id(record.event, place) for place in sorted(record.stored)]

    def _resume(self, read: ReadDrafts, first: IdempotencyRecord) -> IdempotencyRecord:
        if complete := first if first.is_complete else migration.completed_batch(first):
            return complete
        drafts = read(ids.time_of(first.event))
        places = {_mail_id(first.event, place): place for place in drafts}
        # The table is asked too, as a record written by release 0.2.0 does not list its stored mails.
        stored = {*first.stored, *(places[event.id] for event in events.get_many(places))}
        missing = {place: draft for place, draft in drafts.items() if place not in stored}
        return self._store(replace(first, stored=tuple(stored)), missing)

    def _store(self, record: IdempotencyRecord, drafts: dict[int, Draft]) -> IdempotencyRecord:
        with self._charges(drafts.values()) as refundable:
            by_place = {place: list(self._writes(_mail_id(record.event, place), one)) for place, one in drafts.items()}
            for places, writes in list(store.transactions(by_place, reserved=1)) or [([], [])]:
                stored = (*record.stored, *places)
                record = replace(record, stored=stored, is_complete=drafts.keys() <= set(stored))
                if record.id:
                    record = idempotency.save(record, *writes)
                elif writes:
                    store.commit(*writes)
                refundable.close()
        return record

    @contextlib.contextmanager
    def _charges(self, drafts: Iterable[Draft]) -> Iterator[contextlib.ExitStack]:
        """Charges the mails to the allowance, and gives the charges back on an error.

        Closing the yielded stack makes the charges final. The caller must do so once any of the mails is stored.
        """
        now, by_day = clock.now(), Counter[datetime]()
        for composed in (draft.composition for draft in drafts):
            by_day[start_of_day(max(now, composed.scheduled_at or now))] += len(composed.recipients)
        with contextlib.ExitStack() as charges:
            for day, mails in by_day.items():
                charges.enter_context(self._allowance.spending(self._config, Kind.MAILS, mails, day))
            yield charges

    def _writes(self, mail_id: str, draft: Draft) -> Iterator[Write]:
        """Puts a mail's files into the bucket, and then yields the table writes that store the mail."""
        event = self._event(mail_id, draft)
        if draft.files:
            events.expect_uploads(event.id, clock.now() + _UPLOADING)
            for number, content in enumerate(draft.files):
                self._bucket.put(event.id, number, content)
            yield events.uploads_arrived(event.id)
        yield from (events.put(event), messages.put_shared(event, draft.message))
        yield from (addresses.relate_event(event, address_hash) for address_hash in event.address_hashes)

    def _event(self, mail_id: str, draft: Draft) -> Event:
        now, composed = clock.now(), draft.composition
        event = replace(
            event_lifecycle.receive(self._config, replace(composed, scheduled_at=None), ids.time_of(mail_id)),
            id=mail_id,
            key=self._key,
            address_hashes=tuple(address.hash for address in composed.people),
            bulk=self._allowance.burst.add(len(composed.recipients), now),
        )
        if secrecy.of(event, self._config.settings).keeps_subject:
            composed = replace(composed, subject=without_nul(draft.message.subject))
            event = replace(event, payload=replace(composed, scheduled_at=None))
        if composed.scheduled_at and composed.scheduled_at > now:
            return event_lifecycle.schedule(event, composed, composed.scheduled_at)
        return event


def _mail_id(request_id: str, place: int) -> str:
    """The id of a request's mail at this position.

    The first mail takes the request's own id, so that the idempotency record names an event that exists.
    """
    return ids.derived(ids.time_of(request_id), request_id, str(place)) if place else request_id
