"""The change log."""

from itertools import islice

from postfach.cli import arguments, output, target
from postfach.cli.arguments import Limit, ScopeText, Since
from postfach.foundation import clock
from postfach.operations.guards import audit
from postfach.store.dynamo.listing import Window

_COLUMNS = ("at", "who", "action", "scope", "detail")


def list_changes(scope: ScopeText, since: Since = None, limit: Limit = None) -> None:
    found = audit.newest(target.connect(), arguments.scope(scope), Window(arguments.moment(since, clock.now())))
    rows = ({name: getattr(entry, name) for name in _COLUMNS} for entry in islice(found, limit))
    output.rows(rows, *_COLUMNS, empty="Nothing is logged.")
