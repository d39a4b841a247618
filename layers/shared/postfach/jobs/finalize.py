"""What follows a mail's try. Its due time goes last, so a crash here leaves the rest to the schedule."""

import contextlib
import math
from datetime import timedelta

from msgspec.structs import replace

from postfach import clock, wiring
from postfach.alerts.advice import Alert
from postfach.alerts.alerter import Alerter
from postfach.domain import lifecycle, mail_types
from postfach.domain.errors import Conflict
from postfach.domain.mail import Mail, Status
from postfach.store import mails

_MAX_DELAY = timedelta(minutes=1)
# Ends a chain of hints that only bring each other. The schedule takes over from there.
_MAX_HOPS = 10


def follow_up(mail: Mail) -> None:
    if mail.finished:
        finish(mail)
    elif mail.status is Status.PENDING and mail.not_before and mail.hops <= _MAX_HOPS:
        wait = mail.not_before - clock.now()
        # The schedule is too coarse for a short wait. But held mail can be thousands, and only a code is in a hurry.
        if wait <= _MAX_DELAY and (mail.express or not mail.held):
            wiring.current().queues.enqueue([mail.id], mail.express, max(0, math.ceil(wait.total_seconds())))


def finish(mail: Mail) -> None:
    """Wipes a finished mail's secrets and gets its alerts out."""
    # Whoever wrote in between has left a due time too.
    with contextlib.suppress(Conflict):
        if lifecycle.is_wipe_due(mail, clock.now()):
            due_at = mail.due_at if mail.alerts else None
            mail = mails.save(replace(mail, wiped=True, secrets={}, due_at=due_at), mails.delete_body(mail))
        if mail.finished and mail.alerts:
            _alert(mail)


def _alert(mail: Mail) -> None:
    for_staff = mail_types.is_for_staff(mail.template)
    waits = {
        trouble: Alerter(wiring.current().alert_topic, wiring.current().environment).announce(
            Alert(trouble, mail.scope, mail.id, for_staff), since
        )
        for trouble, since in mail.alerts.items()
    }
    unheard = {trouble: since for trouble, since in mail.alerts.items() if waits[trouble]}
    due_at = min(filter(None, [*waits.values(), lifecycle.wipe_time(mail)]), default=None)
    mails.save(replace(mail, alerts=unheard, due_at=due_at))
