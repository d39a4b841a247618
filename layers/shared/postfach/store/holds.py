"""Which sending is held by a set-up fault."""

from postfach.domain.holds import Holds
from postfach.store import table
from postfach.store.table import Key, Put

KEY = Key("holds", "holds", Holds)


def get() -> Holds:
    return table.get(KEY) or Holds()


def save(holds: Holds) -> Holds:
    return table.save(Put(KEY, holds))
