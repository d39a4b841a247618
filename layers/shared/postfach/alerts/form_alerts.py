"""Alerts about a form. Each is an event, so that it survives a crash, and comes once a day for each form."""

from datetime import datetime, timedelta

from postfach.domain import ids, mail_types
from postfach.domain.event import Event
from postfach.domain.scope import Scope
from postfach.domain.trouble import Trouble
from postfach.store import events

_KEPT = timedelta(days=7)


def raise_once_a_day(trouble: Trouble, form: Scope, now: datetime) -> None:
    identifier = ids.derived(now.replace(hour=0, minute=0, second=0, microsecond=0), form, trouble)
    data = {"trouble": trouble.value}
    events.ensure(Event(identifier, form, mail_types.FORM_ALERT, now + _KEPT, now, data=data))
