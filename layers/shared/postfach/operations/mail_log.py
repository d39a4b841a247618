"""The mails, by scope and status."""

from collections.abc import Iterator

from msgspec.structs import replace

from postfach import clock
from postfach.domain import ids, mail_types
from postfach.domain.actor import Actor, Role
from postfach.domain.errors import NotFound
from postfach.domain.mail import Mail, Status
from postfach.domain.scope import Scope
from postfach.operations import scopes
from postfach.store import events, mails
from postfach.store.listing import Window


def newest(
    actor: Actor, scope: Scope, window: Window, status: Status | None = None, bounced: bool = False
) -> Iterator[Mail]:
    scopes.enter(actor, Role.INBOX, scope)
    now = clock.now()
    return (mail for mail in mails.newest(scope, window, status, bounced) if now < mail.expires_at)


def get(actor: Actor, mail_id: str) -> Mail:
    actor.require(Role.INBOX)
    mail = mails.get(mail_id)
    if not mail or not actor.scope.covers(mail.scope) or clock.now() >= mail.expires_at:
        hint = " That is a submission's id; a mail's is longer." if ids.EVENT_ID.fullmatch(mail_id) else ""
        raise NotFound(f"There is no mail {mail_id[:60]}.{hint}")
    event = events.get(mail.event) if mail_types.is_custom(mail.template) else None
    return replace(mail, confidential=True) if event and scopes.is_confidential(event) else mail
