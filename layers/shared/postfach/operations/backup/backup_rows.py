"""Which items go into a backup, and in what state. The table changes while it is read."""

from collections.abc import Iterable, Iterator

from postfach.domain import event_lifecycle
from postfach.domain.event import Digest, Event, EventState, FormAlert
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import Job
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.message import Message
from postfach.foundation import clock
from postfach.store import table_scan
from postfach.store.table_scan import Place, Row


def rows() -> Iterator[Row]:
    """Yields the items to back up.

    A scan can miss an item that is written while it runs, so the items that a record needs are fetched afterwards.
    """
    seen: set[Place] = set()
    needed: set[Place] = set()

    def take(found: Iterable[Row]) -> Iterator[Row]:
        for row in (_at_rest(row) for row in found if row.place not in seen):
            seen.add(row.place)
            if not (isinstance(row.record, Job) and _is_body_secret(row.record)):
                needed.update(table_scan.needed_by(row.record))
            yield row

    # The scan skips messages. They are fetched afterwards, as only a message's mail says if it may be kept.
    yield from take(row for row in _scan() if not isinstance(row.record, Message))
    yield from take(table_scan.get(needed - seen))


def _scan() -> Iterator[Row]:
    """Scans the table. An unhandled event is read again at the end with its mails, so that they agree."""
    unhandled = set()
    for row in table_scan.scan():
        if isinstance(row.record, Event) and row.record.state is EventState.RECEIVED:
            unhandled.add(row.record.id)
        if row.event not in unhandled:
            yield row
    for event in unhandled:
        yield from table_scan.of_event(event)


def _is_body_secret(job: MailJob) -> bool:
    return job.wiped or lifecycle.is_wipe_due(job, clock.now())


def _at_rest(row: Row) -> Row:
    """An item as it is backed up: unfinished work is stopped, and codes and other secrets are wiped.

    A mail that was under way may have gone out by the time of a restore.
    """
    match row.record:
        case Job() as job if job.due_at:
            stopped = lifecycle.stop(job, clock.now())
            return table_scan.holding(mail_jobs.wipe(stopped) if _is_body_secret(stopped) else stopped)
        # A digest or an alert stays due, as it has yet to tell the owner of posts that are in this backup.
        case Event(payload=Digest() | FormAlert()):
            return row
        case Event() as event if event.due_at and event.state is not EventState.ERASING:
            return table_scan.holding(event_lifecycle.stop(event))
    return row
