"""Applies a lowered `retention_days` to what is stored, as an event keeps the expiry that it got when it came in."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from postfach import store
from postfach.domain.errors import Conflict
from postfach.domain.event import Event
from postfach.domain.jobs.job import Job, P
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.retention_run import RetentionRun
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.operations.inbox import unannounced
from postfach.services import erasure
from postfach.store import Write, events
from postfach.store.mail import mails
from postfach.store.tenancy import retention_runs, scope_configs
from postfach.store.webhooks import calls
from postfach.transport.bucket import Bucket

# The most events of a site that a change of settings reads to say how many are older.
MAX_COUNTED = 1000
_BATCH = 100


def older(configs: list[ScopeConfig]) -> Counter[Scope]:
    """How many of each scope's own events are stored although they are older than these settings allow."""
    now, found = clock.now(), Counter[Scope]()
    for site in {config.scope.site for config in configs if config.scope.site.is_site}:
        own = [config for config in configs if config.scope.site == site]
        until = now - timedelta(days=min(config.settings.retention_days for config in own))
        read = events.get_many(islice(events.all_ids(site, until), MAX_COUNTED))
        found.update(event.scope for event, expiry in _kept_too_long(read, _days(own)) if expiry <= now)
    return found


def shorten(
    actor: Actor, bucket: Bucket, scope: Scope, dry_run: bool, force: bool, advance: Callable[[], None]
) -> RetentionRun:
    """Deletes what is past the present retention, and lets the rest expire by it. It never lengthens one.

    Without `force`, an enquiry that nobody was told of is not deleted.
    """
    start = run = _new_run(actor, scope)
    if not dry_run:
        audit.record(actor, Action.PRIVACY_APPLY_RETENTION, scope)
    for step in _steps(bucket, start, dry_run, force):
        run = step
        advance()
    return run


def shorten_further(actor: Actor, bucket: Bucket, scope: Scope, has_time: Callable[[], bool]) -> RetentionRun:
    """Like `shorten`, for as long as there is time. The next call goes on where this one has stopped."""
    if not (start := unfinished(actor, scope)):
        start = _new_run(actor, scope)
        audit.record(actor, Action.PRIVACY_APPLY_RETENTION, scope)
    run = next(run for run in _steps(bucket, start, dry_run=False, force=False) if run.is_finished or not has_time())
    retention_runs.save(run, clock.now())
    return run


def unfinished(actor: Actor, scope: Scope) -> RetentionRun | None:
    new, stored = _new_run(actor, scope), retention_runs.get(scope)
    return stored if stored and stored.revisions == new.revisions else None


def _new_run(actor: Actor, scope: Scope) -> RetentionRun:
    actor.require_system_admin()
    scopes.existing(scope)
    return RetentionRun(scope, edits.fingerprint([config.revision for config in scope_configs.within(scope)]))


def _steps(bucket: Bucket, run: RetentionRun, dry_run: bool, force: bool) -> Iterator[RetentionRun]:
    """Works through a scope's events, and yields the run after each batch of them and at its end."""
    remaining, days = events.all_ids(run.scope, before=run.before), _days(scope_configs.within(run.scope))
    while batch := list(islice(remaining, _BATCH)):
        found, now = events.get_together(batch), clock.now()
        too_long = list(_kept_too_long(filter(None, map(found, batch)), days))
        later = [(event, expiry) for event, expiry in too_long if expiry > now]
        past = [event for event, expiry in too_long if expiry <= now]
        spared = [] if force else unannounced.among(run.scope, past)
        doomed = [event for event in past if event.id not in spared]
        if not dry_run:
            try:
                _expire(later)
            except Conflict:
                _expire_anew([event.id for event, _ in later], days)
            doomed = list(erasure.erase_many(bucket, doomed))
        run = replace(
            run,
            before=batch[-1],
            deleted=run.deleted + len(doomed),
            shortened=run.shortened + len(later),
            unannounced=run.unannounced + len(spared),
        )
        yield run
    yield replace(run, is_finished=True)


def _days(configs: list[ScopeConfig]) -> dict[Scope, int]:
    return {config.scope: config.settings.retention_days for config in configs}


def _kept_too_long(found: Iterable[Event], days: dict[Scope, int]) -> Iterator[tuple[Event, datetime]]:
    """The events that would outlive their scope's retention, each with the expiry that this gives."""
    for event in found:
        if event.scope in days and event.is_readable(clock.now()):
            # An id has only milliseconds, so an unchanged retention may seem to end a moment earlier.
            expiry = event.starts_at + timedelta(days=days[event.scope])
            if expiry + timedelta(seconds=1) < event.expires_at:
                yield event, expiry


@store.retry_on_conflict
def _expire_anew(event_ids: list[str], days: dict[Scope, int]) -> None:
    _expire(list(_kept_too_long(events.get_many(event_ids), days)))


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
