"""Applies a lowered `retention_days` to what is stored, as an event keeps the expiry that it got when it came in."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from postfach import clock, store
from postfach.domain.errors import Conflict
from postfach.domain.event import Event
from postfach.domain.jobs.job import Job, P
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.operations import audit, scopes
from postfach.services import erasure
from postfach.store import Write, events
from postfach.store.mail import mails
from postfach.store.tenancy import scope_configs
from postfach.store.webhooks import calls
from postfach.transport.bucket import Bucket

# The most events of a site that a change of settings reads to say how many are older.
MAX_COUNTED = 1000
_BATCH = 50


class Shortened(NamedTuple):
    # The events that are past the present retention, and those that are not yet but would have outlived it.
    deleted: int
    shortened: int


def older(configs: list[ScopeConfig]) -> Counter[Scope]:
    """How many of each scope's own events are stored although they are older than these settings allow."""
    now, found = clock.now(), Counter[Scope]()
    for site in {config.scope.site for config in configs if config.scope.site.is_site}:
        own = [config for config in configs if config.scope.site == site]
        until = now - timedelta(days=min(config.settings.retention_days for config in own))
        read = events.get_many(islice(events.all_ids(site, until), MAX_COUNTED))
        found.update(event.scope for event, expiry in _kept_too_long(read, own) if expiry <= now)
    return found


def shorten(actor: Actor, bucket: Bucket, scope: Scope, dry_run: bool, advance: Callable[[], None]) -> Shortened:
    """Deletes what is past the present retention, and lets the rest expire by it. It never lengthens one."""
    actor.require_system_admin()
    scopes.existing(scope)
    if not dry_run:
        audit.record(actor, Action.PRIVACY_APPLY_RETENTION, scope)
    is_past = Counter[bool]()
    found = _kept_too_long(events.get_many(events.all_ids(scope)), scope_configs.within(scope))
    while batch := list(islice(found, _BATCH)):
        now = clock.now()
        if not dry_run:
            _expire_together([(event, expiry) for event, expiry in batch if expiry > now])
        for event, expiry in batch:
            is_past[expiry <= now] += 1
            if expiry <= now and not dry_run:
                erasure.erase(bucket, event.id)
            advance()
    return Shortened(is_past[True], is_past[False])


def _kept_too_long(found: Iterable[Event], configs: list[ScopeConfig]) -> Iterator[tuple[Event, datetime]]:
    """The events that would outlive their scope's retention, each with the expiry that this gives."""
    kept = {config.scope: timedelta(days=config.settings.retention_days) for config in configs}
    for event in found:
        if event.scope in kept and event.is_readable(clock.now()):
            # An id has only milliseconds, so an unchanged retention may seem to end a moment earlier.
            expiry = event.starts_at + kept[event.scope]
            if expiry + timedelta(seconds=1) < event.expires_at:
                yield event, expiry


def _expire_together(batch: list[tuple[Event, datetime]]) -> None:
    """Shortens several events' lives in few round trips, or one by one if any of them changes meanwhile."""
    try:
        _expire(batch)
    except Conflict:
        for event, expiry in batch:
            _expire_latest(event.id, expiry)


@store.retry_on_conflict
def _expire_latest(event_id: str, expiry: datetime) -> None:
    if event := events.get(event_id):
        _expire([(event, min(expiry, event.expires_at))])


def _expire(batch: list[tuple[Event, datetime]]) -> None:
    """Shortens the lives of events and their jobs. The events go last, so that a run which is cut off finds them."""
    expiries = {event.id: expiry for event, expiry in batch}

    def shortened(job: Job[P]) -> Job[P]:
        return replace(job, expires_at=expiries[job.event], deadline=min(job.deadline, expiries[job.event]))

    writes: list[Write] = [
        *(mails.put(shortened(job)) for job in mails.of_events([*expiries])),
        *(calls.put(shortened(job)) for job in calls.of_events([*expiries])),
        *(events.put(replace(event, expires_at=expiry)) for event, expiry in batch),
    ]
    for _, together in store.transactions({number: [write] for number, write in enumerate(writes)}):
        store.commit(*together)
