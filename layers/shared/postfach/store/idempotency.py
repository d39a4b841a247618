"""Idempotency records: for double clicks, idempotency keys, solved captchas, upload grants and restores."""

from collections.abc import Mapping

from postfach.domain.errors import Conflict
from postfach.domain.event import IdempotencyRecord
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Delete, Key, Put, Write


def get(record: str) -> IdempotencyRecord | None:
    return table.get(_key(record))


def put(record: IdempotencyRecord) -> Put[IdempotencyRecord]:
    return Put(_key(record.id), record, record.expires_at)


def save(record: IdempotencyRecord, *also: Write) -> IdempotencyRecord:
    return table.save(put(record), *also)


def claim(record: IdempotencyRecord) -> bool:
    """Saves a record unless one with its id is stored, and returns whether it was saved."""
    try:
        save(record)
    except Conflict:
        return False
    return True


def delete(record: IdempotencyRecord) -> None:
    table.commit(Delete(_key(record.id), record))


def delete_own(event_by_record: Mapping[str, str]) -> None:
    """Deletes the given idempotency records, except one that has since been reused for another event."""
    stored = table.BatchGet(*map(_key, event_by_record))
    own = (
        record for name, event in event_by_record.items() if (record := stored[_key(name)]) and record.event == event
    )
    table.commit_unless_changed([Delete(_key(record.id), record) for record in own])


def _key(record: str) -> Key[IdempotencyRecord]:
    return Key(f"receipt#{record}", "receipt", IdempotencyRecord)
