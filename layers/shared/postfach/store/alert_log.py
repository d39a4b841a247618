"""When each kind of alert was last sent."""

from postfach.domain.trouble import AlertLog, Trouble
from postfach.store import table
from postfach.store.table import Key, Put


def get(trouble: Trouble) -> AlertLog | None:
    return table.get(_key(trouble))


def save(log: AlertLog) -> AlertLog:
    return table.save(Put(_key(log.trouble), log))


def _key(trouble: Trouble) -> Key[AlertLog]:
    return Key("alerts", trouble.value, AlertLog)
