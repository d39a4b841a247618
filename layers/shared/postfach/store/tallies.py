"""The statistics: one counter per week, form, measure and label, in a partition per site."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import islice

from pynamodb.exceptions import DeleteError

from postfach.domain import ids, statistics
from postfach.domain.statistics import Measure, Tally, Usage
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Record
from postfach.store.dynamo import table
from postfach.store.dynamo.item import FORMAT, Item
from postfach.store.dynamo.table import Delete, Key, Put

_USAGE = "usage"


def add(tally: Tally) -> int:
    """Adds a tally's amount to its counter, and returns the counter's new value."""
    item = Item(_partition(tally.scope), _name(tally))
    used = (one.add(amount) for one, amount in zip((Item.usage_1, Item.usage_2), tally.usage, strict=True) if amount)
    dated = [Item.last_day.set(tally.last_day.isoformat())] if tally.last_day else []
    item.update([Item.tally.add(tally.amount), Item.format.set(FORMAT), *used, *dated])
    return int(item.tally)


def take(tally: Tally) -> bool:
    """Deletes a counter if it still stands at the tally's amount, and returns whether it did."""
    try:
        Item(_partition(tally.scope), _name(tally)).delete(Item.tally == tally.amount)
    except DeleteError as error:
        if error.cause_response_code != "ConditionalCheckFailedException":
            raise
        return False
    return True


def get_many(wanted: Iterable[Tally]) -> list[Tally]:
    """Those of the wanted counters that are stored, each with its amount."""
    keys = {(_partition(tally.scope), _name(tally)) for tally in wanted}
    return list(map(_tally, Item.batch_get(keys, consistent_read=True)))


def of_site(site: Scope) -> list[Tally]:
    return list(map(_tally, table.items(_partition(site))))


def of_sites(sites: list[Scope], since: date) -> Iterator[Tally]:
    return map(_tally, table.items_of_many([_partition(site) for site in sites], since.isoformat()))


def _tally(item: Item) -> Tally:
    week, scope, measure, label = item.sk.split("#", 3)
    usage, last_day = (
        (int(item.usage_1 or 0), int(item.usage_2 or 0)),
        item.last_day and date.fromisoformat(item.last_day),
    )
    return Tally(
        date.fromisoformat(week), Scope(scope), Measure(measure), label, int(item.tally), usage, last_day or None
    )


def delete(scope: Scope, now: datetime, billed: ScopeConfig | None) -> None:
    """Deletes a scope's own counters, and not those of the scopes within it.

    Their usage is kept for the tenant `billed` in the same transaction, so a repeated deletion counts nothing twice.
    """
    own = iter([tally for tally in of_site(scope) if tally.scope == scope])
    while some := list(islice(own, 99)):
        months: dict[str, dict[Measure, int]] = {}
        for (month, measure), amount in statistics.usage(some).items():
            months.setdefault(month, {})[measure] = amount
        keeping = []
        if billed and months:
            kept = Usage(ids.new(now), billed.scope, months, billed.name, billed.declared.created)
            keeping.append(Put(Key(_USAGE, f"{kept.tenant}#{kept.id}", Usage), kept))
        table.commit(*(Delete(Key(_partition(scope), _name(tally), Record)) for tally in some), *keeping)


def usage_of_deleted(tenant: Scope) -> list[Usage]:
    """The usage of a tenant's deleted scopes. For the system, that of all tenants' deleted scopes."""
    return table.records(_USAGE, "" if tenant == SYSTEM else f"{tenant}#", Usage)


def _partition(scope: Scope) -> str:
    return f"tallies#{scope.site}"


def _name(tally: Tally) -> str:
    return f"{tally.week}#{tally.scope}#{tally.measure}#{tally.label}"
