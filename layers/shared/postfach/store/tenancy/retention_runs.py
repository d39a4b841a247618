"""The unfinished runs that apply a retention. They lie among the counters, which no backup holds."""

from datetime import datetime, timedelta

from postfach.domain.tenancy.retention_run import RetentionRun
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import counters, table
from postfach.store.dynamo.counters import Counted
from postfach.store.dynamo.table import Delete, Key, Put

_KEPT = timedelta(days=7)


def get(scope: Scope) -> RetentionRun | None:
    return table.get(_key(scope))


def save(run: RetentionRun, now: datetime) -> None:
    table.commit(Delete(_key(run.scope)) if run.is_finished else Put(_key(run.scope), run, now + _KEPT, overwrite=True))


def _key(scope: Scope) -> Key[RetentionRun]:
    return Key(counters.partition((Counted.RETENTION, scope)), "run", RetentionRun)
