"""The addresses that a tenant's mail no longer goes to, by their hash."""

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.people import Suppression
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write


def key(scope: Scope, address_hash: str) -> Key[Suppression]:
    return Key(_partition(scope), address_hash, Suppression)


def get(scope: Scope, address_hash: str) -> Suppression | None:
    return table.get(key(scope, address_hash))


def get_many(wanted: list[tuple[Scope, Address]]) -> list[Suppression | None]:
    keys = [key(scope, address.hash) for scope, address in wanted]
    return list(map(BatchGet(*keys).__getitem__, keys))


def stop(scope: Scope, address: Address, template: str) -> bool:
    entry = get(scope, address.hash)
    return entry is not None and entry.stops(template)


def of_tenants(tenants: list[Scope]) -> list[Suppression]:
    return [item.record(Suppression) for item in table.items_of_many(list(map(_partition, tenants)), "0")]


def put(entry: Suppression) -> Write:
    """The write that stores a suppression. One that stops only digests never replaces one that stops all mail."""
    return Put(key(entry.tenant, entry.hash), entry, overwrite=not entry.only_digests)


def lift(entry: Suppression, *also: Write) -> None:
    table.commit(Delete(key(entry.tenant, entry.hash)), *also)


def pass_to_tenant(site: Scope) -> None:
    """Makes a deleted site's suppressions the tenant's, so that a later site with its id does not see them."""
    for entry in of_tenants([site.tenant]):
        if entry.site == site:
            table.commit(put(replace(entry, site=entry.tenant)))


def delete_all(tenant: Scope) -> None:
    table.clear(_partition(tenant))


def _partition(scope: Scope) -> str:
    return f"suppressions#{scope.tenant}"
