"""Mail jobs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from postfach.domain import ids
from postfach.domain.event import Event
from postfach.domain.jobs.holds import Probed
from postfach.domain.jobs.job import Status, event_of
from postfach.domain.mail.mail import MailFilter, MailJob, id_at, position
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import topology
from postfach.store import events
from postfach.store.dynamo import due, listing, table
from postfach.store.dynamo.listing import Window
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write
from postfach.store.mail import messages
from postfach.store.tenancy import scope_configs

# The keys under which `by_status` lists mail. They are coarser than the status, as each change costs two index writes.
_STATUS_KEYS = ("scheduled", "open", "sent", "deferred", "bounced", "failed", "canceled")
# The status keys that each filter reads. The others read `open` and `deferred`.
_FILTERED: dict[MailFilter | None, tuple[str, ...]] = {
    None: _STATUS_KEYS,
    MailFilter.SCHEDULED: ("scheduled",),
    MailFilter.SENT: ("sent", "deferred", "bounced"),
    MailFilter.DEFERRED: ("deferred",),
    MailFilter.BOUNCED: ("bounced",),
    MailFilter.FAILED: ("failed",),
    MailFilter.CANCELED: ("canceled",),
}


def key(job: str) -> Key[MailJob]:
    return Key(events.partition(event_of(job)), topology.MAIL_KEY_PREFIX + job.partition("-")[2], MailJob)


def get(job: str) -> MailJob | None:
    return table.get(key(job)) if ids.MAIL_ID.fullmatch(job) else None


def get_many(jobs: Iterable[str]) -> Iterator[MailJob]:
    return listing.fetch(jobs, key)


def events_and_subjects(jobs: list[MailJob]) -> list[tuple[Event | None, str]]:
    """Reads each job's event and subject in one round trip. The subject is empty for mail that a form has caused."""
    wanted = (messages.key(job) for job in jobs if not job.scope.form)
    found = BatchGet(*(events.key(job.event) for job in jobs), *wanted)
    subjects = (message.subject if (message := found[messages.key(job)]) else "" for job in jobs)
    return [(found[events.key(job.event)], subject) for job, subject in zip(jobs, subjects, strict=True)]


def parked(hold: str, until: datetime | None = None) -> Iterator[str]:
    """The ids of a hold's jobs, by their deadline."""
    return due.ids(due.parked(hold), until)


def next_parked(hold: str, after: Probed | None) -> Probed | None:
    """A hold's next job to probe. The jobs take turns, so that one which always fails does not take every probe."""
    start = (key(after.job).pk, key(after.job).sk, after.deadline) if after else None
    found = due.first(due.parked(hold), start) or (start and due.first(due.parked(hold), None))
    return Probed(*found) if found else None


def of_event(event: str) -> list[MailJob]:
    return table.records(events.partition(event), topology.MAIL_KEY_PREFIX, MailJob)


def of_events(event_ids: list[str]) -> Iterator[MailJob]:
    return table.records_of_many(list(map(events.partition, event_ids)), topology.MAIL_KEY_PREFIX, MailJob)


def by_event(event_ids: list[str]) -> defaultdict[str, list[MailJob]]:
    found = defaultdict[str, list[MailJob]](list)
    for job in of_events(event_ids):
        found[job.event].append(job)
    return found


def all_of_event(event: str, test: Callable[[MailJob], bool]) -> bool:
    """Whether all of an event's jobs pass a test. They are read a few at a time, until one fails."""
    found = table.items(events.partition(event), topology.MAIL_KEY_PREFIX, page_size=8)
    return all(test(item.record(MailJob)) for item in found)


def save(job: MailJob, *also: Write) -> MailJob:
    return table.save(put(job), *also)


def put(job: MailJob) -> Put[MailJob]:
    queues = due.SENDS if job.status in (Status.PENDING, Status.SENDING) else due.MAILS
    indexed = due.entry(due.parked(job.hold) if job.hold and job.parked else queues[job.priority], job.due_at)
    indexed |= listing.entry(position(job), job.scope, owner="mail", status_key=f"mail#{_status_key(job)}")
    return Put(key(job.id), job, job.expires_at + events.TTL_LEAD, **indexed)


def delete(job: MailJob) -> None:
    table.commit(Delete(key(job.id), job), messages.delete(job))


def newest(scope: Scope, window: Window, wanted: MailFilter | None = None) -> Iterator[MailJob]:
    listed_as = _FILTERED.get(wanted, ("open", "deferred"))
    # Mail in any status but sent is rare, so the status index finds it faster than the owner index.
    if scope == SYSTEM or "sent" not in listed_as:
        found = listing.by_status(scope, window, [f"mail#{name}" for name in listed_as])
    else:
        found = listing.by_owner(scope, scope_configs.owners(scope), window, ["mail"])
    return (job for job in get_many(map(id_at, found)) if not wanted or wanted.matches(job))


def unsent(scope: Scope) -> Iterator[MailJob]:
    """A scope's scheduled, open, deferred and failed jobs. One that is sent while the list is read may be included."""
    listed_as = [f"mail#{name}" for name in ("scheduled", "open", "deferred", "failed")]
    return get_many(map(id_at, listing.by_status(scope, Window(), listed_as)))


def _status_key(job: MailJob) -> str:
    if job.payload.undelivered:
        return "bounced"
    if MailFilter.DEFERRED.matches(job):
        return "deferred"
    return job.shown_status if job.finished or job.is_scheduled else "open"
