"""What is particular to a job that carries a mail, as pure functions on top of `lifecycle`."""

import hashlib
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.alerts import AlertKind
from postfach.domain.event import Event
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason, Job, Wipe
from postfach.domain.jobs.outcome import Outcome
from postfach.domain.mail.composition import Composition
from postfach.domain.mail.delivery_report import DeliveryReport
from postfach.domain.mail.mail import Delivery, Mail, MailJob
from postfach.domain.mail.secrecy import Secrecy
from postfach.domain.tenancy.settings import Settings


def request(event: Event, mail: Mail, settings: Settings, now: datetime, nonce: str = "") -> MailJob:
    """Makes the job for a mail. The same request gives the same id, so that making it twice cannot send twice."""
    name = hashlib.sha256(f"{mail.template} {mail.to.lower()} {nonce}".encode()).hexdigest()[:12]
    deadline = min(event.deadline or now + lifecycle.DEADLINE, event.expires_at)
    retries = mail.type.retry_seconds or settings.retry_seconds
    job = Job(f"{event.id}-{name}", event.scope, mail, deadline, event.expires_at, retries, event.timezone)
    requested = lifecycle.request(replace(job, priority=event.priority, wipe=mail.type.wipe), now)
    return lifecycle.schedule(requested, event.scheduled_at, now) if event.scheduled_at else requested


def render(
    job: MailJob, versions: dict[str, str], fallbacks: tuple[str, ...], has_files: bool, now: datetime
) -> MailJob:
    rendered = with_mail(job, versions=versions, fallbacks=fallbacks, has_files=has_files, secrets={})
    return lifecycle.prepare(replace(rendered, alerts={AlertKind.FELL_BACK: now} if fallbacks else {}), now)


def adopt_message(job: MailJob, composed: Composition, now: datetime) -> MailJob:
    """Marks a composed mail's job as rendered, since its message is stored already."""
    versions = composed.versions or {job.payload.template: "application"}
    return render(job, versions, composed.fallbacks, composed.has_files, now)


def render_again(job: MailJob, now: datetime, **changes: Any) -> MailJob:
    """Sends a job back to the preparer, or fails it if its message cannot be made again.

    This is needed when the message is gone, says too much, or names a file as attached that will not be.
    """
    if job.payload.versions and _has_only_its_message(job):
        return fail(job, FailureReason.UNRENDERABLE, now, "Its content or a file is gone, and cannot be made again.")
    return lifecycle.prepare_again(with_mail(job, versions={}, **changes), now)


def record(job: MailJob, claimed: MailJob, outcome: Outcome, hold: str | None, now: datetime) -> MailJob:
    def on_refusal(refused: MailJob) -> MailJob:
        if hold:
            return lifecycle.hold(refused, hold, now + lifecycle.PROBE)
        # The files may be what was refused. They stay in the admin, and the message goes without them.
        if _sends_files(refused):
            return render_again(refused, now, files_refused=True)
        return fail(refused, FailureReason.REFUSED, now, outcome.answer[:500])

    return lifecycle.record(job, claimed, outcome, now, on_refusal)


def fail(job: MailJob, reason: FailureReason, now: datetime, detail: str = "") -> MailJob:
    return lifecycle.fail(job, reason, now, detail, quietly=reason in job.payload.type.quiet_failures)


def apply_report(job: MailJob, report: DeliveryReport, now: datetime) -> MailJob:
    if job.round != report.round:
        return job
    job = lifecycle.accept(job, report.provider_id, now)
    ranks = [None, *Delivery]
    if ranks.index(report.delivery) <= ranks.index(job.payload.delivery):
        return job
    job = replace(with_mail(job, delivery=report.delivery), detail=report.detail[:500])
    if report.may_blame_files and _sends_files(job):
        return render_again(next_round(job, job.payload.to, now), now, files_refused=True)
    # Only mail to staff alerts: a visitor's mistyped address is no emergency, but an owner who hears nothing is.
    if job.payload.undelivered and job.payload.type.for_staff:
        return lifecycle.finalize(replace(job, alerts={**job.alerts, AlertKind.BOUNCED: now}), now)
    return job


def send_again(job: MailJob, to: Address, now: datetime) -> MailJob:
    """Starts a job's new round when a user retries it.

    The message is used again, unless it is wiped, lacks some files, or must join its recipient's present thread.
    """
    mail, fresh = job.payload, replace(next_round(job, to, now), wiped=False)
    is_stale = job.wiped or mail.files_refused or mail.missing_files or mail.type.continues_thread
    if fresh.is_scheduled or (mail.versions and not is_stale):
        return fresh
    return render_again(fresh, now, files_refused=False, missing_files=())


def next_round(job: MailJob, to: Address, now: datetime) -> MailJob:
    mail, attempts = job.payload, job.attempts
    if to != mail.to:
        attempts = tuple(replace(old, destination=old.destination or mail.to) for old in attempts)
    if mail.delivery and attempts:
        attempts = (*attempts[:-1], replace(attempts[-1], delivery=mail.delivery, detail=job.detail))
    return lifecycle.start_anew(replace(with_mail(job, to=to, delivery=None), attempts=attempts), now)


def stop_copy(job: MailJob, now: datetime) -> MailJob:
    """Cancels a Cc or Bcc of a mail whose addressees are all erased.

    Its message is wiped, whatever the site's setting.
    """
    secret = replace(job, wipe=Wipe.WHEN_FINISHED)
    return lifecycle.cancel(secret, FailureReason.ADDRESSEE_ERASED, now) if lifecycle.can_cancel(job) else secret


def wipe(job: MailJob) -> MailJob:
    """Marks a job as wiped. The caller deletes its message in the same write."""
    return replace(with_mail(job, secrets={}), wiped=True, due_at=job.due_at if job.alerts else None)


def with_secrecy(job: MailJob, secrecy: Secrecy) -> MailJob:
    """Marks a job for wiping, and drops its subject, if its site has lowered `keep_content` since the job was made."""
    job = job if secrecy.keeps_subject else with_mail(job, subject=None)
    return replace(job, wipe=secrecy.wipe) if job.wipe is Wipe.NEVER else job


def is_content_gone(job: MailJob, now: datetime) -> bool:
    return _has_only_its_message(job) and (job.wiped or lifecycle.is_wipe_due(job, now))


def with_mail(job: MailJob, **changes: Any) -> MailJob:
    return replace(job, payload=replace(job.payload, **changes))


def _has_only_its_message(job: MailJob) -> bool:
    """Whether the stored message is the only copy, and cannot be rendered again. A digest can, from its submissions."""
    return job.payload.is_composed or (job.wipe is not Wipe.NEVER and not job.payload.type.is_digest)


def _sends_files(job: MailJob) -> bool:
    return job.payload.may_go_without_files and not job.payload.files_refused
