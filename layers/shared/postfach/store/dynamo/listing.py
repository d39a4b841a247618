"""Lists ids from the indexes `by_owner` and `by_status`, newest first."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta, timezone
from functools import partial
from itertools import islice
from zoneinfo import ZoneInfo

from postfach.domain import ids
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.foundation import topology
from postfach.store.dynamo import memo, table
from postfach.store.dynamo.codec import R
from postfach.store.dynamo.item import Item
from postfach.store.dynamo.table import BatchGet, Key

# How many items are read at first: a little more than a page of the admin shows.
PAGE = 60
_MAX_BATCH = 100
_EARLIEST_ZONE, _LATEST_ZONE = timezone(timedelta(hours=14)), timezone(timedelta(hours=-12))


class Window(Value):
    since: datetime | None = None
    until: datetime | None = None
    # The last id of the previous page.
    before: str | None = None
    ip_hash: str | None = None
    # Each item is compared with these days in its own time zone, as days begin at different times for different sites.
    first_day: date | None = None
    last_day: date | None = None
    # How many the caller expects to read, so that a search does not begin with small round trips.
    expected: int = PAGE

    @property
    def bounds(self) -> tuple[str, str]:
        """The lowest id inside the window, and the lowest one above it."""
        since = [self.since, datetime.combine(self.first_day, time(), _EARLIEST_ZONE) if self.first_day else None]
        until = [self.until, datetime.combine(self.last_day, time.max, _LATEST_ZONE) if self.last_day else None]
        low, high = (
            max(["0", *map(ids.first_at, filter(None, since))]),
            min(["8", *map(ids.first_at, filter(None, until))]),
        )
        return low, min(self.before or high, high)

    def has_day_of(self, moment: datetime, zone: str) -> bool:
        return (self.first_day or date.min) <= moment.astimezone(ZoneInfo(zone)).date() <= (self.last_day or date.max)


def entry(identifier: str, scope: Scope, owner: str, status_key: str | None) -> dict[str, str | None]:
    return {"owner": f"{owner}#{scope.site}", "status_key": status_key, "id": identifier, "scope": str(scope)}


def by_owner(scope: Scope, sites: list[Scope], window: Window, owners: list[str], first: int = PAGE) -> Iterator[str]:
    each = (
        _together(topology.BY_OWNER.name, [f"{one}#{site}" for one in owners], scope, window, first) for site in sites
    )
    return iter(heapq.merge(*each, reverse=True))


def by_status(scope: Scope, window: Window, status_keys: list[str], first: int = PAGE) -> Iterator[str]:
    return _together(topology.BY_STATUS.name, status_keys, scope, window, first)


def scopes_by_status(status_keys: list[str]) -> tuple[list[Scope], bool]:
    """The scope of each item under these status keys, reading up to 1 MB per key, and whether all items were read."""
    pages = [table.index_page(topology.BY_STATUS.name, name, Item.id > "0", None, 0) for name in status_keys]
    scopes = [Scope(item["scope"]["S"]) for page in pages for item in page["Items"]]
    return scopes, not any("LastEvaluatedKey" in page for page in pages)


def fetch(identifiers: Iterable[str], key: Callable[[str], Key[R]], expected: int = PAGE) -> Iterator[R]:
    remaining, size = iter(identifiers), min(expected, _MAX_BATCH)
    while keys := [key(identifier) for identifier in islice(remaining, size)]:
        found, size = BatchGet(*keys), _MAX_BATCH
        yield from filter(None, map(found.__getitem__, keys))


def _together(index: str, partitions: list[str], scope: Scope, window: Window, limit: int) -> Iterator[str]:
    """Lists the ids of several index partitions together, newest first.

    Each round reads the partitions in the given order, all from the same id on. So an item that moves into one that is
    read later is not missed. The first round reads `limit` ids, which is enough for most callers; later ones read 1 MB.
    """
    low, high = window.bounds
    within = Item.ip_hash == window.ip_hash if window.ip_hash else None
    while low < high:
        read = partial(table.index_page, index, keys=Item.id.between(low, high), within=within, limit=limit)
        pages = [memo.once((name, low, high, window.ip_hash), partial(read, name)) for name in partitions]
        reached = max(page.get("LastEvaluatedKey", {}).get("id", {}).get("S", low) for page in pages)
        found = {item["id"]["S"] for page in pages for item in page["Items"] if scope.covers(Scope(item["scope"]["S"]))}
        yield from sorted((identifier for identifier in found if reached <= identifier < high), reverse=True)
        high, limit = reached, 0
