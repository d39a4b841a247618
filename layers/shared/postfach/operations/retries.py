"""Sending mail again: one that a person names, or a scope's failed ones."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import Enum

from postfach import clock, counting, intake
from postfach.domain import lifecycle, mail_types
from postfach.domain.actor import Actor, Role
from postfach.domain.address import Address
from postfach.domain.errors import Conflict, Invalid, NotFound
from postfach.domain.event import Event
from postfach.domain.mail import Mail, Status
from postfach.domain.scope import Scope
from postfach.domain.values import Value
from postfach.operations import mail_log, submissions
from postfach.store import accounts, addresses, mails, scope_configs, suppressions
from postfach.store.listing import Window

# An enquiry is worth hearing of at any age. Other mail is soon out of date.
_RECENT = timedelta(hours=72)


class Obstacle(Enum):
    UNDER_WAY = "it is still {status}, and needs no retry"
    WIPED = "it may have held a code or login link, so it is wiped. Send the event again"
    CONFIDENTIAL = "it may hold a login link, so it goes to its own recipient only"
    SUPPRESSED = "its recipient is suppressed after a bounce or complaint"
    NOT_IN_NOTIFY = "its recipient is no longer in notify. Say with --to who is to get it"
    ACCOUNT_MOVED = "its account has left that address. Send the event again"
    TOO_OLD = "it failed too long ago. --since reaches further back"
    NOT_A_NOTIFICATION = "--to moves only notifications"
    OTHER_RECIPIENT = "its recipient is not the one in --was"
    CHANGED = "it was changed or deleted meanwhile"

    def about(self, status: Status = Status.PENDING) -> str:
        return self.value.format(status=status)


class CannotRetry(Invalid):
    def __init__(self, mail: Mail, obstacle: Obstacle) -> None:
        super().__init__(f"The mail {mail.id} cannot be sent again: {obstacle.about(mail.status)}.")
        self.mail, self.obstacle = mail, obstacle


class Selection(Value):
    since: datetime | None = None
    was: Address | None = None
    to: Address | None = None


class Retried(Value):
    mails: list[Mail]
    passed_over: Counter[Obstacle]


def retry(actor: Actor, mail_id: str, to: Address | None = None, dry_run: bool = False) -> Mail:
    """The schedule picks it up within a minute."""
    mail = mail_log.get(actor, mail_id)
    event = submissions.readable_event(actor, mail.event)
    if to not in (None, mail.to) and not event.scope.form:
        # The inbox role can read a submission anyway, but not what an application has written.
        actor.require(Role.ADMIN)
    _check(mail, event, to)
    revived = lifecycle.revive(mail, to or mail.to, clock.now())
    if not dry_run:
        intake.store_related(event, None if mail_types.is_for_staff(mail.template) else revived.to, mails.put(revived))
        counting.count_mail(mail, revived)
    return revived


def retry_failed(
    actor: Actor, scope: Scope, selection: Selection, dry_run: bool, advance: Callable[[], None] = lambda: None
) -> Retried:
    failed = [(mail, _unselected(mail, selection)) for mail in mail_log.newest(actor, scope, Window(), Status.FAILED)]
    chosen = [mail for mail, obstacle in failed if not obstacle]
    if selection.to:
        _require_one_owner(chosen)
    retried = Retried([], Counter(obstacle for _, obstacle in failed if obstacle))
    for mail in chosen:
        try:
            retried.mails.append(retry(actor, mail.id, selection.to, dry_run))
        except CannotRetry as error:
            retried.passed_over[error.obstacle] += 1
        except (NotFound, Conflict):
            retried.passed_over[Obstacle.CHANGED] += 1
        advance()
    return retried


def _unselected(mail: Mail, selection: Selection) -> Obstacle | None:
    for_staff = mail_types.is_for_staff(mail.template)
    since = selection.since or (None if for_staff else clock.now() - _RECENT)
    if selection.to and not for_staff:
        return Obstacle.NOT_A_NOTIFICATION
    if selection.was and selection.was.digest != mail.to.digest:
        return Obstacle.OTHER_RECIPIENT
    return Obstacle.TOO_OLD if since and mail.failed_at and mail.failed_at < since else None


def _require_one_owner(moved: list[Mail]) -> None:
    recipients, tenants = sorted({mail.to.lower() for mail in moved}), sorted({mail.scope.tenant for mail in moved})
    if len(recipients) > 1:
        raise Invalid(f"These notifications were for {', '.join(recipients)}. Say with --was whose are to be moved.")
    if len(tenants) > 1:
        raise Invalid(f"These notifications belong to the tenants {', '.join(tenants)}. Name one as the scope.")


def _check(mail: Mail, event: Event, to: Address | None) -> None:
    recipient = to or mail.to
    if not mail.finished:
        raise CannotRetry(mail, Obstacle.UNDER_WAY)
    if lifecycle.is_content_gone(mail, clock.now()):
        raise CannotRetry(mail, Obstacle.WIPED)
    if mail.confidential and recipient.digest != mail.to.digest:
        raise CannotRetry(mail, Obstacle.CONFIDENTIAL)
    if not to and mail_types.is_for_staff(mail.template) and not _is_in_notify(mail):
        raise CannotRetry(mail, Obstacle.NOT_IN_NOTIFY)
    if event.is_about(recipient) and _account_has_left(event, recipient):
        raise CannotRetry(mail, Obstacle.ACCOUNT_MOVED)
    if suppressions.stop(mail.scope, recipient, mail.template):
        raise CannotRetry(mail, Obstacle.SUPPRESSED)


def _is_in_notify(mail: Mail) -> bool:
    form = scope_configs.get(mail.scope)
    return form is not None and mail.to.digest in {address.digest for address in form.settings.notify}


def _account_has_left(event: Event, address: Address) -> bool:
    if event.account:
        account = accounts.get(event.scope, event.account.id)
        return not account or account.primary not in (address.digest, event.account.primary)
    # An event that 0.1.0 stored does not name its account.
    return event.type in mail_types.BY_EVENT and not addresses.accounts(event.scope, address.digest)
