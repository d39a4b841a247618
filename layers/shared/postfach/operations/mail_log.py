"""The mails, by scope and status."""

from collections.abc import Iterator

from msgspec.structs import replace

from postfach import clock
from postfach.domain import ids, mail_types
from postfach.domain.actor import Actor, Role
from postfach.domain.errors import NotFound
from postfach.domain.job import Status, Wipe
from postfach.domain.mail import MailJob
from postfach.domain.scope import Scope
from postfach.operations import scopes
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
    event = events.get(job.event) if job.wipe is Wipe.NEVER and mail_types.is_custom(job.payload.template) else None
    return replace(job, wipe=Wipe.WHEN_SENT) if event and scopes.is_confidential(event) else job
