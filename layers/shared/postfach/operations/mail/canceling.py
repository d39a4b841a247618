"""Stopping an application's mail that has not left: scheduled, held or retrying."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from postfach.domain import ids
from postfach.domain.errors import Invalid
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason, Status
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.access import ApiKey
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.operations.mail import mail_log
from postfach.services.jobs import application_jobs
from postfach.store import Write, events
from postfach.store.mail import allowances, mails
from postfach.store.tenancy import access

# Longer than a mail can be scheduled ahead, and then be held.
_LONGEST_WAIT = timedelta(days=40)


def unsent(actor: Actor, scope: Scope, key: str | None = None) -> list[MailJob]:
    """A scope's unsent application mail, one job per recipient, the next to leave first.

    With `key`, only the mail that the API key with this id asked for.
    """
    scopes.enter(actor, Role.ADMIN, scope)
    if key is not None and not ((known := access.api_key(key[:100])) and scope.covers(known.site)):
        raise Invalid("cancel.unknown_key", scope=scope)
    # The events are read before the jobs, so that one which is handled meanwhile is found by its jobs.
    unhandled = (event for event in events.unhandled() if event.is_application_mail and scope.covers(event.scope))
    found = {job.id: job for event in unhandled for job in application_jobs.load(event)[1]}
    found |= {job.id: job for job in mails.unsent(scope)}
    wanted = (job for job in found.values() if is_unsent(job) and key in (None, job.payload.key))
    return sorted(wanted, key=_leaves_at)


def unsent_of_revoked_keys(actor: Actor, scope: Scope) -> list[tuple[ApiKey, int]]:
    """The revoked keys whose mail still goes out, each with its number of copies."""
    scopes.enter(actor, Role.ADMIN, scope)
    keys = [key for key in access.api_keys(scope) if key.revoked_at and clock.now() < key.revoked_at + _LONGEST_WAIT]
    amounts = Counter(job.payload.key for site in {key.site for key in keys} for job in unsent(actor, site))
    return [(key, amounts[key.id]) for key in keys if amounts[key.id]]


def cancel(actor: Actor, identifier: str, dry_run: bool = False) -> list[MailJob]:
    """Cancels one copy by its job's id, or all by the id that the API gave. Doing it again changes nothing."""
    if ids.EVENT_ID.fullmatch(identifier):
        event = mail_log.event(actor, identifier)
        jobs = application_jobs.load(event)[1]
    else:
        jobs = [mail_log.get(actor, identifier)]
    if not any(job.payload.from_application for job in jobs):
        raise Invalid("cancel.not_of_application", id=identifier)
    actor.require(Role.ADMIN, jobs[0].scope)
    waiting = list(filter(is_unsent, jobs))
    canceled = (waiting if dry_run else cancel_all(actor, waiting)) or [
        job for job in jobs if job.status is Status.CANCELED
    ]
    if not canceled:
        raise Invalid("cancel.has_left")
    return canceled


def cancel_all(actor: Actor, jobs: list[MailJob], advance: Callable[[], None] = lambda: None) -> list[MailJob]:
    """Cancels the jobs, except those that have left meanwhile.

    Their sites get the allowance back, as a leaked key may have used it up.
    """
    by_site: dict[Scope, list[MailJob]] = {}
    for job in jobs:
        actor.require(Role.ADMIN, job.scope)
        by_site.setdefault(job.scope, []).append(job)

    def log(changed: list[MailJob]) -> list[Write]:
        return [audit.entry(actor, Action.MAIL_CANCEL, changed[0].scope, str(len(changed)))]

    canceled: list[MailJob] = []
    try:
        for own in by_site.values():
            step = partial(_cancel_if_chosen, {job.id for job in own})
            for job in application_jobs.change_many(dict.fromkeys(job.event for job in own), step, log):
                canceled.append(job)
                advance()
    finally:
        charged = Counter((job.scope, allowances.start_of_day(_leaves_at(job))) for job in canceled if not job.express)
        for (site, day), amount in charged.items():
            allowances.give_back(site, day, amount)
    return canceled


def _cancel_if_chosen(chosen: set[str], job: MailJob) -> MailJob:
    if job.id in chosen and lifecycle.can_cancel(job):
        return lifecycle.cancel(job, FailureReason.CANCELED_BY_ADMIN, clock.now())
    return job


def is_unsent(job: MailJob) -> bool:
    return job.payload.from_application and lifecycle.can_cancel(job) and clock.now() < job.expires_at


def _leaves_at(job: MailJob) -> datetime:
    return job.scheduled_at or job.created_at
