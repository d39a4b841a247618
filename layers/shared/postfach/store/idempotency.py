"""Idempotency records: for double clicks, idempotency keys, solved captchas, upload grants and restores."""

from postfach.domain.errors import Conflict
from postfach.domain.event import IdempotencyRecord
from postfach.store import table
from postfach.store.table import BatchGet, Delete, Key, Put, Write


def get(record: str) -> IdempotencyRecord | None:
    """Gives expired ones too, which stay in the table for days."""
    return table.get(_key(record))


def get_many(*records: str) -> list[IdempotencyRecord | None]:
    return list(map(BatchGet(*map(_key, records)).__getitem__, map(_key, records)))


def put(record: IdempotencyRecord) -> Put[IdempotencyRecord]:
    return Put(_key(record.id), record, record.expires_at)


def save(record: IdempotencyRecord, *also: Write) -> IdempotencyRecord:
    return table.save(put(record), *also)


def claim(record: IdempotencyRecord) -> bool:
    """Says whether it is new."""
    try:
        save(record)
    except Conflict:
        return False
    return True


def delete(record: IdempotencyRecord) -> None:
    table.commit(Delete(_key(record.id), record))


def _key(record: str) -> Key[IdempotencyRecord]:
    return Key(f"receipt#{record}", "receipt", IdempotencyRecord)
