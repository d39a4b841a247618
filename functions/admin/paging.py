"""Fills one page of a list, with limits on how many items are searched and for how long."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from functions.admin.admin_request import AdminRequest
from postfach.domain import ids

ROWS = 50
# The most items that one request searches, well within the gateway's time limit.
MAX_SEARCHED = 5000
T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    rows: list[T]
    # The id after which the next page begins.
    older: str | None = None
    # The time of the last item searched. It is set only if a limit ended the search early.
    searched_to: datetime | None = None


def page(
    request: AdminRequest, found: Iterable[T], identify: Callable[[T], str], matches: Callable[[T], bool]
) -> Page[T]:
    rows: list[T] = []
    for searched, one in enumerate(found, 1):
        if matches(one):
            if len(rows) == ROWS:
                return Page(rows, identify(rows[-1]))
            rows.append(one)
        if searched == MAX_SEARCHED or not request.has_time():
            return Page(rows, identify(one), ids.time_of(identify(one)))
    return Page(rows)
