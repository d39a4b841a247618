"""The table: every key and every conditional write. Callers see records, and writes that they can commit together."""

from pynamodb.exceptions import PynamoDBException as Unavailable

from postfach.store.dynamo.conflicts import retry_on_conflict, with_latest
from postfach.store.dynamo.memo import reading_once
from postfach.store.dynamo.table import (
    Write,
    commit,
    connect,
    delete_many,
    distinct,
    transactions,
)

__all__ = [
    "Unavailable",
    "Write",
    "commit",
    "connect",
    "delete_many",
    "distinct",
    "reading_once",
    "retry_on_conflict",
    "transactions",
    "with_latest",
]
