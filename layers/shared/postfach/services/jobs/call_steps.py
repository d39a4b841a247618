"""Saves the steps of a call's job. The operator hears of a failing webhook once a day, and not of each call."""

from postfach.domain.alerts import AlertKind
from postfach.domain.jobs import lifecycle
from postfach.domain.webhooks.call import CallJob
from postfach.foundation import clock
from postfach.services.alerts import form_alerts
from postfach.store.webhooks import calls

# How many attempts must fail before the operator is alerted. The fourth comes after 35 minutes.
_PATIENCE = 4


def save(job: CallJob) -> CallJob:
    """Saves a call, and raises an alert if its webhook keeps failing.

    The alert is stored first, so that a crash cannot lose it.
    """
    is_failing = job.alerts or (job.retry_count >= _PATIENCE and not (job.finished or job.claim))
    # A test call, which has no topic, raises no alert: whoever tests a webhook is watching.
    if is_failing and job.payload.topic:
        form_alerts.raise_once_a_day(AlertKind.WEBHOOK_FAILING, job.payload.tenant, clock.now(), job.payload.webhook)
    return calls.save(lifecycle.alerted(job) if job.finished else job)


def announce_gone(job: CallJob) -> None:
    """Raises the "webhook gone" alert for the call that is about to disable the webhook. A test call raises none."""
    call = job.payload
    if call.topic:
        form_alerts.raise_at(AlertKind.WEBHOOK_GONE, call.tenant, call.at, clock.now(), call.webhook)
