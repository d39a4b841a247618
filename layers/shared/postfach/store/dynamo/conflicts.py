"""Repeats a read, a decision and a write when someone else wrote first."""

import functools
import itertools
import random
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from postfach.domain.errors import Conflict

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

_TRIES = 10


def retry_on_conflict(work: Callable[P, T]) -> Callable[P, T]:
    """Decorates a function that reads, decides and writes. It pauses between tries, and raises the last `Conflict`."""

    @functools.wraps(work)
    def retrying(*given: P.args, **named: P.kwargs) -> T:
        for tries in range(1, _TRIES):
            try:
                return work(*given, **named)
            except Conflict:
                time.sleep(random.uniform(0, 0.002 * tries**2))
        return work(*given, **named)

    return retrying


def with_latest(known: R, read: Callable[[], R | None], write: Callable[[R], T]) -> T | None:
    """Like `retry_on_conflict` for a record that has been read already. Gives `None` if it has been deleted since."""
    versions = itertools.chain([known], iter(read, None))
    return retry_on_conflict(lambda: next(map(write, versions), None))()
