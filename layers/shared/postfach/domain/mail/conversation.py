"""The replies to an enquiry, and what their outcomes mean for it."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import Status
from postfach.domain.mail.mail import Delivery, MailJob


def replies(jobs: Iterable[MailJob]) -> list[MailJob]:
    """The replies among a submission's mails, oldest first."""
    return sorted((job for job in jobs if job.payload.type.answers_submission), key=written_at)


def written_at(reply: MailJob) -> datetime:
    return datetime.fromisoformat(reply.payload.data["at"])


def has_arrived(reply: MailJob) -> bool | None:
    """Whether a reply has reached the visitor as far as is known, or None while it is under way."""
    return reply.status is Status.SENT and reply.payload.delivery is not Delivery.BOUNCED if reply.finished else None


def lost_reply(jobs: Iterable[MailJob]) -> MailJob | None:
    """The reply that failed or bounced, unless a later one has been sent."""
    last = next((job for job in reversed(replies(jobs)) if job.finished), None)
    return last if last and not has_arrived(last) else None


def is_superseded(reply: MailJob, jobs: Iterable[MailJob]) -> bool:
    """Whether a later reply has arrived or is under way."""
    return any(written_at(job) > written_at(reply) and has_arrived(job) is not False for job in replies(jobs))


def after_outcome(submission: Submission, reply: MailJob, others: Iterable[MailJob]) -> Submission:
    """Opens an enquiry again when its last reply is lost, and marks it as done once one gets through after all."""
    lost = lost_reply([reply, *others])
    if lost is reply or (submission.is_reply_lost and not lost):
        return replace(submission, is_reply_lost=bool(lost), done=not lost)
    return submission
