"""Finds the subject and `References` that thread a reply with its recipient's earlier mails about the enquiry."""

import re
from typing import NamedTuple

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.mail.mail import MailJob
from postfach.mime import builder
from postfach.store.mail import mails, messages, received

# A header's line is limited, and the latest mails are enough for a mail program to find the thread.
_MAX_REFERENCES = 10
# What mail programs put before the subject of a reply.
_PREFIXES = re.compile(r"^(?:(?:re|aw|antw|sv|vs|r|odp) ?: *)+", re.IGNORECASE)


class Thread(NamedTuple):
    subject: str | None = None
    # The Message-IDs, oldest first.
    references: tuple[str, ...] = ()


def of(reply: MailJob, event: Event, sender: Address, region: str) -> Thread:
    """The thread of a reply or of its copy. It begins with the confirmation, or with the notification."""
    for_staff = reply.payload.type.for_staff
    theirs = [
        job
        for job in mails.of_event(reply.event)
        if job.id != reply.id
        and job.payload.type.for_staff == for_staff
        and job.payload.to.hash == reply.payload.to.hash
    ]
    # The visitor's thread goes on with what they have written from their mail program, or were sent from the office's.
    written = [] if for_staff else [mail for mail in received.of_event(event) if mail.head.names(reply.payload.to)]
    delivered = (job for job in theirs if not job.payload.undelivered)
    arrived = [
        *((job.sent_at, _message_id(job, sender, region)) for job in delivered if job.sent_at),
        *((mail.at, mail.head.message_id) for mail in written if mail.head.message_id),
    ]
    references = tuple(name for _, name in sorted(arrived, key=lambda pair: pair[0])[-_MAX_REFERENCES:])
    if written and (subject := _PREFIXES.sub("", written[-1].head.subject)):
        return Thread(subject, references)
    first = next((messages.get(job) for job in theirs if not job.payload.type.continues_thread), None)
    return Thread(first.subject if first else None, references)


def _message_id(job: MailJob, sender: Address, region: str) -> str:
    """The Message-ID that a sent mail arrived with. SES replaces ours with its own.

    AWS does not promise the form of its ids, so `References` also holds the event's id.
    """
    # An attempt by release 0.1.0 names no provider, so the test is for SMTP and not for SES.
    if not job.provider_id or any(attempt.provider == "smtp" for attempt in job.attempts[-1:]):
        return builder.message_id(job, sender)
    return f"<{job.provider_id}@{'email' if region == 'us-east-1' else region}.amazonses.com>"
