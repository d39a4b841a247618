"""Finds a stored composed mail, and shows it in Resend's shape."""

from typing import get_args

from functions.events_api.resend import schema
from functions.events_api.resend.schema import LastEvent
from postfach.domain.address import Address
from postfach.domain.event import Event, EventState
from postfach.domain.jobs.job import FailureReason, Status
from postfach.domain.mail import secrecy
from postfach.domain.mail.composition import Composition, Mailbox
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.runtime import web
from postfach.services import shared_messages
from postfach.services.jobs import application_jobs
from postfach.store import events
from postfach.store.mail import messages
from postfach.transport.bucket import Bucket

_DELIVERIES: dict[Delivery | None, LastEvent] = {
    None: "sent",
    Delivery.DELAYED: "delivery_delayed",
    Delivery.DELIVERED: "delivered",
    Delivery.BOUNCED: "bounced",
    Delivery.COMPLAINED: "complained",
}


def show(config: ScopeConfig, mail_id: str, shared_sender: Address, bucket: Bucket) -> schema.Email:
    event, composed = find(config.scope, mail_id)
    rule = secrecy.of(event, config.settings)
    kept = messages.get_shared(event.id) if rule.keeps_data else None
    message = shared_messages.with_texts(event.id, kept, bucket) or kept or Message("")
    jobs = application_jobs.load(event)[1]
    subject = next((job.payload.subject for job in jobs if rule.keeps_subject), None)
    return schema.Email(
        event.id,
        str(composed.sender or Mailbox(config.settings.sender or shared_sender)),
        [*map(str, composed.to)],
        [*map(str, composed.cc)],
        [*map(str, composed.bcc)],
        [*map(str, composed.reply_to)],
        message.subject if kept else subject,
        message.html or None,
        message.text or None,
        [schema.Tag(*tag) for tag in composed.tags.items()],
        event.created_at,
        composed.scheduled_at,
        _last_event(event, jobs),
    )


def find(site: Scope, mail_id: str) -> tuple[Event, Composition]:
    event = events.get(mail_id)
    if not (event and event.composition and event.scope == site and event.is_readable(clock.now())):
        raise web.http_error(404, "NOT_FOUND", "There is no such mail.")
    return event, event.composition


def _last_event(event: Event, jobs: list[MailJob]) -> LastEvent:
    """The mail's status as Resend's `last_event`. With several recipients, it is the worst of their outcomes."""
    if event.state is EventState.FAILED:
        return "failed"
    # The default is for a mail that release 0.2.0 canceled, which has no jobs.
    return min(map(_of_job, jobs), key=get_args(LastEvent).index, default="canceled")


def _of_job(job: MailJob) -> LastEvent:
    match job.status:
        case Status.FAILED:
            return "suppressed" if job.reason is FailureReason.SUPPRESSED else "failed"
        case Status.SENT:
            return _DELIVERIES[job.payload.delivery]
        case Status.CANCELED:
            return "canceled"
    return "scheduled" if job.is_scheduled else "queued"
