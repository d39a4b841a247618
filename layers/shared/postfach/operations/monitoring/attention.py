"""Finds what needs a person's attention: mails in trouble, staff who cannot be reached, and symptoms."""

from collections import Counter, defaultdict
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from postfach.domain.address import Address
from postfach.domain.forms.symptoms import Symptom, current
from postfach.domain.jobs.job import FailureReason
from postfach.domain.mail.mail import MailFilter, MailJob
from postfach.domain.mail.mail_types import NOTIFICATION
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.inbox import refused_posts
from postfach.operations.inbox.insight import Week
from postfach.operations.mail import canceling, mail_log, pauses
from postfach.store.dynamo.listing import Window
from postfach.store.forms import symptoms as symptom_store
from postfach.store.mail import suppressions
from postfach.store.tenancy import scope_configs
from postfach.store.webhooks import webhooks

# The most mails that are read for each status. Reading this many takes three round trips.
_MAX_READ = 160
_RECENT, _MONTH = timedelta(days=7), timedelta(days=31)
_MISJUDGED = 3


class Count(NamedTuple):
    troubled: list[MailJob]
    # The mails with that status that were read, whether they need attention or not.
    read: list[MailJob]

    @property
    def may_be_more(self) -> bool:
        return len(self.read) == _MAX_READ


def mails(actor: Actor, scope: Scope) -> dict[MailFilter, Count]:
    found = {}
    for wanted in (MailFilter.FAILED, MailFilter.PENDING, MailFilter.DEFERRED, MailFilter.BOUNCED):
        read = list(islice(mail_log.newest(actor, scope, Window(), wanted), _MAX_READ))
        found[wanted] = Count([job for job in read if matters(job, wanted)], read)
    return found


def tenants(actor: Actor) -> dict[Scope, Counter[str]]:
    """For each tenant with problems, their number by kind. Unreachable staff addresses are not counted."""
    found = [(job.scope, str(wanted)) for wanted, count in mails(actor, SYSTEM).items() for job in count.troubled]
    found += [(scope, "symptom") for scope, _ in symptoms(actor, SYSTEM)]
    found += [(one.scope, "webhook") for one in webhooks.within(SYSTEM) if one.failing_since]
    found += [(pause.site, "paused") for pause in pauses.paused(actor, SYSTEM)]
    found += [(event.scope, "deliverable") for event, _ in refused_posts.now_allowed(actor, SYSTEM)]
    if actor.is_system_admin:
        found += [(key.site, "unsent") for key, _ in canceling.unsent_of_revoked_keys(actor, SYSTEM)]
    by_tenant = defaultdict[Scope, Counter[str]](Counter)
    for scope, kind in found:
        by_tenant[scope.tenant][kind] += 1
    return dict(by_tenant)


def unreachable_staff(actor: Actor, *within: Scope) -> dict[Address, list[Scope]]:
    """The suppressed addresses that the forms of these scopes notify, each with those forms."""
    for scope in within:
        scopes.enter(actor, Role.INBOX, scope)
    configs = (config for scope in within for config in scope_configs.within(scope))
    forms = [config for config in configs if config.scope.form and config.settings.is_open(clock.now())]
    wanted = [(form.scope, to) for form in forms for to in form.settings.staff]
    found: dict[Address, list[Scope]] = {}
    for (form, to), entry in zip(wanted, suppressions.get_many(wanted), strict=True):
        if entry and entry.is_shown_to(actor) and entry.stops(NOTIFICATION.name):
            found.setdefault(to, []).append(form)
    return found


def symptoms(actor: Actor, scope: Scope) -> list[tuple[Scope, Symptom]]:
    """The current symptoms within a scope, newest first."""
    scopes.enter(actor, Role.INBOX, scope)
    found = current(symptom_store.within(scope), scope_configs.within(scope), clock.now())
    return sorted(found, key=lambda pair: pair[1].last_at, reverse=True)


def doubtful_filters(weeks: list[Week]) -> dict[Scope, int]:
    """The scopes whose `spam_filter` has held back several real posts within a month, each with their number."""
    since, found = f"{clock.now() - _MONTH:%Y-%m-%d}", Counter[Scope]()
    for week in weeks:
        if week.misjudged and scope_configs.settings(week.scope).spam_filter:
            source = next(level.scope for level in scopes.declarations(week.scope) if "spam_filter" in level.own)
            found[source] += sum(count for day, count in week.misjudged.items() if day >= since)
    return {scope: count for scope, count in found.items() if count >= _MISJUDGED}


def matters(job: MailJob, listed_as: MailFilter) -> bool:
    """Whether a listed mail needs attention.

    A missed mail to staff needs it until they get it or leave, and other missed mail for a week. A failure that its
    mail type keeps quiet needs none, as anyone can mistype their own address.
    """
    if listed_as is MailFilter.PENDING:
        return job.held
    quiet, now = job.payload.type.quiet_failures, clock.now()
    if listed_as is MailFilter.DEFERRED:
        # A delayed mail counts only for a while, as a later report may never come.
        return not quiet and now < (job.sent_at or now) + _RECENT
    # A bounce is judged like a refusal, as it is one that came late.
    if (FailureReason.REFUSED if job.payload.undelivered else job.reason) in quiet:
        return False
    staff = scope_configs.settings(job.scope).staff if job.payload.type.for_staff else []
    return job.payload.to.hash in {to.hash for to in staff} or now < (job.missed_at or job.sent_at or now) + _RECENT
