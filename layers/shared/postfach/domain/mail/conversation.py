"""The replies to an enquiry and its notifications, and what their outcomes mean for it."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import Status
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.domain.mail.mail_types import NOTIFICATION


def replies(jobs: Iterable[MailJob]) -> list[MailJob]:
    """The replies among a submission's mails, oldest first."""
    return sorted((job for job in jobs if job.payload.type.answers_submission), key=written_at)


def written_at(reply: MailJob) -> datetime:
    return datetime.fromisoformat(reply.payload.data["at"])


def notifications(jobs: Iterable[MailJob]) -> list[MailJob]:
    return [job for job in jobs if job.payload.type is NOTIFICATION]


def has_arrived(job: MailJob) -> bool | None:
    """Whether a mail has reached its recipient as far as is known, or None while it is under way."""
    return job.status is Status.SENT and job.payload.delivery is not Delivery.BOUNCED if job.finished else None


def is_lost(job: MailJob) -> bool:
    return has_arrived(job) is False


def lost_reply(jobs: Iterable[MailJob]) -> MailJob | None:
    """The reply that failed or bounced, unless a later one has been sent."""
    last = next((job for job in reversed(replies(jobs)) if job.finished), None)
    return last if last and not has_arrived(last) else None


def is_superseded(reply: MailJob, jobs: Iterable[MailJob]) -> bool:
    """Whether a later reply has arrived or is under way."""
    return any(written_at(job) > written_at(reply) and not is_lost(job) for job in replies(jobs))


def concerns_enquiry(before: MailJob, after: MailJob) -> bool:
    """Whether a job's change may require an update of its enquiry. A notification that simply arrives does not."""
    if after.payload.type is NOTIFICATION:
        return is_lost(before) != is_lost(after)
    return after.payload.type.answers_submission and has_arrived(after) not in (None, has_arrived(before))


def after_outcome(submission: Submission, job: MailJob, others: Iterable[MailJob]) -> Submission:
    """Marks an enquiry whose notification is lost.

    Opens it again when its last reply is lost, and marks it as done once one gets through after all.
    """
    if job.payload.type is NOTIFICATION:
        return replace(submission, is_notification_lost=any(map(is_lost, notifications([job, *others]))))
    lost = lost_reply([job, *others])
    if lost is job or (submission.is_reply_lost and not lost):
        return replace(submission, is_reply_lost=bool(lost), done=not lost)
    return submission
