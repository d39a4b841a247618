"""The mails, by scope and status."""

from collections.abc import Iterator

from msgspec.structs import replace

from postfach import clock
from postfach.domain import ids
from postfach.domain.actor import Actor, Role
from postfach.domain.errors import NotFound
from postfach.domain.event import Event
from postfach.domain.job import Status, Wipe
from postfach.domain.mail import Body, MailJob
from postfach.domain.scope import Scope
from postfach.operations import scopes, submissions
from postfach.store import events, mails
from postfach.store.listing import Window


def newest(
    actor: Actor, scope: Scope, window: Window, status: Status | None = None, bounced: bool = False
) -> Iterator[MailJob]:
    scopes.enter(actor, Role.INBOX, scope)
    now = clock.now()
    return (job for job in mails.newest(scope, window, status, bounced) if now < job.expires_at)


def get(actor: Actor, mail_id: str) -> MailJob:
    actor.require(Role.INBOX)
    job = mails.get(mail_id)
    if not job or not actor.scope.covers(job.scope) or clock.now() >= job.expires_at:
        hint = " That is a submission's id; a mail's is longer." if ids.EVENT_ID.fullmatch(mail_id) else ""
        raise NotFound(f"There is no mail {mail_id[:60]}.{hint}")
    return _with_present_secrecy(job, events.get(job.event))


def content(actor: Actor, mail_id: str) -> Body | None:
    """The mail as it was sent, unless it is a secret or gone."""
    job = get(actor, mail_id)
    submissions.readable_event(actor, job.event)
    return mails.body(job.id) if job.wipe is Wipe.NEVER else None


def topics(jobs: list[MailJob]) -> list[str]:
    """For each, the enquirer or else the subject, as far as that is no secret."""
    now, found = clock.now(), []
    for job, (event, body) in zip(jobs, mails.events_and_bodies(jobs), strict=True):
        if not (event and event.is_readable(now)):
            found.append("")
        elif event.submission:
            found.append(event.submission.name or event.email or event.submission.excerpt)
        else:
            found.append(body.subject if body and _with_present_secrecy(job, event).wipe is Wipe.NEVER else "")
    return found


def _with_present_secrecy(job: MailJob, event: Event | None) -> MailJob:
    hidden = job.wipe is Wipe.NEVER and event and event.is_custom_mail and scopes.is_confidential(event)
    return replace(job, wipe=Wipe.WHEN_SENT) if hidden else job
