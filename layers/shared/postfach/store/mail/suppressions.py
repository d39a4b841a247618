"""The addresses that a tenant's mail no longer goes to, by their digest."""

from postfach.domain.address import Address
from postfach.domain.people import Suppression
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write


def key(scope: Scope, digest: str) -> Key[Suppression]:
    return Key(_partition(scope), digest, Suppression)


def get(scope: Scope, digest: str) -> Suppression | None:
    return table.get(key(scope, digest))


def get_many(wanted: list[tuple[Scope, Address]]) -> list[Suppression | None]:
    keys = [key(scope, address.digest) for scope, address in wanted]
    return list(map(BatchGet(*keys).__getitem__, keys))


def stop(scope: Scope, address: Address, template: str) -> bool:
    entry = get(scope, address.digest)
    return entry is not None and entry.stops(template)


def of_tenant(tenant: Scope) -> list[Suppression]:
    return table.records(_partition(tenant), "", Suppression)


def put(entry: Suppression) -> Write:
    """One for digests alone never replaces one for all mail."""
    return Put(key(entry.tenant, entry.digest), entry, overwrite=not entry.only_digests)


def lift(entry: Suppression) -> None:
    table.commit(Delete(key(entry.tenant, entry.digest)))


def delete_all(tenant: Scope) -> None:
    table.clear(_partition(tenant))


def _partition(scope: Scope) -> str:
    return f"suppressions#{scope.tenant}"
