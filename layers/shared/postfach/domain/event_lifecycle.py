"""Every event's life, as pure functions. The store saves each result with one conditional write.

received ─► handled or failed ─► received again, when a person releases it        every state ─► erasing
"""

from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from postfach.domain import ids
from postfach.domain.event import AccountEvent, Event, EventState, Payload
from postfach.domain.jobs.lifecycle import KEPT_UNSENT, MAX_TRIES, TRY_AGAIN
from postfach.domain.mail.composition import Composition
from postfach.domain.mail.secrecy import Secrecy
from postfach.domain.tenancy.settings import ScopeConfig

# For each state, the states from which an event may move to it.
TRANSITIONS = {
    EventState.RECEIVED: {EventState.RECEIVED, EventState.HANDLED, EventState.FAILED},
    EventState.HANDLED: {EventState.RECEIVED, EventState.FAILED},
    EventState.FAILED: {EventState.RECEIVED, EventState.FAILED},
    EventState.ERASING: set(EventState),
}


def receive(config: ScopeConfig, payload: Payload, now: datetime, idempotency_record: str | None = None) -> Event:
    """Makes a new event and counts its first try, so that a worker that the stream wakes can start at once."""
    settings = config.settings
    event = Event(ids.new(now), config.scope, payload, now + timedelta(days=settings.retention_days), now)
    return replace(event, timezone=settings.timezone, tries=1, idempotency_record=idempotency_record)


def schedule(event: Event, composition: Composition, at: datetime) -> Event:
    """Books a composed mail for the time `at`, from which its retention counts. Its jobs wait, not the event."""
    expires_at = event.expires_at + (at - event.starts_at)
    return replace(event, payload=replace(composition, scheduled_at=at), expires_at=expires_at)


def count_try(event: Event, now: datetime) -> Event:
    """Counts a further try at handling an event, or fails the event if it has used up its tries.

    The count is saved before the try, so that an event that kills its worker blocks nothing and ends.
    """
    if event.tries >= MAX_TRIES:
        return _move(_secrets_named_only(event), EventState.FAILED, failed_at=now)
    return replace(event, tries=event.tries + 1, due_at=now + TRY_AGAIN)


def handle(event: Event, payload: Payload) -> Event:
    return _move(event, EventState.HANDLED, payload=payload, due_at=None, tries=0, failed_at=None)


def stop(event: Event) -> Event:
    """Marks an unhandled event as failed in its backup copy, so that a restore does not handle it.

    The event has not crashed, so it alerts nobody, but a custom mail stays due because its data must still be wiped.
    """
    due_at = event.due_at if event.is_custom_mail else None
    return _move(_secrets_named_only(event), EventState.FAILED, failed_at=None, due_at=due_at)


def finalize(event: Event, alert_again_at: datetime | None, secrecy: Secrecy, now: datetime) -> Event:
    """Keeps a failed event due until its alert is sent, and wipes its secret data when the time has come."""
    sent, wipe_at = event.account_event, None
    if event.composition and not secrecy.keeps_data:
        # A failed composed mail is worth nothing without its message, so the whole event expires early.
        kept = timedelta() if event.composition.holds_secret else KEPT_UNSENT
        event = replace(event, expires_at=min(event.expires_at, max(event.starts_at + kept, alert_again_at or now)))
    if sent and sent.data and not secrecy.keeps_data:
        wipe_at = event.created_at + KEPT_UNSENT
        if sent.secrets or wipe_at <= now:
            wiped = replace(sent, data={}, secrets=dict.fromkeys(sent.data | sent.secrets))
            event, wipe_at = replace(event, payload=wiped), None
    return replace(event, due_at=min(filter(None, [alert_again_at, wipe_at]), default=None))


def release(event: Event, now: datetime) -> Event:
    payload = replace(event.submission, spam_reason=None, released=True) if event.submission else event.payload
    return _move(event, EventState.RECEIVED, payload=payload, bulk=False, tries=0, failed_at=None, due_at=now)


def erase(event: Event, now: datetime) -> Event:
    """Marks an event as being erased, which makes it unreadable and stops new jobs.

    The event becomes due, so that the cleanup finishes an erasure that is cut off.
    """
    payload = replace(event.payload, data={}, secrets={}) if isinstance(event.payload, AccountEvent) else event.payload
    return _move(event, EventState.ERASING, payload=payload, due_at=now)


def _secrets_named_only(event: Event) -> Event:
    sent = event.account_event
    return replace(event, payload=replace(sent, secrets=dict.fromkeys(sent.secrets))) if sent else event


def _move(event: Event, state: EventState, **changes: Any) -> Event:
    if event.state not in TRANSITIONS[state]:
        raise RuntimeError(f"A {event.state} event cannot become {state}.")
    return replace(event, state=state, **changes)
