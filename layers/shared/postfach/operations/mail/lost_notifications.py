"""Notifies a form's present recipients of the enquiries whose notification has failed or bounced."""

from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.forms.submission import InboxState, Submission
from postfach.domain.jobs.job import Priority
from postfach.domain.mail import conversation, mail_jobs
from postfach.domain.mail.mail import Mail, MailFilter, MailJob
from postfach.domain.mail.mail_types import NOTIFICATION
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.mail import mail_log
from postfach.services import counting
from postfach.store import events
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails, suppressions
from postfach.store.tenancy import scope_configs

# The most failed mails, and the most bounced ones, that are looked through.
_MAX_READ = 500


class Missed(NamedTuple):
    event: Event
    submission: Submission
    notifications: list[MailJob]
    # The recipients who can be reached, and have not been told of it.
    untold: list[Address]


def within(actor: Actor, scope: Scope) -> list[Missed]:
    """The open enquiries whose notification was lost and can now be sent to a reachable recipient, newest first."""
    scopes.enter(actor, Role.INBOX, scope)
    listed = (mail_log.newest(actor, scope, Window(), wanted) for wanted in (MailFilter.FAILED, MailFilter.BOUNCED))
    lost = [job for jobs in listed for job in conversation.notifications(islice(jobs, _MAX_READ))]
    forms = {job.scope for job in lost}
    reachable = _reachable([(form, to) for form in forms for to in scope_configs.settings(form).staff])
    event_ids = sorted({job.event for job in lost if any(form == job.scope for form, _ in reachable)}, reverse=True)
    jobs = mails.by_event(event_ids)
    found = (_missed(one, conversation.notifications(jobs[one.id]), reachable) for one in events.get_many(event_ids))
    return [missed for missed in found if missed]


def send(actor: Actor, missed: Missed) -> None:
    """Notifies the recipients who missed an enquiry. Raises `Conflict` if it has changed since it was found."""
    event, submission, notifications, untold = missed
    actor.require(Role.INBOX, event.scope)
    settings, now = scope_configs.settings(event.scope), clock.now()
    lost = {job.payload.to.hash: job for job in notifications if conversation.is_lost(job)}
    own = {to: lost.pop(to.hash) for to in untold if to.hash in lost}
    # The mail to a former recipient goes on to a new one, so that it no longer stands in the log as lost.
    staff = {to.hash for to in settings.staff}
    former = [job for address_hash, job in lost.items() if address_hash not in staff]
    reused = own | dict(zip((to for to in untold if to not in own), former, strict=False))
    revived = {to: mail_jobs.send_again(replace(job, priority=Priority.BULK), to, now) for to, job in reused.items()}
    languages = (settings.notify_locale or settings.locale,)
    new = [
        mail_jobs.request(
            replace(event, bulk=True), Mail(NOTIFICATION.name, to, languages), settings, now, event.revision
        )
        for to in untold
        if to not in reused
    ]
    announced = replace(event, payload=replace(submission, is_notification_lost=False))
    events.save(announced, *map(mails.put, [*revived.values(), *new]))
    for to, job in reused.items():
        counting.count_mail(job, revived[to])


def _reachable(staff: list[tuple[Scope, Address]]) -> set[tuple[Scope, Address]]:
    entries = zip(staff, suppressions.get_many(staff), strict=True)
    return {pair for pair, entry in entries if not (entry and entry.stops(NOTIFICATION.name))}


def _missed(event: Event, notifications: list[MailJob], reachable: set[tuple[Scope, Address]]) -> Missed | None:
    submission = event.submission
    if not submission or submission.inbox_state is not InboxState.OPEN or not event.is_readable(clock.now()):
        return None
    told = {job.payload.to.hash for job in notifications if not conversation.is_lost(job)}
    wanted = scope_configs.settings(event.scope).recipients(submission.fields)
    untold = [to for to in wanted if to.hash not in told and (event.scope, to) in reachable]
    is_lost = any(map(conversation.is_lost, notifications))
    return Missed(event, submission, notifications, untold) if untold and is_lost else None
