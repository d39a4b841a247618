"""The enquiries that nobody was told of or has opened. Deleting one loses it for good."""

from functools import cache

from postfach.domain.forms.submission import InboxState
from postfach.domain.jobs.job import Status
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.operations.inbox import submissions
from postfach.operations.inbox.submissions import Entry
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails
from postfach.store.webhooks import calls, webhooks


def within(actor: Actor, scope: Scope) -> list[str]:
    """The ids of a scope's unannounced enquiries, newest first. One marked as done or as spam has been seen."""
    chats = {one.id for one in webhooks.near(scope) if one.is_chat}

    @cache
    def has_reached_its_readers(digest: str) -> bool:
        jobs = mails.of_event(digest)
        return bool(jobs) and all(map(_has_reached_staff, jobs))

    def is_announced(entry: Entry) -> bool:
        event, submission = entry
        return (
            submission.read
            or bool(submission.summarised and submission.digest and has_reached_its_readers(submission.digest))
            or any(map(_has_reached_staff, mails.of_event(event.id)))
            or any(job.status is Status.SENT and job.payload.webhook in chats for job in calls.of_event(event.id))
        )

    still_open = submissions.newest(actor, scope, Window(), states=[InboxState.OPEN])
    return [entry.event.id for entry in still_open if not is_announced(entry)]


def _has_reached_staff(job: MailJob) -> bool:
    is_missing = job.payload.delivery in (Delivery.DELAYED, Delivery.BOUNCED)
    return job.payload.type.for_staff and job.status is Status.SENT and not is_missing
