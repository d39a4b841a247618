"""A call to a webhook, and what is particular to its job. Its body is built from its event at each attempt."""

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason, Job, Status
from postfach.domain.jobs.outcome import Outcome
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.domain.webhooks.webhook import Topic, Webhook

ID_MARK = "-call"
ID = re.compile(rf"{ids.EVENT_ID.pattern}{ID_MARK}[0-9a-f]{{12}}")
_RETRY_SECONDS = (5, 300, 1800, 7200, 18_000, 36_000, 36_000)


class Call(Value, tag="call", tag_field="kind"):
    webhook: str
    # The webhook's tenant and host are copied here, as the webhook may be removed before its calls expire.
    tenant: Scope
    host: str
    # A test call has no topic.
    topic: Topic | None
    at: datetime
    # The recipient and the detail are set only in a call about a mail's outcome.
    to: Address | None = None
    detail: str = ""

    @property
    def type(self) -> str:
        return self.topic or "webhook.test"


CallJob = Job[Call]


def is_call(job_id: str) -> bool:
    return ID_MARK in job_id


def about_event(event: Event, webhook: Webhook, topic: Topic | None, now: datetime) -> CallJob:
    return _request(Call(webhook.id, webhook.scope.tenant, webhook.host, topic, now), event, event.id)


def about_mail(job: MailJob, webhook: Webhook, topic: Topic, now: datetime) -> CallJob:
    detail = {Topic.BOUNCED: job.detail, Topic.FAILED: str(job.reason)}.get(topic, "")
    call = Call(webhook.id, webhook.scope.tenant, webhook.host, topic, now, job.payload.to, detail)
    return _request(call, job, job.event, f"{job.id} {job.round}")


def _request(call: Call, cause: Event | MailJob, event: str, occasion: str = "") -> CallJob:
    """Makes the job for a call. The same cause gives the same id, so that making it twice cannot call twice."""
    identifier = event + ID_MARK + hashlib.sha256(f"{call.webhook} {call.topic} {occasion}".encode()).hexdigest()[:12]
    deadline, retries = min(call.at + lifecycle.DEADLINE, cause.expires_at), _RETRY_SECONDS if call.topic else ()
    job = Job(identifier, cause.scope, call, deadline, cause.expires_at, retries, cause.timezone)
    # The table's stream gets the job queued. Should that fail, the next schedule run queues it.
    return lifecycle.prepare(job, call.at + lifecycle.TRY_AGAIN)


def topics(before: MailJob, after: MailJob) -> Iterator[Topic]:
    """The webhook topics that a change to a mail's job triggers.

    A change that begins a round, as an erasure does, has sent nothing and triggers none.
    """
    mail = after.payload
    if not mail.from_application or after.round != before.round:
        return
    if after.status in (Status.SENT, Status.FAILED) and after.status is not before.status:
        yield Topic.SENT if after.status is Status.SENT else Topic.FAILED
    if mail.delivery and mail.delivery is not before.payload.delivery:
        yield Topic[mail.delivery.name]


def is_ready(job: CallJob) -> bool:
    """Whether a call waits for nothing but its tenant's worker."""
    return job.status is Status.PENDING and job.not_before is None


def make_ready(job: CallJob) -> CallJob:
    """Marks a call whose wait is over as ready. It stays due, so the schedule wakes its tenant until it is made."""
    return replace(job, not_before=None)


def record(job: CallJob, claimed: CallJob, outcome: Outcome, now: datetime, is_gone: bool) -> CallJob:
    """Applies an attempt's outcome to a call. A webhook that is gone has its own alert, so its call fails quietly."""

    def fail(refused: CallJob) -> CallJob:
        return lifecycle.fail(refused, FailureReason.REFUSED, now, outcome.answer, quietly=is_gone)

    return lifecycle.record(job, claimed, outcome, now, fail)


def held_back(job: CallJob, webhook: Webhook, now: datetime) -> CallJob | None:
    """The job, failed or postponed, if its webhook is not to be called now, or else None.

    A person's test or retry is never held back.
    """
    if job.payload.topic is None or (job.round and not job.retry_count):
        return None
    if webhook.disabled:
        return lifecycle.fail(job, FailureReason.WEBHOOK_OFF, now)
    if not webhook.quiet_until or webhook.quiet_until <= now:
        return None
    # The older a call is, the longer it waits, so that a dead receiver's backlog is seldom looked at.
    return lifecycle.postpone(job, max(webhook.quiet_until, now + (now - job.payload.at) / 2))
