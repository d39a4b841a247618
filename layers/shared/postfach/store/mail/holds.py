"""Which sending is held by a set-up fault."""

from collections.abc import Callable

from postfach.domain.jobs.holds import Holds
from postfach.store.dynamo import table
from postfach.store.dynamo.conflicts import retry_on_conflict
from postfach.store.dynamo.table import Key, Put, Write

KEY = Key("holds", "holds", Holds)


def get() -> Holds:
    return table.get(KEY) or Holds()


def save(holds: Holds, *also: Write) -> Holds:
    return table.save(Put(KEY, holds), *also)


@retry_on_conflict
def change(decide: Callable[[Holds], Holds], *also: Write) -> None:
    """Saves the change, if it is one, in one transaction with the other writes."""
    if (changed := decide(known := get())) != known:
        save(changed, *also)
