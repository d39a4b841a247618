"""The table: every key and every conditional write. Callers see records, and writes that they can commit together."""

from pynamodb.exceptions import PynamoDBException as Unavailable

from postfach.store.memo import reading_once
from postfach.store.table import Write, commit, connect

__all__ = ["Unavailable", "Write", "commit", "connect", "reading_once"]
