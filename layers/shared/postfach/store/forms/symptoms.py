"""The symptoms of each form, of each site, and of the system."""

from collections.abc import Callable

from postfach.domain.forms.symptoms import Symptoms
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.store.dynamo import due, memo, table
from postfach.store.dynamo.conflicts import retry_on_conflict
from postfach.store.dynamo.table import Delete, Key, Put

PARTITION = "symptoms"
# A queue in the `due` index, so that the schedule learns with one small read whether there is anything to alert.
_UNALERTED = "unalerted-symptoms"


def key(scope: Scope) -> Key[Symptoms]:
    return Key(PARTITION, scope, Symptoms)


def within(scope: Scope) -> list[Symptoms]:
    found = memo.once((PARTITION, scope), lambda: table.records(PARTITION, "" if scope == SYSTEM else scope, Symptoms))
    return [one for one in found if scope.covers(one.scope)]


def any_unalerted() -> bool:
    return any(True for _ in due.ids(_UNALERTED, None))


@retry_on_conflict
def change(scope: Scope, decide: Callable[[Symptoms], Symptoms]) -> None:
    known = table.get(key(scope)) or Symptoms(scope)
    if (changed := decide(known)) != known:
        table.commit(_put(changed) if changed.kept_until else Delete(key(scope), known))


def delete(scope: Scope) -> None:
    table.commit(Delete(key(scope)))


def _put(symptoms: Symptoms) -> Put[Symptoms]:
    unalerted_since = min((one.first_at for one in symptoms.unalerted), default=None)
    return Put(key(symptoms.scope), symptoms, symptoms.kept_until, **due.entry(_UNALERTED, unalerted_since))
