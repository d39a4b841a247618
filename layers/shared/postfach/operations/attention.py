"""Finds what needs a person's attention: mails in trouble, staff who cannot be reached, and symptoms."""

from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from postfach import clock
from postfach.domain.address import Address
from postfach.domain.forms.symptoms import Symptom, current
from postfach.domain.jobs.job import FailureReason
from postfach.domain.mail.mail import MailFilter, MailJob
from postfach.domain.mail.mail_types import NOTIFICATION
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations import scopes
from postfach.operations.mail import mail_log
from postfach.store.dynamo.listing import Window
from postfach.store.forms import symptoms as symptom_store
from postfach.store.mail import suppressions
from postfach.store.tenancy import scope_configs

# The most mails that are read for each status. Reading this many takes three round trips.
_MAX_READ = 160
_RECENT = timedelta(days=7)


class Count(NamedTuple):
    amount: int
    may_be_more: bool


def mails(actor: Actor, scope: Scope) -> dict[MailFilter, Count]:
    now = clock.now()

    def count(wanted: MailFilter) -> Count:
        read = list(islice(mail_log.newest(actor, scope, Window(), wanted), _MAX_READ))
        return Count(sum(_matters(job, wanted, now) for job in read), len(read) == _MAX_READ)

    return {one: count(one) for one in (MailFilter.FAILED, MailFilter.PENDING, MailFilter.DEFERRED, MailFilter.BOUNCED)}


def unreachable_staff(actor: Actor, scope: Scope) -> dict[Address, list[str]]:
    """The suppressed addresses that forms notify, each with those forms."""
    scopes.enter(actor, Role.INBOX, scope)
    forms = [
        config for config in scope_configs.within(scope) if config.scope.form and config.settings.is_open(clock.now())
    ]
    wanted = [(form.scope, to) for form in forms for to in form.settings.staff]
    found: dict[Address, list[str]] = {}
    for (form, to), entry in zip(wanted, suppressions.get_many(wanted), strict=True):
        if entry and entry.stops(NOTIFICATION.name):
            found.setdefault(to, []).append(form.form)
    return found


def symptoms(actor: Actor, scope: Scope) -> list[tuple[Scope, Symptom]]:
    """The current symptoms within a scope, newest first."""
    scopes.enter(actor, Role.INBOX, scope)
    found = current(symptom_store.within(scope), scope_configs.within(scope), clock.now())
    return sorted(found, key=lambda pair: pair[1].last_at, reverse=True)


def _matters(job: MailJob, listed_as: MailFilter, now: datetime) -> bool:
    """Whether a listed mail needs attention.

    A missed mail to staff needs it until they get the mail, and other missed mail for a week. A failure that its mail
    type keeps quiet needs none, as anyone can mistype their own address.
    """
    if listed_as is MailFilter.PENDING:
        return job.held
    quiet = job.payload.type.quiet_failures
    if listed_as is MailFilter.DEFERRED:
        # A delayed mail counts only for a while, as a later report may never come.
        return not quiet and now < (job.sent_at or now) + _RECENT
    # A bounce is judged like a refusal, as it is one that came late.
    if (FailureReason.REFUSED if job.payload.undelivered else job.reason) in quiet:
        return False
    return job.payload.type.for_staff or now < (job.missed_at or job.sent_at or now) + _RECENT
