"""Saves the steps of a call's job. The operator hears of its webhook once a day, and not of each call."""

from msgspec.structs import replace

from postfach import clock
from postfach.alerts import form_alerts
from postfach.domain.alerts import AlertKind
from postfach.domain.call import CallJob
from postfach.domain.job import FailureReason
from postfach.store import calls

# The fourth attempt comes after 35 minutes.
_PATIENCE = 4


def save(job: CallJob) -> CallJob:
    """The alert is stored first, so that a crash cannot lose it."""
    is_failing = job.alerts or (job.retry_count >= _PATIENCE and not (job.finished or job.claim))
    # Whoever tests a webhook is watching.
    if is_failing and job.payload.topic:
        kind = AlertKind.WEBHOOK_GONE if job.reason is FailureReason.REFUSED else AlertKind.WEBHOOK_FAILING
        form_alerts.raise_once_a_day(kind, job.payload.tenant, clock.now(), about=job.payload.webhook)
    return calls.save(replace(job, alerts={}, due_at=None) if job.finished else job)
