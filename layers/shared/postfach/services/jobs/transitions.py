"""Saves the steps of a mail's job, each with one conditional write."""

from collections.abc import Callable

from msgspec.structs import replace

from postfach.domain.mail import conversation
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.scope import Scope
from postfach.domain.webhooks import call
from postfach.domain.webhooks.webhook import Webhook
from postfach.foundation import clock, telemetry
from postfach.foundation.topology import Metric
from postfach.services import counting
from postfach.store import Write, events, with_latest
from postfach.store.mail import mails
from postfach.store.webhooks import calls, webhooks

# A function that gives the webhooks of a scope's tenant and of the system.
Near = Callable[[Scope], list[Webhook]]


def save(before: MailJob, after: MailJob, *also: Write, near: Near = webhooks.near) -> MailJob:
    """Saves a job's change with the webhook calls that it causes, and counts it.

    Raises `Conflict` if the job has changed since it was read.
    """
    saved = mails.save(after, *also, *_calls(before, after, near), *_enquiry(before, after))
    if saved.finished and saved.status is not before.status:
        telemetry.logger.info(saved.status.value, mail=saved.id, reason=saved.reason)
        # A failure that alerts nobody must not ring the alarm either.
        telemetry.measure(Metric.MAILS_FAILED, int(bool(saved.reason and saved.reason.alert in saved.alerts)))
    counting.count_mail(before, saved)
    return saved


def update(
    job: MailJob | None,
    decide: Callable[[MailJob], MailJob],
    also: Callable[[MailJob], list[Write]] = lambda _: [],
    near: Near = webhooks.near,
) -> MailJob | None:
    """Saves a change that must not be dropped, deciding again if the job has changed.

    Returns `None` if it is erased.
    """

    def save_decided(latest: MailJob) -> MailJob:
        decided, writes = decide(latest), also(latest)
        return save(latest, decided, *writes, near=near) if decided != latest or writes else latest

    return job and with_latest(job, lambda: mails.get(job.id), save_decided)


def _enquiry(before: MailJob, after: MailJob) -> list[Write]:
    """The write that records a mail's outcome on its enquiry. It also makes two concurrent outcomes conflict."""
    if not conversation.concerns_enquiry(before, after):
        return []
    event = events.get(after.event)
    if not (event and event.submission and event.is_readable(clock.now())):
        return []
    others = (job for job in mails.of_event(event.id) if job.id != after.id)
    return [events.put(replace(event, payload=conversation.after_outcome(event.submission, after, others)))]


def _calls(before: MailJob, after: MailJob, near: Near) -> list[Write]:
    topics = list(call.topics(before, after))
    return [
        calls.put(call.about_mail(after, webhook, topic, clock.now()))
        for webhook in (near(after.scope) if topics else ())
        for topic in topics
        if webhook.wants(topic, after.scope)
    ]
