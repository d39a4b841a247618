"""Alerts about one form, site or webhook. Each is an event, so that it survives a crash."""

from datetime import datetime, timedelta

from postfach.domain import ids
from postfach.domain.alerts import AlertKind
from postfach.domain.event import Event, FormAlert
from postfach.domain.tenancy.scope import Scope
from postfach.store import events

_KEPT = timedelta(days=7)


def raise_once_a_day(kind: AlertKind, scope: Scope, now: datetime, about: str = "") -> None:
    raise_at(kind, scope, now.replace(hour=0, minute=0, second=0, microsecond=0), now, about)


def raise_at(kind: AlertKind, scope: Scope, moment: datetime, now: datetime, about: str = "") -> None:
    """Stores an alert as an event. Its id derives from `moment`, so the same moment raises the alert only once."""
    identifier = ids.derived(moment, scope, kind + about)
    events.ensure(Event(identifier, scope, FormAlert(kind, about), now + _KEPT, now, tries=1))
