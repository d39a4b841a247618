"""The rules of each tenant, and those of the system."""

from collections.abc import Callable

from postfach.domain.rules import Rules
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.conflicts import retry_on_conflict
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write

PARTITION = "rules"


def keys(scope: Scope) -> list[Key[Rules]]:
    """The keys of the rules that apply to a scope: its tenant's and the system's."""
    return [*{_key(scope): None, _key(SYSTEM): None}]


def holding_for(scope: Scope, found: BatchGet | None = None) -> list[Rules]:
    return [*filter(None, map((found or BatchGet(*keys(scope))).__getitem__, keys(scope)))]


def get(scope: Scope) -> Rules:
    return table.get(_key(scope)) or Rules(scope.tenant)


def within(scope: Scope) -> list[Rules]:
    return table.records(PARTITION, "", Rules) if scope == SYSTEM else [get(scope)]


@retry_on_conflict
def change(scope: Scope, decide: Callable[[Rules], Rules], *also: Write) -> Rules:
    """Applies `decide` to a tenant's rules. If they change, saves them in one transaction with the writes in `also`."""
    if (changed := decide(known := get(scope))) != known:
        is_empty = changed == Rules(scope.tenant).replacing(known) and not known.as_stored
        table.commit(Delete(_key(scope), known) if is_empty else Put(_key(scope), changed), *also)
    return changed


def _key(scope: Scope) -> Key[Rules]:
    return Key(PARTITION, scope.tenant, Rules)
