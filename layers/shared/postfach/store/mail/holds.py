"""Which sending is held by a set-up fault."""

from collections.abc import Callable

from postfach.domain.jobs.holds import Holds
from postfach.store.dynamo import table
from postfach.store.dynamo.conflicts import retry_on_conflict
from postfach.store.dynamo.table import Key, Put

KEY = Key("holds", "holds", Holds)


def get() -> Holds:
    return table.get(KEY) or Holds()


def save(holds: Holds) -> Holds:
    return table.save(Put(KEY, holds))


@retry_on_conflict
def change(decide: Callable[[Holds], Holds]) -> None:
    if (changed := decide(known := get())) != known:
        save(changed)
