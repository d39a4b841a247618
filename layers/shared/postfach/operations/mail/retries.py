"""Sending mail again: one that a person names, or a scope's failed ones."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.errors import Conflict, Invalid, NotFound, Outdated, PostfachError
from postfach.domain.event import Event
from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import FailureReason, Priority, Status, Wipe
from postfach.domain.mail import conversation, mail_jobs, recipients
from postfach.domain.mail.mail import MailFilter, MailJob
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import addressing, audit, scopes
from postfach.operations.inbox import submissions
from postfach.operations.mail import mail_log
from postfach.services import counting, intake, migration
from postfach.store import Write, accounts, retry_on_conflict
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails
from postfach.store.tenancy import access

# How far back a bulk retry reaches, as mail is soon out of date. Mail to staff is worth sending at any age.
_RECENT = timedelta(hours=72)


class Selection(Value):
    since: datetime | None = None
    was: Address | None = None
    to: Address | None = None


class Retried(Value):
    mails: list[MailJob]
    # How many were passed over, by the key of the refusal.
    passed_over: Counter[str]


class Seen(Value):
    """The state that the user saw when asking for a retry: the mail's round and, for a reply, the `standing`."""

    round: int | None = None
    standing: str | None = None


@retry_on_conflict
def retry(
    actor: Actor,
    mail_id: str,
    to: Address | None = None,
    dry_run: bool = False,
    priority: Priority = Priority.NORMAL,
    seen: Seen | None = None,
) -> MailJob:
    """Starts a new round for a finished mail, which the schedule picks up within a minute. Asking twice starts one."""
    job, seen = mail_log.get(actor, mail_id), seen or Seen()
    event, config = submissions.readable_event(actor, job.event), scopes.existing(job.scope)
    if job.payload.from_application:
        actor.require(Role.ADMIN, job.scope)
    if seen.round not in (None, job.round):
        if to not in (None, job.payload.to):
            raise Outdated("retry.changed")
        return job
    _check(actor, job, event, config, to)
    revived = mail_jobs.send_again(replace(job, priority=priority), to or job.payload.to, clock.now())
    if event.submission and job.payload.type.answers_submission:
        event = replace(event, payload=_answered_again(event.submission, job, seen.standing))
    elif event.submission and conversation.concerns_enquiry(job, revived):
        others = (one for one in mails.of_event(event.id) if one.id != job.id)
        event = replace(event, payload=conversation.after_outcome(event.submission, revived, others))
    writes = _spent(actor, job, config, revived.payload.to)
    revived = replace(revived, addressed_by=actor.name if writes else "")
    if not dry_run:
        person = None if job.payload.type.for_staff else revived.payload.to
        intake.store_related(event, person, mails.put(revived), *writes)
        counting.count_mail(job, revived)
    return revived


def _answered_again(submission: Submission, reply: MailJob, seen: str | None) -> Submission:
    """The submission after a reply is retried. A superseded reply is refused unless the user has seen the later one."""
    submission.require_standing(seen)
    if not seen and conversation.is_superseded(reply, mails.of_event(reply.event)):
        raise Invalid("retry.superseded")
    return replace(submission, turns=submission.turns + 1)


def _spent(actor: Actor, job: MailJob, config: ScopeConfig, to: Address) -> list[Write]:
    """The writes that charge a retry to the limits on mail sent by hand, and log a change of recipient."""
    is_redirect = to.hash != job.payload.to.hash
    # The agency may repeat any number of the mails that Postfach or an application has addressed, as after an outage.
    if addressing.is_staff(config, to) or (actor.is_system_admin and not (is_redirect or job.addressed_by)):
        return []
    spent = addressing.spend_mail(actor, config, to, is_new=not recipients.find(job, to.hash))
    # The change log names no visitor, so for other mail only the mail log has the address.
    detail = to if job.payload.type.for_staff else job.id
    return [spent, audit.entry(actor, Action.MAIL_REDIRECT, job.scope, detail)] if is_redirect else [spent]


def retry_failed(
    actor: Actor, scope: Scope, selection: Selection, dry_run: bool, advance: Callable[[], None] = lambda: None
) -> Retried:
    revoked = {key.id for key in access.api_keys(scope.site) if key.revoked_at}
    failed = [
        (job, _unselected(job, selection, revoked))
        for job in mail_log.newest(actor, scope, Window(), MailFilter.FAILED)
    ]
    chosen = [job for job, obstacle in failed if not obstacle]
    if selection.to:
        _require_one_owner(chosen)
    retried = Retried([], Counter(obstacle for _, obstacle in failed if obstacle))
    for job in chosen:
        try:
            retried.mails.append(retry(actor, job.id, selection.to, dry_run, Priority.BULK))
        except Invalid as refusal:
            retried.passed_over[refusal.key] += 1
        except (NotFound, Conflict):
            retried.passed_over["retry.changed"] += 1
        advance()
    return retried


def _unselected(job: MailJob, selection: Selection, revoked_keys: set[str]) -> str | None:
    """The key of the refusal that says why a bulk retry leaves a failed mail out, if it does."""
    for_staff = job.payload.type.for_staff
    since = selection.since or (None if for_staff else clock.now() - _RECENT)
    if selection.to and not for_staff:
        return "retry.not_a_notification"
    if job.reason is FailureReason.UNCONFIRMED and not selection.to:
        return "retry.unconfirmed"
    if job.payload.key in revoked_keys:
        return "retry.key_revoked"
    if selection.was and selection.was.hash != job.payload.to.hash:
        return "retry.other_recipient"
    return "retry.too_old" if since and job.missed_at and job.missed_at < since else None


def _require_one_owner(moved: list[MailJob]) -> None:
    recipients, tenants = sorted({job.payload.to.lower() for job in moved}), sorted({job.scope.tenant for job in moved})
    if len(recipients) > 1:
        raise PostfachError(
            f"These notifications were for {', '.join(recipients)}. Say with --was whose are to be moved."
        )
    if len(tenants) > 1:
        raise PostfachError(f"These notifications belong to the tenants {', '.join(tenants)}. Name one as the scope.")


def _check(actor: Actor, job: MailJob, event: Event, config: ScopeConfig, to: Address | None) -> None:
    recipient = to or job.payload.to
    if not job.finished:
        raise Invalid("retry.under_way")
    if job.status is Status.CANCELED:
        raise Invalid("retry.canceled")
    if mail_jobs.is_content_gone(job, clock.now()):
        raise Invalid("retry.wiped")
    if (job.wipe is Wipe.WHEN_SENT or job.payload.is_composed) and recipient.hash != job.payload.to.hash:
        raise Invalid("retry.secret")
    if not to and job.payload.type.for_staff and not addressing.is_staff(config, recipient):
        raise Invalid("retry.not_in_notify")
    if event.is_about(recipient) and _account_has_left(event, recipient):
        raise Invalid("retry.account_moved")
    if addressing.is_known_as_suppressed(actor, job.scope, recipient, job.payload.template):
        raise Invalid("retry.suppressed", tenant=job.scope.tenant, to=recipient)


def _account_has_left(event: Event, address: Address) -> bool:
    then = event.account_event and event.account_event.account
    if not then:
        return False
    if then.id:
        account = accounts.get(event.scope, then.id)
        return not account or account.primary not in (address.hash, then.primary)
    return migration.has_any_account_left(event, address)
