"""An application's accounts. Their ids mean something only within their site."""

from postfach.domain.people import Account
from postfach.domain.tenancy.scope import Scope
from postfach.store import addresses
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Delete, Key, Put, Write


def get(site: Scope, account: str) -> Account | None:
    return table.get(_key(site, account))


def of_site(site: Scope) -> list[Account]:
    return table.records(_partition(site), "", Account)


def put(account: Account, before: Account | None) -> list[Write]:
    moved = [addresses.unrelate_account(before)] if before and before.primary != account.primary else []
    return [Put(_key(account.site, account.id), account), addresses.relate_account(account), *moved]


def delete(account: Account) -> list[Write]:
    return [Delete(_key(account.site, account.id), account), addresses.unrelate_account(account)]


def _partition(site: Scope) -> str:
    return f"accounts#{site}"


def _key(site: Scope, account: str) -> Key[Account]:
    return Key(_partition(site), f"account#{account}", Account)
