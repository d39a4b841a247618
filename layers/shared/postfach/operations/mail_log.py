"""The mails, and sending them again."""

import contextlib
from collections.abc import Iterator

from msgspec.structs import replace

from postfach import wiring
from postfach.domain import ids, lifecycle, mail_types
from postfach.domain.actor import Actor, Role
from postfach.domain.address import Address
from postfach.domain.errors import Conflict, Invalid, NotFound
from postfach.domain.mail import Mail, Status
from postfach.domain.scope import Scope
from postfach.operations import scopes, submissions
from postfach.pipeline import counting, intake
from postfach.store import events, mails, sending
from postfach.store.listing import Window


class Suppressed(Invalid):
    pass


def newest(
    actor: Actor, scope: Scope, window: Window, status: Status | None = None, bounced: bool = False
) -> Iterator[Mail]:
    scopes.enter(actor, Role.INBOX, scope)
    now = wiring.now()
    return (mail for mail in mails.newest(scope, window, status, bounced) if now < mail.expires_at)


def get(actor: Actor, mail_id: str) -> Mail:
    actor.require(Role.INBOX)
    mail = mails.get(mail_id)
    if not mail or not actor.scope.covers(mail.scope) or wiring.now() >= mail.expires_at:
        hint = " That is a submission's id; a mail's is longer." if ids.EVENT_ID.fullmatch(mail_id) else ""
        raise NotFound(f"There is no mail {mail_id[:60]}.{hint}")
    event = events.get(mail.event) if mail_types.is_custom(mail.template) else None
    return replace(mail, confidential=True) if event and scopes.is_confidential(event) else mail


def retry(actor: Actor, mail_id: str, to: Address | None = None) -> Mail:
    """The schedule picks it up within a minute."""
    mail = get(actor, mail_id)
    event = submissions.readable_event(actor, mail.event)
    if to not in (None, mail.to) and not event.submission:
        # The inbox role can read a submission anyway, but not what an application has written.
        actor.require(Role.ADMIN)
    revived = lifecycle.revive(mail, to or mail.to, wiring.now())
    if sending.suppression(mail.scope, revived.to.digest):
        mend = wiring.current().environment.command(f"suppressions remove {mail.scope.tenant} {revived.to}")
        raise Suppressed(
            f"{revived.to} is suppressed after a bounce or complaint. Send it elsewhere with --to, or first: {mend}"
        )
    write = mails.put(revived)
    intake.store_related(event, None if mail_types.is_for_staff(mail.template) else revived.to, write)
    counting.count_mail(mail, revived)
    return write.saved


def retry_failed(actor: Actor, scope: Scope, to: Address | None = None) -> Iterator[Mail]:
    """Passes over wiped mails and suppressed recipients. Only notifications go to another address."""
    for mail in newest(actor, scope, Window(), Status.FAILED):
        if not to or mail_types.is_for_staff(mail.template):
            with contextlib.suppress(Invalid, NotFound, Conflict):
                yield retry(actor, mail.id, to)
