"""Stores the mails of one request.

A batch may need several transactions. The first stores the request's id under its idempotency key, and each mail's id
is derived from that. So a repetition finds what is stored already, and adds the rest.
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
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, IdempotencyRecord
from postfach.runtime import web
from postfach.store import Write, addresses, contents, events, idempotency
from postfach.store.allowances import Kind, start_of_day
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets

_IDEMPOTENT_FOR = timedelta(hours=24)
_UPLOADING = timedelta(minutes=10)
_TRIES = 6

# Given the time of the first request, it gives the valid mails by their place in the request.
ReadDrafts = Callable[[datetime], dict[int, Draft]]


class Admission:
    def __init__(self, caller: Caller, secrets: Secrets, bucket: Bucket, allowance: Allowance) -> None:
        self._key, self._config = caller
        self._secrets, self._bucket, self._allowance = secrets, bucket, allowance

    def admit(self, read: ReadDrafts, idempotency_key: str | None, canonical: Callable[[], bytes]) -> list[str]:
        if not idempotency_key:
            return self._store(ids.new(clock.now()), read, False, [], [])
        name = self._secrets.sign("idempotency", f"emails {self._config.scope} {idempotency_key}".encode())
        fingerprint = self._secrets.sign("emails", canonical())
        # A conflict means that the same request is being stored by another instance.
        for _ in range(_TRIES):
            with contextlib.suppress(Conflict):
                return self._store_once(name, fingerprint, read)
        raise Conflict

    def _store_once(self, name: str, fingerprint: str, read: ReadDrafts) -> list[str]:
        now, (begun, done) = clock.now(), idempotency.get_many(name, f"{name}#done")
        record = begun
        if not (record and now < record.expires_at):
            record = IdempotencyRecord(name, ids.new(now), now + _IDEMPOTENT_FOR, fingerprint)
        if record.fingerprint != fingerprint:
            raise web.http_error(409, "IDEMPOTENCY_CONFLICT", "This Idempotency-Key was used with another body.")
        if done and done.event == record.event:
            return [_mail_id(record.event, int(place)) for place in done.fingerprint.split()]
        drafts = read(ids.time_of(record.event))
        first: list[Write] = [] if record is begun else [idempotency.put(record.replacing(begun))]
        last = IdempotencyRecord(f"{name}#done", record.event, record.expires_at, " ".join(map(str, drafts)))
        return self._store(
            record.event, lambda _: drafts, record is begun, first, [idempotency.put(last.replacing(done))]
        )

    def _store(
        self, request_id: str, read: ReadDrafts, is_repetition: bool, first: list[Write], last: list[Write]
    ) -> list[str]:
        drafts = {_mail_id(request_id, place): draft for place, draft in read(ids.time_of(request_id)).items()}
        stored = {event.id for event in events.get_many(drafts)} if is_repetition else set()
        missing = {mail_id: draft for mail_id, draft in drafts.items() if mail_id not in stored}
        with self._spending(missing.values()):
            store.commit_in_order([first, *(list(self._writes(*one)) for one in missing.items()), last])
        return list(drafts)

    @contextlib.contextmanager
    def _spending(self, drafts: Iterable[Draft]) -> Iterator[None]:
        now, by_day = clock.now(), Counter[datetime]()
        for composed in (draft.composition for draft in drafts):
            by_day[start_of_day(max(now, composed.scheduled_at or now))] += len(composed.recipients)
        with contextlib.ExitStack() as charges:
            for day, mails in by_day.items():
                charges.enter_context(self._allowance.spending(self._config, Kind.MAILS, mails, day))
            yield

    def _writes(self, mail_id: str, draft: Draft) -> Iterator[Write]:
        """It stores the files first."""
        event = self._event(mail_id, draft)
        if draft.files:
            events.expect_uploads(event.id, clock.now() + _UPLOADING)
            for number, content in enumerate(draft.files):
                self._bucket.put(event.id, number, content)
            yield events.uploads_arrived(event.id)
        yield from (events.put(event), contents.put(event, draft.content))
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
