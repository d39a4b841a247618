"""Ids from `by_owner` and `by_status`, newest first."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice

from postfach import topology
from postfach.domain import ids
from postfach.domain.scope import Scope
from postfach.domain.values import Value
from postfach.store import scope_configs, table
from postfach.store.codec import R
from postfach.store.item import Item
from postfach.store.table import BatchGet, Key

# A little more than a page of the admin shows.
_PAGE = 60


class Window(Value):
    since: datetime | None = None
    until: datetime | None = None
    # The last id of the previous page.
    before: str | None = None
    ip_hash: str | None = None

    @property
    def bounds(self) -> tuple[str, str]:
        """The lowest id inside it, and the lowest one above it."""
        low, high = ids.first_at(self.since) if self.since else "0", ids.first_at(self.until) if self.until else "8"
        return low, min(self.before or high, high)


def entry(identifier: str, scope: Scope, owner: str, status_key: str | None) -> dict[str, str | None]:
    return {"owner": f"{owner}#{scope.site}", "status_key": status_key, "id": identifier, "scope": str(scope)}


def by_owner(scope: Scope, window: Window, owners: list[str]) -> Iterator[str]:
    sites = (
        _together(topology.BY_OWNER.name, [f"{owner}#{site}" for owner in owners], scope, window)
        for site in scope_configs.owners(scope)
    )
    return iter(heapq.merge(*sites, reverse=True))


def by_status(scope: Scope, window: Window, status_keys: list[str]) -> Iterator[str]:
    return _together(topology.BY_STATUS.name, status_keys, scope, window)


def fetch(identifiers: Iterable[str], key: Callable[[str], Key[R]]) -> Iterator[R]:
    remaining = iter(identifiers)
    while keys := [key(identifier) for identifier in islice(remaining, _PAGE)]:
        found = BatchGet(*keys)
        yield from filter(None, map(found.__getitem__, keys))


def _together(index: str, partitions: list[str], scope: Scope, window: Window) -> Iterator[str]:
    """Each round reads every partition from the same id on, so an item that moves to a later one is not missed.

    Most readers stop within a small first round. One who does not gets pages of a megabyte.
    """
    (low, high), limit = window.bounds, _PAGE
    within = Item.ip_hash == window.ip_hash if window.ip_hash else None
    while low < high:
        pages = [table.index_page(index, name, Item.id.between(low, high), within, limit) for name in partitions]
        reached = max(page.get("LastEvaluatedKey", {}).get("id", {}).get("S", low) for page in pages)
        found = {item["id"]["S"] for page in pages for item in page["Items"] if scope.covers(Scope(item["scope"]["S"]))}
        yield from sorted((identifier for identifier in found if reached <= identifier < high), reverse=True)
        high, limit = reached, 0
