"""Wipes a finished job's message and sends its alerts.

The job stays due until both are done, so a crash here leaves them to the schedule.
"""

import contextlib
from datetime import datetime

from postfach.domain.alerts import AlertKind
from postfach.domain.errors import Conflict
from postfach.domain.jobs import lifecycle
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import MailJob
from postfach.foundation import clock
from postfach.services import shared_messages
from postfach.services.alerts.advice import Alert
from postfach.services.alerts.alerter import Alerter
from postfach.store.mail import mails, messages
from postfach.transport.bucket import Bucket


class Finalizer:
    def __init__(self, alerter: Alerter, bucket: Bucket) -> None:
        self.alerter, self._bucket = alerter, bucket

    def wipe_and_alert(self, job: MailJob) -> None:
        # A conflict loses nothing: whoever wrote in between has left the job due too.
        with contextlib.suppress(Conflict):
            if lifecycle.is_wipe_due(job, clock.now()):
                if job.payload.is_composed:
                    shared_messages.wipe_if_unneeded(job.event, self._bucket)
                job = mails.save(mail_jobs.wipe(job), *([] if job.payload.is_composed else [messages.delete(job)]))
            if job.finished and job.alerts:
                _alert(job, self.alerter)


def _alert(job: MailJob, alerter: Alerter) -> None:
    def announce(kind: AlertKind, since: datetime) -> datetime | None:
        if kind is AlertKind.MISSED and clock.now() < since:
            return since
        return alerter.announce(Alert(kind, job.scope, job.id, job.payload.type.for_staff), since)

    waits = {kind: announce(kind, since) for kind, since in job.alerts.items()}
    mails.save(lifecycle.alerted(job, {kind: until for kind, until in waits.items() if until}))
