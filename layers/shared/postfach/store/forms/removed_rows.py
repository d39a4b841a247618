"""The imported rows that were erased or deleted, in one partition for each form."""

from datetime import datetime

from postfach.domain.event import Event
from postfach.domain.forms.removed_rows import RemovedRow, hash_of
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Key, Put, Write


def remembering(event: Event) -> list[Write]:
    """The write that records an imported submission as deleted, so that a repeated import skips it."""
    if not (event.submission and event.submission.imported):
        return []
    row = RemovedRow(hash_of(event.id), event.timezone, event.expires_at)
    return [Put(Key(_partition(event.scope), row.hash, RemovedRow), row, row.expires_at, overwrite=True)]


def of_form(form: Scope, now: datetime) -> list[RemovedRow]:
    return [row for row in table.records(_partition(form), "", RemovedRow) if now < row.expires_at]


def delete_of(form: Scope) -> None:
    table.clear(_partition(form))


def _partition(form: Scope) -> str:
    return f"removed-rows#{form}"
