"""The enquiries that nobody was told of or has opened. Deleting one loses it for good."""

from itertools import islice

from postfach.domain.event import Event
from postfach.domain.forms.submission import InboxState
from postfach.domain.jobs.job import Status
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.operations.inbox import submissions
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails
from postfach.store.webhooks import calls, webhooks

_BATCH = 100


def within(actor: Actor, scope: Scope) -> list[str]:
    """The ids of a scope's unannounced enquiries, newest first."""
    remaining, found = submissions.newest(actor, scope, Window(), states=[InboxState.OPEN]), []
    while batch := [entry.event for entry in islice(remaining, _BATCH)]:
        found += among(scope, batch)
    return found


def among(scope: Scope, found: list[Event]) -> list[str]:
    """The ids of those events that are open, unread enquiries of which no mail, chat or digest has told the staff."""
    unread = {
        event.id: submission
        for event in found
        if (submission := event.submission) and submission.inbox_state is InboxState.OPEN and not submission.read
    }
    announced = {job.event for job in mails.of_events([*unread]) if _has_reached_staff(job)}
    unmailed = [one for one in unread if one not in announced]
    if unmailed and (chats := {one.id for one in webhooks.near(scope) if one.is_chat}):
        sent = (job for job in calls.of_events(unmailed) if job.status is Status.SENT)
        announced |= {job.event for job in sent if job.payload.webhook in chats}
    digests = {one: digest for one in unmailed if unread[one].summarised and (digest := unread[one].digest)}
    read_digests = set(filter(_has_reached_its_readers, set(digests.values())))
    return [one for one in unmailed if one not in announced and digests.get(one) not in read_digests]


def _has_reached_its_readers(digest: str) -> bool:
    jobs = mails.of_event(digest)
    return bool(jobs) and all(map(_has_reached_staff, jobs))


def _has_reached_staff(job: MailJob) -> bool:
    is_missing = job.payload.delivery in (Delivery.DELAYED, Delivery.BOUNCED)
    return job.payload.type.for_staff and job.status is Status.SENT and not is_missing
