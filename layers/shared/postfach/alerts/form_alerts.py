"""Alerts about a form. Each is an event, so that it survives a crash, and comes once a day for each form."""

from datetime import datetime, timedelta

from postfach.domain import ids
from postfach.domain.alerts import AlertKind
from postfach.domain.event import Event, FormAlert
from postfach.domain.scope import Scope
from postfach.store import events

_KEPT = timedelta(days=7)


def raise_once_a_day(kind: AlertKind, form: Scope, now: datetime) -> None:
    identifier = ids.derived(now.replace(hour=0, minute=0, second=0, microsecond=0), form, kind)
    events.ensure(Event(identifier, form, FormAlert(kind), now + _KEPT, now, tries=1))
