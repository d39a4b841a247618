"""Consistent reads and conditional writes of records. The other modules of the store give them their keys."""

import contextlib
import random
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar, cast

from botocore.session import Session
from msgspec.structs import replace
from pynamodb.connection import Connection
from pynamodb.exceptions import PutError, PynamoDBException, TransactWriteError
from pynamodb.expressions.condition import Condition
from pynamodb.models import BatchWrite
from pynamodb.transactions import TransactWrite

from postfach.domain.errors import Conflict
from postfach.domain.values import Record
from postfach.store.dynamo.codec import R
from postfach.store.dynamo.item import Item

K = TypeVar("K")

# Errors from contention, which `commit` retries. The SDK retries none, and none says anything about our condition.
_CONTENTION = {
    "TransactionConflict",
    "TransactionConflictException",
    "TransactionInProgressException",
    "ThrottlingError",
}
_CONDITION_FAILED = {"ConditionalCheckFailed", "ConditionalCheckFailedException"}
_TRIES = 8
_BATCH = 25
# A transaction may have 4 MB. The overhead covers an item's keys, and a record that is too short to be compressed.
_TRANSACTION_ITEMS, _TRANSACTION_BYTES, _ITEM_OVERHEAD = 100, 3_000_000, 2000
_PARTITIONS_PER_STATEMENT = 50
# A key that sorts before every sort key.
_FIRST_KEY = " "


class Key(NamedTuple, Generic[R]):
    pk: str
    sk: str
    kind: type[R]


class Put(Generic[R]):
    """Writes a record unless its item has changed since it was read. With `overwrite`, writes it unconditionally."""

    def __init__(
        self, key: Key[R], record: R, ttl: datetime | None = None, overwrite: bool = False, **indexed: Any
    ) -> None:
        self.saved = replace(record, revision=secrets.token_urlsafe(9))
        self.item = Item.holding(key.pk, key.sk, self.saved, ttl=ttl and int(ttl.timestamp()), **indexed)
        # When an answer is lost, the SDK writes again and meets our own revision. That is success.
        self.condition = None if overwrite else _as_read(record) | (Item.revision == self.saved.revision)


class Delete:
    """Deletes an item; with `as_read`, only if nobody has written it since."""

    def __init__(self, key: Key[Any], as_read: Record | None = None) -> None:
        self.item = Item(key.pk, key.sk)
        self.condition = None if as_read is None else _as_read(as_read) | Item.pk.does_not_exist()


Write = Put[Any] | Delete


class BatchGet:
    """Several items, read in one round trip."""

    def __init__(self, *keys: Key[Any]) -> None:
        items = Item.batch_get({(key.pk, key.sk) for key in keys}, consistent_read=True)
        self._items = {(item.pk, item.sk): item for item in items}

    def __getitem__(self, key: Key[R]) -> R | None:
        item = self._items.get((key.pk, key.sk))
        return item.record(key.kind) if item else None


def connect(name: str) -> Session:
    """Points the store at a table, and gives its session for other clients to share."""
    Item.Meta.table_name = name
    Item._connection = None
    return connection().session


def connection() -> Connection:
    return Item._get_connection().connection


def get(key: Key[R]) -> R | None:
    try:
        return Item.get(key.pk, key.sk, consistent_read=True).record(key.kind)
    except Item.DoesNotExist:
        return None


def items(pk: str, prefix: str = "", page_size: int | None = None) -> Iterator[Item]:
    return Item.query(pk, Item.sk.startswith(prefix) if prefix else None, consistent_read=True, page_size=page_size)


def records(pk: str, prefix: str, kind: type[R]) -> list[R]:
    return [item.record(kind) for item in items(pk, prefix)]


def records_of_many(partitions: list[str], prefix: str, kind: type[R]) -> Iterator[R]:
    return (item.record(kind) for item in items_of_many(partitions, prefix) if item.sk.startswith(prefix))


def items_of_many(partitions: list[str], first_key: str) -> Iterator[Item]:
    """The items of several partitions from `first_key` on. Only PartiQL can read several in one round trip."""
    if len(partitions) == 1:
        yield from Item.query(partitions[0], Item.sk >= first_key, consistent_read=True)
        return
    for start in range(0, len(partitions), _PARTITIONS_PER_STATEMENT):
        names = partitions[start : start + _PARTITIONS_PER_STATEMENT]
        marks = ", ".join("?" * len(names))
        asked = {
            "Statement": f'SELECT * FROM "{Item.Meta.table_name}" WHERE pk IN [{marks}] AND sk >= ?',
            "Parameters": [{"S": text} for text in (*names, first_key)],
            "ConsistentRead": True,
        }
        more: dict[str, str] | None = {}
        while more is not None:
            page = cast(Any, connection().client).execute_statement(**asked, **more)
            yield from map(Item.from_raw_data, page["Items"])
            more = {"NextToken": page["NextToken"]} if page.get("NextToken") else None


def index_page(index: str, partition: str, keys: Condition, within: Condition | None, limit: int) -> dict[str, Any]:
    """One page of an index, newest first, as DynamoDB's raw answer. Without a limit, a page is a megabyte."""
    return connection().query(
        Item.Meta.table_name, partition, keys, within, index_name=index, limit=limit or None, scan_index_forward=False
    )


def save(put: Put[R], *also: Write) -> R:
    commit(put, *also)
    return put.saved


def commit(*writes: Write) -> None:
    """Makes all the writes or none of them. Raises `Conflict` if a condition fails."""
    for tries in range(1, _TRIES + 1):
        try:
            return _write(writes)
        except PynamoDBException as error:
            codes = _codes(error)
            if codes & _CONDITION_FAILED:
                raise Conflict from None
            if not codes & _CONTENTION or tries == _TRIES:
                raise
            time.sleep(random.uniform(0, 0.01 * tries**2))
    return None


def transactions(groups: Mapping[K, list[Write]], reserved: int = 0) -> Iterator[tuple[list[K], list[Write]]]:
    """Packs groups of writes, whole and in order, into as few transactions as have room for `reserved` more items."""
    names: list[K] = []
    writes: list[Write] = []
    size = 0
    for name, group in groups.items():
        own = sum(len(write.item.packed or b"") + _ITEM_OVERHEAD for write in group)
        if writes and (len(writes) + len(group) + reserved > _TRANSACTION_ITEMS or size + own > _TRANSACTION_BYTES):
            yield names, writes
            names, writes, size = [], [], 0
        names, writes, size = [*names, name], [*writes, *group], size + own
    if writes:
        yield names, writes


def distinct(writes: list[Write]) -> list[Write]:
    """The last write to each item, as a transaction takes only one."""
    return list({(write.item.pk, write.item.sk): write for write in writes}.values())


def clear(*partitions: str, keep: str | None = None) -> None:
    """Deletes the partitions' items, except `keep`, and repeats that until it finds none."""
    while found := [item for item in items_of_many([*partitions], _FIRST_KEY) if item.sk != keep]:
        in_batches(found, BatchWrite.delete)


def delete_many(deletes: Iterable[Write]) -> None:
    """Makes unconditional deletions in few round trips, and in no order."""
    in_batches((delete.item for delete in distinct([*deletes])), BatchWrite.delete)


def commit_unless_changed(writes: list[Write]) -> None:
    """Makes writes that do not depend on each other in few round trips, and leaves out those whose condition fails."""
    for _, together in transactions({number: [write] for number, write in enumerate(writes)}):
        try:
            commit(*together)
        except Conflict:
            for write in together:
                with contextlib.suppress(Conflict):
                    commit(write)


def in_batches(many: Iterable[Item], action: Callable[[BatchWrite[Item], Item], None]) -> None:
    """Saves or deletes items in batches, and repeats a batch that DynamoDB took only in part.

    PynamoDB by itself sends the rest once more, at once, and then gives up.
    """
    remaining = iter(many)
    while chunk := list(islice(remaining, _BATCH)):
        for tries in range(1, _TRIES + 1):
            batch = Item.batch_write()
            for item in chunk:
                action(batch, item)
            try:
                batch.commit()
                break
            except PutError:
                if not batch.failed_operations or tries == _TRIES:
                    raise
                time.sleep(0.05 * tries**3)


def _write(writes: tuple[Write, ...]) -> None:
    if len(writes) == 1:
        (write,) = writes
        (write.item.save if isinstance(write, Put) else write.item.delete)(write.condition)
        return
    with TransactWrite(connection=connection()) as transaction:
        for write in writes:
            (transaction.save if isinstance(write, Put) else transaction.delete)(write.item, write.condition)


def _as_read(record: Record) -> Condition:
    return cast(Condition, Item.revision == record.revision) if record.revision else Item.pk.does_not_exist()


def _codes(error: PynamoDBException) -> set[str | None]:
    reasons = error.cancellation_reasons if isinstance(error, TransactWriteError) and error.cause_response_code else []
    return {error.cause_response_code, *(reason.code for reason in reasons if reason)}
