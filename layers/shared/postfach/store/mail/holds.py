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
    """Applies `decide` to the holds. If they change, saves them in one transaction with the writes in `also`."""
    if (changed := decide(known := get())) != known:
        save(changed, *also)
