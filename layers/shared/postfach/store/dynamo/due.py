"""The `due` index: what the schedules look at next. It may be stale, so every worker rereads its item."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from postfach.domain.jobs.job import Priority
from postfach.domain.webhooks import call
from postfach.foundation import topology
from postfach.store.dynamo.item import Item


class DueQueue(StrEnum):
    """The partitions of the `due` index.

    Work on events and mails has one for each priority. A code needs no capacity in SQS, so its rendering and its
    sending share one.
    """

    EXPRESS_EVENT = "express-event"
    EVENT = "event"
    BULK_EVENT = "bulk-event"
    EXPRESS_MAIL = "express-mail"
    MAIL = "mail"
    BULK_MAIL = "bulk-mail"
    # Rendered mail has its own queues, as it may wait for capacity in SQS while other work must not.
    SEND = "send"
    BULK_SEND = "bulk-send"
    CALL = "call"
    EXPIRE = "expire"


# The queue for each priority, the highest first.
EVENTS = dict(zip(Priority, (DueQueue.EXPRESS_EVENT, DueQueue.EVENT, DueQueue.BULK_EVENT), strict=True))
MAILS = dict(zip(Priority, (DueQueue.EXPRESS_MAIL, DueQueue.MAIL, DueQueue.BULK_MAIL), strict=True))
SENDS = dict(zip(Priority, (DueQueue.EXPRESS_MAIL, DueQueue.SEND, DueQueue.BULK_SEND), strict=True))

# The cleanup comes once a day, so its work is late only after that.
GRACE = {DueQueue.EXPIRE: timedelta(hours=26)}


def parked(hold: str) -> str:
    """The name of the due queue in which a hold's jobs are parked. Each hold has its own."""
    return f"held#{hold}"


def entry(queue: str, at: datetime | None) -> dict[str, Any]:
    return {"due_queue": str(queue), "due_at": _seconds(at)} if at else {}


def ids(queue: str, until: datetime | None) -> Iterator[str]:
    """The ids of a queue's items that are due by `until`, or of all its items, the earliest due first."""
    return (id_in(item.pk, item.sk) for item in _query(queue, until, page_size=100))


def oldest(queue: DueQueue, now: datetime) -> datetime | None:
    return next((datetime.fromtimestamp(item.due_at, UTC) for item in _query(queue, now, limit=1)), None)


def first(queue: str, after: tuple[str, str, datetime] | None) -> tuple[str, datetime] | None:
    """The id and due time of a queue's first item, or of the item that follows `after`: (pk, sk, due time)."""
    start = after and {
        "pk": {"S": after[0]},
        "sk": {"S": after[1]},
        topology.DUE.partition_key: {"S": queue},
        topology.DUE.sort_key: {"N": str(_seconds(after[2]))},
    }
    found = _query(queue, None, limit=1, last_evaluated_key=start)
    return next(((id_in(item.pk, item.sk), datetime.fromtimestamp(item.due_at, UTC)) for item in found), None)


def id_in_change(change: dict[str, Any]) -> str:
    """The id of the job or event that a record of the table's stream is about."""
    return id_in(change["Keys"]["pk"]["S"], change["Keys"]["sk"]["S"])


def id_in(pk: str, sk: str) -> str:
    """The job id for a job's table keys. For any other keys, the id of the event that owns the partition."""
    event = pk.partition("#")[2]
    for prefix, mark in ((topology.MAIL_KEY_PREFIX, "-"), (topology.CALL_KEY_PREFIX, call.ID_MARK)):
        if sk.startswith(prefix):
            return event + mark + sk.removeprefix(prefix)
    return event


def _query(queue: str, until: datetime | None, **paging: Any) -> Iterator[Item]:
    return Item.due.query(str(queue), Item.due_at <= _seconds(until) if until else None, **paging)


def _seconds(moment: datetime) -> float:
    return round(moment.timestamp(), 3)
