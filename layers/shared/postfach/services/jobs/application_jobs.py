"""Changes all jobs of an application's mail in one write, whether or not the handler has made them yet."""

from collections.abc import Callable

from postfach import clock, store
from postfach.domain import event_lifecycle
from postfach.domain.event import Event, EventState
from postfach.domain.jobs import lifecycle
from postfach.domain.mail import application_mail
from postfach.domain.mail.mail import MailJob
from postfach.services import counting
from postfach.store import Write, events
from postfach.store.mail import mails
from postfach.store.tenancy import scope_configs


def load(event: Event) -> tuple[Event, list[MailJob]]:
    """Returns the event as it is once handled, and its jobs. For an unhandled event, neither is saved yet."""
    if event.state is EventState.HANDLED:
        return event, mails.of_event(event.id)
    payload, jobs = application_mail.plan(event, scope_configs.settings(event.scope), clock.now())
    return event_lifecycle.handle(event, payload), jobs


def save(as_read: Event, handled: Event, jobs: list[MailJob], *also: Write) -> Event:
    """Saves a handled event with its jobs. Raises `Conflict` if the handler or a worker has written since `load`."""
    saved = events.save(handled, *map(mails.put, jobs), *also)
    counting.count_events([(as_read, saved)])
    return saved


@store.retry_on_conflict
def change(event_id: str, step: Callable[[MailJob], MailJob]) -> list[MailJob]:
    """Applies `step` to each of an event's jobs and saves them. Returns the jobs that it changed."""
    event = events.get(event_id)
    if not event or not event.is_readable(clock.now()):
        return []
    handled, jobs = load(event)
    stepped = [step(job) for job in jobs]
    changed = [after for before, after in zip(jobs, stepped, strict=True) if after != before]
    if changed:
        save(event, handled, changed if handled is event else stepped)
    return changed


def stop(event_id: str) -> list[MailJob]:
    """Makes stopped jobs for a composed mail that a backup has stopped, so that the mail log lists them."""
    return change(event_id, lambda job: job if job.revision else lifecycle.stop(job, clock.now()))
