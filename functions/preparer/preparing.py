"""Does whatever a due mail needs next."""

from datetime import datetime

from functions.preparer import content, queue_capacity
from postfach import clock, wiring
from postfach.domain import lifecycle
from postfach.domain.event import Event, EventState
from postfach.domain.mail import Mail, Status, event_of
from postfach.domain.trouble import Trouble
from postfach.jobs import finalize, transitions
from postfach.store import events, mails
from postfach.store.table import BatchGet, Write


def prepare(mail_id: str) -> None:
    keys = mails.key(mail_id), events.key(event_of(mail_id))
    found, now = BatchGet(*keys), clock.now()
    mail, event = found[keys[0]], found[keys[1]]
    if not mail or not _is_due(mail, now):
        return None
    if not event or event.state is EventState.ERASING:
        return events.delete_dependants(mail.event)
    if mail.status is Status.SENDING:
        # Its worker died or heard nothing, and no event has settled it.
        return finalize.follow_up(transitions.save(mail, lifecycle.retry(mail, now)))
    if not mail.finished and now >= mail.deadline:
        mail = transitions.save(mail, lifecycle.fail(mail, Trouble.DEADLINE_PASSED, now))
    elif mail.status is Status.REQUESTED:
        mail = _render(transitions.save(mail, lifecycle.count_try(mail, now)), event, now)
    elif lifecycle.is_claimable(mail, now):
        _queue(mail, now)
    return finalize.finish(mail)


def _is_due(mail: Mail, now: datetime) -> bool:
    # A first try does not wait for our clock to catch up with the handler's.
    return (mail.status is Status.REQUESTED and not mail.tries) or (mail.due_at is not None and mail.due_at <= now)


def _render(mail: Mail, event: Event, now: datetime) -> Mail:
    if mail.finished:
        return mail
    try:
        rendered, body = content.render(mail, event)
    except content.Unrenderable as error:
        return transitions.save(mail, lifecycle.fail(mail, Trouble.UNRENDERABLE, now, str(error)))
    has_files = bool(body.saved.files)
    return _queue(lifecycle.render(mail, rendered.versions, rendered.fallbacks, has_files, now), now, body)


def _queue(mail: Mail, now: datetime, *body: Write) -> Mail:
    if not (mail.express or queue_capacity.take()):
        return mails.save(mail, *body) if body else mail
    queued = mails.save(lifecycle.queue(mail, now), *body)
    wiring.current().queues.enqueue([queued.id], queued.express)
    return queued
