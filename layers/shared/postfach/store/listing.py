"""Ids from `by_owner` and `by_status`, newest first."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import islice

from pynamodb.pagination import ResultIterator

from postfach.domain import ids
from postfach.domain.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.store import scope_configs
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
        return ids.first_at(self.since) if self.since else "0", min(
            self.before or "8", ids.first_at(self.until) if self.until else "8"
        )


def entry(kind: str, status_key: str, identifier: str, scope: Scope) -> dict[str, str]:
    return {
        "owner": f"{kind}#{scope.site}",
        "status_key": f"{kind}#{status_key}",
        "id": identifier,
        "scope": str(scope),
    }


def newest(kind: str, scope: Scope, window: Window, status_keys: Iterable[str], rare: bool = False) -> Iterator[str]:
    """May give ids of other statuses too. `rare` ones are quicker to find by status than among their owner's."""
    low, high = window.bounds
    if low >= high:
        return
    if rare or scope == SYSTEM:
        index, partitions = Item.by_status.query, list(status_keys)
    else:
        index, partitions = Item.by_owner.query, list(scope_configs.owners(scope))
    within = Item.ip_hash == window.ip_hash if window.ip_hash else None
    condition = Item.id.between(low, high)
    queries = [
        _paged(partial(index, f"{kind}#{name}", condition, within, scan_index_forward=False)) for name in partitions
    ]
    previous = high
    for item in heapq.merge(*queries, key=lambda item: item.id, reverse=True):
        # An item that changed its status a moment ago can be in two partitions.
        if item.id != previous and scope.covers(Scope(item.scope)):
            yield item.id
        previous = item.id


def fetch(identifiers: Iterable[str], key: Callable[[str], Key[R]]) -> Iterator[R]:
    remaining = iter(identifiers)
    while keys := [key(identifier) for identifier in islice(remaining, _PAGE)]:
        found = BatchGet(*keys)
        yield from filter(None, map(found.__getitem__, keys))


def _paged(query: Callable[..., ResultIterator[Item]]) -> Iterator[Item]:
    """Most readers stop within a small first page. One who does not gets the rest in pages of a megabyte."""
    first = query(page_size=_PAGE).page_iter
    yield from map(Item.from_raw_data, next(first)["Items"])
    if first.last_evaluated_key:
        yield from query(last_evaluated_key=first.last_evaluated_key)
