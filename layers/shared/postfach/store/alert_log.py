"""When each kind of alert was last sent."""

from postfach.domain.alerts import AlertKind, AlertLog
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Key, Put


def get(kind: AlertKind) -> AlertLog | None:
    return table.get(_key(kind))


def save(log: AlertLog) -> AlertLog:
    return table.save(Put(_key(log.kind), log))


def _key(kind: AlertKind) -> Key[AlertLog]:
    return Key("alerts", kind.value, AlertLog)
