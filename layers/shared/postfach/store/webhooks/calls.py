"""The jobs that call webhooks. They lie in their event's partition."""

from collections.abc import Iterator
from typing import Any

from postfach.domain.jobs.job import event_of
from postfach.domain.tenancy.scope import SYSTEM
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.foundation import topology
from postfach.store import events
from postfach.store.dynamo import due, listing, table
from postfach.store.dynamo.due import DueQueue
from postfach.store.dynamo.item import Item
from postfach.store.dynamo.listing import Window
from postfach.store.dynamo.table import Delete, Key, Put


def key(job: str) -> Key[CallJob]:
    return Key(events.partition(event_of(job)), topology.CALL_KEY_PREFIX + job.partition(call.ID_MARK)[2], CallJob)


def get(job: str) -> CallJob | None:
    return table.get(key(job)) if call.ID.fullmatch(job) else None


def of_event(event: str) -> list[CallJob]:
    return table.records(events.partition(event), topology.CALL_KEY_PREFIX, CallJob)


def of_events(event_ids: list[str]) -> Iterator[CallJob]:
    return table.records_of_many(list(map(events.partition, event_ids)), topology.CALL_KEY_PREFIX, CallJob)


def of_webhook(webhook: str) -> Iterator[CallJob]:
    """A webhook's calls, those of the newest event first."""
    return listing.fetch(listing.by_status(SYSTEM, Window(), [f"calls#{webhook}"]), key)


def ready_ids(webhook: str, page_size: int | None = 50) -> Iterator[str]:
    """The ids of a webhook's ready calls, those of the oldest event first.

    The index may be stale. Without a `page_size`, a page is a megabyte.
    """
    return (item.id for item in Item.by_owner.query(_ready_key(webhook), page_size=page_size))


def put(job: CallJob) -> Put[CallJob]:
    listed: dict[str, Any] = {"status_key": f"calls#{job.payload.webhook}", "id": job.id, "scope": str(job.scope)}
    listed["owner"] = _ready_key(job.payload.webhook) if call.is_ready(job) else None
    return Put(key(job.id), job, job.expires_at + events.TTL_LEAD, **listed, **due.entry(DueQueue.CALL, job.due_at))


def save(job: CallJob) -> CallJob:
    return table.save(put(job))


def delete(job: CallJob) -> None:
    table.commit(Delete(key(job.id)))


def _ready_key(webhook: str) -> str:
    return f"ready-calls#{webhook}"
