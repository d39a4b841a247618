"""Addresses and their relations, in one partition per tenant and address."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import Any

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.people import Account, AccountPrimary, AddressRecord, Confirmations, EventSubject
from postfach.domain.tenancy.scope import Scope
from postfach.store import events
from postfach.store.dynamo import memo, table
from postfach.store.dynamo.table import Delete, Key, Put, Write

_RELATION = "relation#"
_EVENT_SUBJECT = f"{_RELATION}event_subject#"
_ACCOUNT_PRIMARY = f"{_RELATION}account_primary#"


def get(scope: Scope, address_hash: str) -> Address | None:
    record = table.get(_key(scope, address_hash))
    return record.address if record else None


def put(scope: Scope, address: Address) -> Write:
    """The write that stores an address, which must go with every new relation.

    The address's new revision stops a `release` that has not seen that relation.
    """
    return Put(_key(scope, address.hash), AddressRecord(Address(address.lower())), overwrite=True)


def relate_event(event: Event, address_hash: str) -> Write:
    return Put(
        _event_key(event, address_hash), EventSubject(event.id), event.expires_at + events.TTL_LEAD, overwrite=True
    )


def unrelate_event(event: Event, address_hash: str) -> Write:
    return Delete(_event_key(event, address_hash))


def relate_account(account: Account) -> Write:
    return Put(_account_key(account), AccountPrimary(account.site, account.id), overwrite=True)


def unrelate_account(account: Account) -> Write:
    return Delete(_account_key(account))


def keys_of_event(event: Event, address_hash: str) -> list[Key[Any]]:
    return [_key(event.scope, address_hash), _event_key(event, address_hash)]


def keys_of_account(account: Account) -> list[Key[Any]]:
    return [_key(account.site, account.primary), _account_key(account)]


def known_to(tenants: list[Scope], address_hash: str) -> list[Scope]:
    """The tenants that may store something about an address. The lookup is cached for the request."""
    if len(tenants) == 1:
        return tenants
    by_partition = {_partition(tenant, address_hash): tenant for tenant in tenants}
    found = memo.once(tuple(by_partition), lambda: {item.pk for item in table.items_of_many([*by_partition], "a")})
    return [tenant for partition, tenant in by_partition.items() if partition in found]


def event_ids(scope: Scope, address_hash: str) -> list[str]:
    return [relation.event for relation in table.records(_partition(scope, address_hash), _EVENT_SUBJECT, EventSubject)]


def accounts(scope: Scope, address_hash: str) -> list[AccountPrimary]:
    relations = table.records(_partition(scope, address_hash), _ACCOUNT_PRIMARY, AccountPrimary)
    return [relation for relation in relations if scope.covers(relation.site)]


def release(*wanted: tuple[Scope, str]) -> None:
    """Deletes the addresses, each given by a scope and its hash, to which no event or account relates any more."""
    keys = {_partition(*one): _key(*one) for one in wanted}
    if len(keys) == 1:
        # The address sorts before its relations, of which there may be thousands.
        found = list(islice(table.items(next(iter(keys)), page_size=2), 2))
    else:
        found = list(table.items_of_many([*keys], "address"))
    related = {item.pk for item in found if item.sk.startswith(_RELATION)}
    unrelated = (item for item in found if item.pk not in related and item.sk == keys[item.pk].sk)
    table.commit_unless_changed([Delete(keys[item.pk], item.record(AddressRecord)) for item in unrelated])


def forget_ended_confirmations(people: Iterable[Address], now: datetime) -> None:
    keys = list(map(confirmations_key, people))
    stored = table.BatchGet(*keys)
    table.delete_many(Delete(key) for key in keys if (lately := stored[key]) and lately.expires_at <= now)


def put_confirmations(address: Address, lately: Confirmations) -> Write:
    return Put(confirmations_key(address), lately, lately.expires_at)


def forget_confirmations(address: Address) -> None:
    table.commit(Delete(confirmations_key(address)))


def _partition(scope: Scope, address_hash: str) -> str:
    return f"address#{scope.tenant}#{address_hash}"


def _key(scope: Scope, address_hash: str) -> Key[AddressRecord]:
    return Key(_partition(scope, address_hash), "address", AddressRecord)


def _event_key(event: Event, address_hash: str) -> Key[EventSubject]:
    return Key(_partition(event.scope, address_hash), _EVENT_SUBJECT + event.id, EventSubject)


def _account_key(account: Account) -> Key[AccountPrimary]:
    return Key(
        _partition(account.site, account.primary), f"{_ACCOUNT_PRIMARY}{account.site}#{account.id}", AccountPrimary
    )


def confirmations_key(address: Address) -> Key[Confirmations]:
    return Key(f"confirmations#{address.hash}", "confirmations", Confirmations)
