"""Idempotency records: for double clicks, idempotency keys, solved captchas, upload grants and restores."""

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


def _key(record: str) -> Key[IdempotencyRecord]:
    return Key(f"receipt#{record}", "receipt", IdempotencyRecord)
