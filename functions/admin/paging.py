"""One page of a list, found within a budget."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from postfach import clock
from postfach.domain import ids

ROWS = 50
# What one request looks through, well within the gateway's time limit.
MAX_SEARCHED = 5000
_MAX_TIME = timedelta(seconds=12)
T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    rows: list[T]
    # The id after which the next page begins.
    older: str | None = None
    # Set if the budget ended the page.
    searched_to: datetime | None = None


def page(found: Iterable[T], identify: Callable[[T], str], matches: Callable[[T], bool]) -> Page[T]:
    rows: list[T] = []
    ends = clock.now() + _MAX_TIME
    for searched, one in enumerate(found, 1):
        if matches(one):
            if len(rows) == ROWS:
                return Page(rows, identify(rows[-1]))
            rows.append(one)
        if searched == MAX_SEARCHED or clock.now() > ends:
            return Page(rows, identify(one), ids.time_of(identify(one)))
    return Page(rows)
