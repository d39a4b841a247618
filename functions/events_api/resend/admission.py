"""Stores the mails of one request.

A batch may need several transactions. The first stores the request's id under its idempotency key, and each mail's id
is derived from that. Each transaction notes its mails there too, so a repetition adds only the rest.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from functions.events_api.allowance import Allowance
from functions.events_api.keys import Caller
from functions.events_api.resend.drafts import Draft
from postfach import clock, store
from postfach.domain import event_lifecycle, ids
from postfach.domain.event import Event, IdempotencyRecord
from postfach.runtime import web
from postfach.store import Write, addresses, events, idempotency, messages
from postfach.store.allowances import Kind, start_of_day
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets

_IDEMPOTENT_FOR = timedelta(hours=24)
_UPLOADING = timedelta(minutes=10)

# Given the time of the first request, it gives the valid mails by their place in the request.
ReadDrafts = Callable[[datetime], dict[int, Draft]]


class Admission:
    def __init__(self, caller: Caller, secrets: Secrets, bucket: Bucket, allowance: Allowance) -> None:
        self._key, self._config = caller
        self._secrets, self._bucket, self._allowance = secrets, bucket, allowance

    def admit(self, read: ReadDrafts, idempotency_key: str | None, canonical: Callable[[], bytes]) -> list[str]:
        if idempotency_key:
            name = self._secrets.sign("idempotency", f"emails {self._config.scope} {idempotency_key}".encode())
            fingerprint = self._secrets.sign("emails", canonical())
            # A conflict means that the same request is being stored by another instance.
            return store.retry_on_conflict(self._store_once)(name, fingerprint, read)
        request_id = ids.new(clock.now())
        drafts = read(ids.time_of(request_id))
        with self._charges(drafts.values()) as refundable:
            for _, writes in self._transactions(request_id, drafts):
                store.commit(*writes)
                refundable.close()
        return [_mail_id(request_id, place) for place in drafts]

    def _store_once(self, name: str, fingerprint: str, read: ReadDrafts) -> list[str]:
        now, (begun, done) = clock.now(), idempotency.get_many(name, f"{name}#done")
        record = begun
        if not (record and now < record.expires_at):
            record = IdempotencyRecord(name, ids.new(now), now + _IDEMPOTENT_FOR, fingerprint).replacing(begun)
        if record.fingerprint != fingerprint:
            raise web.http_error(409, "IDEMPOTENCY_CONFLICT", "This Idempotency-Key was used with another body.")
        if done and done.event == record.event:
            return [_mail_id(record.event, int(place)) for place in done.fingerprint.split()]
        drafts = read(ids.time_of(record.event))
        mail_ids = {place: _mail_id(record.event, place) for place in drafts}
        # 0.2.0 did not note which mails it had stored.
        found = {event.id for event in events.get_many(mail_ids.values())} if record is begun else set()
        missing = {at: one for at, one in drafts.items() if at not in record.stored and mail_ids[at] not in found}
        last = IdempotencyRecord(f"{name}#done", record.event, record.expires_at, " ".join(map(str, drafts)))
        with self._charges(missing.values()) as refundable:
            transactions = self._transactions(record.event, missing) or [([], [])]
            transactions[-1][1].append(idempotency.put(last.replacing(done)))
            for places, writes in transactions:
                record = idempotency.save(replace(record, stored=(*record.stored, *places)), *writes)
                refundable.close()
        return list(mail_ids.values())

    def _transactions(self, request_id: str, drafts: dict[int, Draft]) -> list[tuple[list[int], list[Write]]]:
        """Each with the places of its mails, and with room for the two idempotency records."""
        writes = {place: list(self._writes(_mail_id(request_id, place), draft)) for place, draft in drafts.items()}
        return list(store.transactions(writes, reserved=2))

    @contextlib.contextmanager
    def _charges(self, drafts: Iterable[Draft]) -> Iterator[contextlib.ExitStack]:
        """An error gives them back until they are closed, which must happen once any of the mails is stored."""
        now, by_day = clock.now(), Counter[datetime]()
        for composed in (draft.composition for draft in drafts):
            by_day[start_of_day(max(now, composed.scheduled_at or now))] += len(composed.recipients)
        with contextlib.ExitStack() as charges:
            for day, mails in by_day.items():
                charges.enter_context(self._allowance.spending(self._config, Kind.MAILS, mails, day))
            yield charges

    def _writes(self, mail_id: str, draft: Draft) -> Iterator[Write]:
        """It stores the files first."""
        event = self._event(mail_id, draft)
        if draft.files:
            events.expect_uploads(event.id, clock.now() + _UPLOADING)
            for number, content in enumerate(draft.files):
                self._bucket.put(event.id, number, content)
            yield events.uploads_arrived(event.id)
        yield from (events.put(event), messages.put_shared(event, draft.message))
        yield from (addresses.relate_event(event, digest) for digest in event.subjects)

    def _event(self, mail_id: str, draft: Draft) -> Event:
        now, composed = clock.now(), draft.composition
        event = replace(
            event_lifecycle.receive(self._config, replace(composed, scheduled_at=None), ids.time_of(mail_id)),
            id=mail_id,
            key=self._key,
            subjects=tuple(address.digest for address in composed.people),
            bulk=self._allowance.burst.add(len(composed.recipients), now),
        )
        if composed.scheduled_at and composed.scheduled_at > now:
            return event_lifecycle.schedule(event, composed, composed.scheduled_at)
        return event


def _mail_id(request_id: str, place: int) -> str:
    """The first mail has the request's own id, so that the idempotency record names an event."""
    return ids.derived(ids.time_of(request_id), request_id, str(place)) if place else request_id
