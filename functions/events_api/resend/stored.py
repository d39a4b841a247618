"""Looking at a stored mail, and changing one that is scheduled."""

import contextlib
from datetime import datetime
from typing import get_args

from msgspec.structs import replace

from functions.events_api.resend import schema
from functions.events_api.resend.errors import invalid
from functions.events_api.resend.schema import LastEvent
from postfach import clock, compositions
from postfach.domain import event_lifecycle
from postfach.domain.address import Address
from postfach.domain.composition import Composition, Mailbox, Texts
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, EventState
from postfach.domain.job import FailureReason, Status
from postfach.domain.mail import Delivery, MailJob
from postfach.domain.scope import Scope
from postfach.domain.settings import ScopeConfig
from postfach.runtime import web
from postfach.store import addresses, contents, events, mails
from postfach.transport.bucket import Bucket

_DELIVERIES: dict[Delivery | None, LastEvent] = {
    None: "sent",
    Delivery.DELAYED: "delivery_delayed",
    Delivery.DELIVERED: "delivered",
    Delivery.BOUNCED: "bounced",
    Delivery.COMPLAINED: "complained",
}


def show(config: ScopeConfig, mail_id: str, shared_sender: Address, bucket: Bucket) -> schema.Email:
    event, composed = _find(config.scope, mail_id)
    content = None if event.is_confidential(config.settings) else contents.get(event.id)
    texts = (content and compositions.texts(event.id, content, bucket)) or Texts("", "")
    return schema.Email(
        event.id,
        str(composed.sender or Mailbox(config.settings.sender or shared_sender)),
        [*map(str, composed.to)],
        [*map(str, composed.cc)],
        [*map(str, composed.bcc)],
        [*map(str, composed.reply_to)],
        content.subject if content else None,
        texts.html or None,
        texts.text or None,
        [schema.Tag(*tag) for tag in composed.tags.items()],
        event.created_at,
        composed.scheduled_at,
        _last_event(event, composed),
    )


def reschedule(site: Scope, mail_id: str, at: datetime) -> schema.Changed:
    while True:
        event, composed = _find(site, mail_id)
        content = contents.get(event.id)
        if not (content and event_lifecycle.is_waiting(event, clock.now())):
            raise invalid("Only a mail that is still scheduled can be given another time.")
        moved = event_lifecycle.schedule(event, composed, at)
        # They expire with it.
        dependants = [
            contents.put(moved, content),
            *(addresses.relate_event(moved, digest) for digest in moved.subjects),
        ]
        with contextlib.suppress(Conflict):
            return schema.Changed(events.save(moved, *dependants).id)


def cancel(config: ScopeConfig, mail_id: str, bucket: Bucket) -> schema.Changed:
    event, composed = _find(config.scope, mail_id)
    while not composed.canceled:
        if not event_lifecycle.is_waiting(event, clock.now()):
            raise invalid("Only a mail that is still scheduled can be canceled.")
        with contextlib.suppress(Conflict):
            events.save(event_lifecycle.handle(event, replace(composed, canceled=True)))
        event, composed = _find(config.scope, mail_id)
    if event.is_confidential(config.settings):
        compositions.wipe(event.id, bucket)
    return schema.Changed(event.id)


def _find(site: Scope, mail_id: str) -> tuple[Event, Composition]:
    event = events.get(mail_id)
    if not (event and event.composition and event.scope == site and event.is_readable(clock.now())):
        raise web.http_error(404, "NOT_FOUND", "There is no such mail.")
    return event, event.composition


def _last_event(event: Event, composed: Composition) -> LastEvent:
    """Of several recipients, it is the worst of their outcomes."""
    if composed.canceled:
        return "canceled"
    if event.state is EventState.FAILED:
        return "failed"
    if event_lifecycle.is_waiting(event, clock.now()):
        return "scheduled"
    return min(map(_of_job, mails.of_event(event.id)), key=get_args(LastEvent).index, default="queued")


def _of_job(job: MailJob) -> LastEvent:
    if job.status is Status.FAILED:
        return "suppressed" if job.reason is FailureReason.SUPPRESSED else "failed"
    return _DELIVERIES[job.payload.delivery] if job.status is Status.SENT else "queued"
