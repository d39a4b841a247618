"""Reschedules or cancels a scheduled mail, and moves or refunds its charge on the site's allowance."""

import contextlib
from datetime import datetime

from msgspec.structs import replace

from functions.events_api.allowance import Allowance
from functions.events_api.composed.errors import invalid
from functions.events_api.resend import stored
from postfach import store
from postfach.domain import event_lifecycle
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason
from postfach.domain.mail import application_mail
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.services.jobs import application_jobs
from postfach.store import addresses, events
from postfach.store.mail import messages
from postfach.store.mail.allowances import Kind, end_of_day


@store.retry_on_conflict
def move(config: ScopeConfig, mail_id: str, at: datetime, allowance: Allowance) -> None:
    (event, composed), now = stored.find(config.scope, mail_id), clock.now()
    (handled, jobs), content = application_jobs.load(event), messages.get_shared(mail_id)
    waiting = sum(job.is_scheduled for job in jobs)
    if not (content and waiting and now < event.starts_at and not event.is_stopped):
        raise invalid("Only a mail that is still scheduled can be given another time.")
    moved = event_lifecycle.schedule(handled, composed, at)
    jobs = [replace(job, expires_at=moved.expires_at) for job in jobs]
    jobs = [lifecycle.schedule(job, at, now) if job.is_scheduled else job for job in jobs]
    is_same_day = end_of_day(at) == end_of_day(event.starts_at)
    with contextlib.nullcontext() if is_same_day else allowance.spending(config, Kind.MAILS, waiting, at):
        # The address relations need the new expiry too. They do not fit into the jobs' transaction, so they go first.
        related = events.save(
            event, *(addresses.relate_event(moved, address_hash) for address_hash in moved.address_hashes)
        )
        application_jobs.save(event, moved.replacing(related), jobs, messages.put_shared(moved, content))
    if not is_same_day:
        allowance.give_back(config, waiting, event.starts_at)


@store.retry_on_conflict
def cancel(config: ScopeConfig, mail_id: str, allowance: Allowance) -> None:
    (event, _), now = stored.find(config.scope, mail_id), clock.now()
    handled, jobs = application_jobs.load(event)
    if application_mail.is_canceled(event, jobs):
        return
    waiting = [job for job in jobs if lifecycle.can_cancel(job)]
    if not (waiting and event.scheduled_at and now < event.scheduled_at):
        raise invalid("Only a mail that is still scheduled can be canceled.")
    canceled = [lifecycle.cancel(job, FailureReason.CANCELED_BY_APPLICATION, now) for job in waiting]
    application_jobs.save(event, handled, canceled)
    allowance.refund_canceled(config, len(canceled), event.scheduled_at)
