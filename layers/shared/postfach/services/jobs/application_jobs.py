"""Changes all jobs of an application's mail in one write, whether or not the handler has made them yet."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from postfach import store
from postfach.domain import event_lifecycle
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, EventState
from postfach.domain.jobs import lifecycle
from postfach.domain.mail import application_mail
from postfach.domain.mail.mail import MailJob
from postfach.foundation import clock
from postfach.services import counting
from postfach.store import Write, events
from postfach.store.mail import mails
from postfach.store.tenancy import scope_configs

# The events whose jobs one round trip reads.
_BATCH = 50
Step = Callable[[MailJob], MailJob]
# Gives the writes that share a transaction with the change of these jobs.
Also = Callable[[list[MailJob]], list[Write]]


class _Change(NamedTuple):
    as_read: Event
    handled: Event
    changed: list[MailJob]
    writes: list[Write]


def load(event: Event, stored: Callable[[str], list[MailJob]] = mails.of_event) -> tuple[Event, list[MailJob]]:
    """Returns the event as it is once handled, and its jobs. For an unhandled event, neither is saved yet."""
    if event.state is EventState.HANDLED:
        return event, stored(event.id)
    payload, jobs = application_mail.plan(event, scope_configs.settings(event.scope), clock.now())
    return event_lifecycle.handle(event, payload), jobs


def save(as_read: Event, handled: Event, jobs: list[MailJob], *also: Write) -> Event:
    """Saves a handled event with its jobs. Raises `Conflict` if the handler or a worker has written since `load`."""
    saved = events.save(handled, *map(mails.put, jobs), *also)
    counting.count_events([(as_read, saved)])
    return saved


@store.retry_on_conflict
def change(event_id: str, step: Step, also: Also = lambda _: []) -> list[MailJob]:
    """Applies `step` to each of an event's jobs and saves them. Returns the jobs that it changed."""
    found = _change_of(events.get(event_id), step, mails.of_event)
    return _commit([found], also) if found else []


def change_many(event_ids: Iterable[str], step: Step, also: Also) -> Iterator[MailJob]:
    """Like `change` for many events, which share their round trips unless one of them is written meanwhile."""
    remaining = iter(event_ids)
    while batch := list(islice(remaining, _BATCH)):
        found, stored = events.get_together(batch), mails.by_event(batch)
        changes = {one: made for one in batch if (made := _change_of(found(one), step, stored.__getitem__))}
        for together, _ in store.transactions({one: made.writes for one, made in changes.items()}, reserved=1):
            try:
                changed = _commit([changes[one] for one in together], also)
            except Conflict:
                changed = [job for one in together for job in change(one, step, also)]
            yield from changed


def _change_of(event: Event | None, step: Step, stored: Callable[[str], list[MailJob]]) -> _Change | None:
    if not event or not event.is_readable(clock.now()):
        return None
    handled, jobs = load(event, stored)
    stepped = [step(job) for job in jobs]
    changed = [after for before, after in zip(jobs, stepped, strict=True) if after != before]
    writes: list[Write] = [events.put(handled), *map(mails.put, changed if handled is event else stepped)]
    return _Change(event, handled, changed, writes) if changed else None


def _commit(changes: list[_Change], also: Also) -> list[MailJob]:
    changed = [job for one in changes for job in one.changed]
    store.commit(*(write for one in changes for write in one.writes), *also(changed))
    counting.count_events([(one.as_read, one.handled) for one in changes])
    return changed


def stop(event_id: str) -> list[MailJob]:
    """Creates failed jobs for a composed mail that was unhandled at backup time, so that the mail log lists them."""
    return change(event_id, lambda job: job if job.revision else lifecycle.stop(job, clock.now()))
