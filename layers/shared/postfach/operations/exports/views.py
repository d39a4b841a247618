"""What may be shown of a record. Codes and login links are in none of these."""

from collections.abc import Iterable
from typing import Any

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import Attempt
from postfach.domain.mail import application_mail, conversation, recipients
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.received import ReceivedMail
from postfach.operations.mail import mail_log

View = dict[str, Any]


def submission(event: Event, posted: Submission) -> View:
    own = _picked(
        posted,
        "email",
        "languages",
        "spam_reason",
        "summarised",
        "ip_hash",
        "user_agent",
        "fields",
        "labels",
        "files",
        "inbox_state",
        "is_reply_lost",
        "imported",
        "clicks",
        "left_out_at",
    )
    return (
        {"id": event.id, "form": event.scope.form} | _picked(event, "scope", "created_at", "expires_at", "state") | own
    )


def received_mail(mail: ReceivedMail) -> View:
    head, body = mail.head, mail.body
    return {
        "kind": mail.kind,
        "from": head.sender,
        "at": mail.at,
        "text": body.text,
        "files": [_picked(file, "name", "size") for file in body.files],
        "to": head.recipients,
        **_picked(head, "subject", "is_verified", "has_virus"),
        **_picked(body, "quoted", "is_whole"),
    }


def event(other: Event, jobs: list[MailJob], person: Address, with_data: bool) -> View:
    view = _picked(other, "id", "scope", "created_at", "expires_at", "email")
    if composed := other.composition:
        named = (one for one in composed.mailboxes if one.address.hash == person.hash)
        data = {"name": next((one.name for one in named), "")} | _picked(composed, "tags", "scheduled_at")
        data["canceled"] = application_mail.is_canceled(other, jobs)
        return view | {"email": person, "type": "mail.composed", "languages": [], "template": None, "data": data}
    if not (sent := other.account_event):
        return view | {"type": "mail.tested", "languages": [], "template": None, "data": {}}
    return view | _picked(sent, "type", "languages", "template") | {"data": sent.data if with_data else {}}


def mail(job: MailJob) -> View:
    answer = job.detail or "".join(attempt.answer for attempt in recipients.attempts_to(job, job.payload.to)[-1:])
    return {
        **_picked(job, "id", "event", "scope"),
        # A job's `created_at` is its event's, so a reply shows the later time at which it was written.
        "created_at": conversation.written_at(job) if job.payload.type.continues_thread else job.created_at,
        **_picked(job.payload, "template", "to"),
        "status": job.shown_status,
        "delivery": job.payload.delivery,
        **_picked(job, "retry_count", "scheduled_at", "sent_at", "failed_at", "canceled_at"),
        "reason": job.shown_reason,
        "answer": answer,
    }


def mail_in_full(job: MailJob) -> View:
    more = _picked(job, "provider_id", "not_before", "deadline", "addressed_by") | _picked(
        job.payload, "versions", "fallbacks", "data", "key"
    )
    attached = [_picked(file, "name", "size") for file in job.payload.files]
    notes = [f"Something in {name} was no address, and was left out." for name in job.payload.left_out]
    return mail(job) | more | {"attempts": _attempts(job, job.attempts), "attached": attached, "notes": notes}


def logged(entry: mail_log.Entry) -> View:
    """The sender, subject, file count, tags and API key by which an application's mail is recognised in the log."""
    return {
        "from": str(entry.sender) if entry.sender else None,
        "subject": entry.subject or None,
        "files": entry.file_count,
    } | _picked(entry.job.payload, "tags", "key")


def mail_for(person: Address, job: MailJob) -> View:
    """The parts of a mail that concern this person. Attempts to others are omitted, as providers quote the address."""
    own = {"to": person, "attempts": _attempts(job, recipients.attempts_to(job, person))}
    if job.payload.to.hash != person.hash:
        return {"id": job.id, "scope": job.scope, "template": job.payload.template} | own
    own |= {"subject": job.payload.subject} if job.payload.subject else {}
    return {
        name: value for name, value in mail_in_full(job).items() if name not in ("data", "key", "addressed_by")
    } | own


def _attempts(job: MailJob, attempts: Iterable[Attempt]) -> list[View]:
    return [
        {"to": recipients.of_attempt(job, one), "outcome": one.verdict}
        | _picked(one, "at", "provider", "answer", "delivery", "detail")
        for one in attempts
    ]


def _picked(record: object, *names: str) -> View:
    return {name: getattr(record, name) for name in names}
