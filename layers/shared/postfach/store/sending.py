"""What stands between a mail and its sending: holds and suppressions. And the log of the alerts about them."""

from postfach.domain.address import Address
from postfach.domain.holds import Holds
from postfach.domain.people import Suppression
from postfach.domain.scope import Scope
from postfach.domain.trouble import AlertLog, Trouble
from postfach.store import table
from postfach.store.table import Delete, Key, Put, Write

HOLDS = Key("holds", "holds", Holds)


def save_holds(holds: Holds) -> Holds:
    return table.save(Put(HOLDS, holds))


def suppression_key(scope: Scope, digest: str) -> Key[Suppression]:
    return Key(f"suppressions#{scope.tenant}", digest, Suppression)


def suppression(scope: Scope, digest: str) -> Suppression | None:
    return table.get(suppression_key(scope, digest))


def is_suppressed(scope: Scope, address: Address, template: str) -> bool:
    entry = suppression(scope, address.digest)
    return entry is not None and entry.stops(template)


def suppressions(tenant: Scope) -> list[Suppression]:
    return table.records(f"suppressions#{tenant}", "", Suppression)


def put_suppression(entry: Suppression) -> Write:
    """One for digests alone never replaces one for all mail."""
    return Put(suppression_key(entry.tenant, entry.digest), entry, overwrite=not entry.only_digests)


def lift(entry: Suppression) -> None:
    table.commit(Delete(suppression_key(entry.tenant, entry.digest)))


def alert_log(trouble: Trouble) -> AlertLog | None:
    return table.get(_alert_key(trouble))


def save_alert_log(log: AlertLog) -> AlertLog:
    return table.save(Put(_alert_key(log.trouble), log))


def _alert_key(trouble: Trouble) -> Key[AlertLog]:
    return Key("alerts", trouble.value, AlertLog)


def delete_suppressions(tenant: Scope) -> None:
    table.clear(f"suppressions#{tenant}")
