"""Which sending is held by a set-up fault."""

import contextlib
from collections.abc import Callable

from postfach.domain.errors import Conflict
from postfach.domain.holds import Holds
from postfach.store import table
from postfach.store.table import Key, Put

KEY = Key("holds", "holds", Holds)


def get() -> Holds:
    return table.get(KEY) or Holds()


def save(holds: Holds) -> Holds:
    return table.save(Put(KEY, holds))


def change(known: Holds, decide: Callable[[Holds], Holds]) -> None:
    """Decides again whenever someone else wrote first."""
    while (decided := decide(known)) != known:
        with contextlib.suppress(Conflict):
            save(decided)
            return
        known = get()
