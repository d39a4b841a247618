"""The imported rows that were erased or deleted, in one partition for each form."""

from datetime import datetime

from postfach.domain.event import Event
from postfach.domain.forms.removed_rows import RemovedRow, hash_of, hashes_of_person
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Key, Put, Write


def remembering(event: Event, is_erasure: bool) -> list[Write]:
    """The writes that record an imported submission as deleted or erased, so that a later import skips it."""
    if not ((submission := event.submission) and submission.imported):
        return []
    hashes = [hash_of(event.id)]
    if is_erasure and submission.email:
        hashes += hashes_of_person(submission.email, event.created_at, submission.fields)
    rows = (RemovedRow(hashed, event.timezone, event.expires_at) for hashed in hashes)
    return [
        Put(Key(_partition(event.scope), row.hash, RemovedRow), row, row.expires_at, overwrite=True) for row in rows
    ]


def of_form(form: Scope, now: datetime) -> list[RemovedRow]:
    return [row for row in table.records(_partition(form), "", RemovedRow) if now < row.expires_at]


def delete_of(form: Scope) -> None:
    table.clear(_partition(form))


def _partition(form: Scope) -> str:
    return f"removed-rows#{form}"
