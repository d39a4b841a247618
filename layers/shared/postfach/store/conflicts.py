"""Trying again when someone else wrote first."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from postfach.domain.errors import Conflict

T = TypeVar("T")

_TRIES = 10


def retry_on_conflict(work: Callable[[], T]) -> T:
    """`work` must read anew what it decides by. The last `Conflict` is raised."""
    for tries in range(1, _TRIES):
        try:
            return work()
        except Conflict:
            time.sleep(random.uniform(0, 0.002 * tries**2))
    return work()
