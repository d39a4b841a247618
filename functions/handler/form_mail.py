"""Plans a submission's mails, within the limits that keep a flood from using up the sending quota."""

from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from functions.handler.plan import Plan
from postfach.domain.address import Address
from postfach.domain.alerts import AlertKind
from postfach.domain.event import Digest, Event
from postfach.domain.forms import digests
from postfach.domain.forms.digests import DigestEntry
from postfach.domain.forms.submission import Submission
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.mail_types import CONFIRMATION, NOTIFICATION, SPAM_DIGEST, SUMMARY, MailType
from postfach.domain.people import Confirmations
from postfach.domain.statistics import Measure
from postfach.domain.tenancy.settings import ScopeConfig, Settings
from postfach.services.alerts import form_alerts
from postfach.store import addresses, events
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted
from postfach.store.forms import digests as digest_store
from postfach.store.mail import suppressions


def plan(
    event: Event, submission: Submission, config: ScopeConfig, confirmations: Confirmations, now: datetime
) -> Plan:
    settings = config.settings
    if submission.spam_reason:
        spam = replace(submission, counted=Measure.SPAM)
        return _withhold(SPAM_DIGEST, event, spam, config, now) if settings.spam_digest else Plan(spam, [], [])
    counted = replace(submission, counted=Measure.SUBMISSIONS, summarised=False)
    if submission.released or _is_within_hourly_limit(event, settings):
        notified = settings.recipients(submission.fields)
        planned = Plan(counted, [_to_staff(to, event, NOTIFICATION.name, settings, now) for to in notified], [])
    else:
        planned = _withhold(SUMMARY, event, replace(counted, summarised=True), config, now)
    # A submission that is released from a digest has had its confirmation already, and one that is released after a
    # reply needs none.
    is_told = submission.summarised or (submission.released and submission.answered_by)
    if settings.send_confirmation and not is_told:
        _confirm(planned, event, submission, confirmations.one_more(now), settings, now)
    return planned


def plan_digest(event: Event, digest: Digest, settings: Settings, now: datetime) -> Plan:
    general = {to.hash for to in settings.notify}
    readers = set[str]().union(*(routed or general for _, routed in digest_store.entries(event.id, settings)))
    staff = [to for to in settings.staff if to.hash in readers]
    period = {"since": digest.since.isoformat(), "until": digest.until.isoformat()}
    data = period | {"limit": settings.notifications_per_hour}
    jobs = [
        _to_staff(to, event, digest.template, settings, now, **data, only_routed=to.hash not in general) for to in staff
    ]
    if digest.template == SPAM_DIGEST.name:
        # Suppressed readers get no job, or someone who wants no spam digest would cause an alert each morning.
        jobs = [job for job in jobs if not suppressions.stop(job.scope, job.payload.to, digest.template)]
    return Plan(digest, jobs, [])


def _is_within_hourly_limit(event: Event, settings: Settings) -> bool:
    """Counts the post, and says whether it is within `notifications_per_hour`.

    A post counts in the hour of its arrival, so that catching up after an outage is not taken for a flood.
    """
    hour = counters.bump((Counted.NOTIFICATIONS, event.scope), digests.HOUR, event.created_at)
    return hour <= settings.notifications_per_hour


def _withhold(kind: MailType, event: Event, submission: Submission, config: ScopeConfig, now: datetime) -> Plan:
    digest = digests.open_digest(kind, event, config, now)
    an_hour_earlier = digests.digest_id(SUMMARY, event.scope, digest.created_at - digests.HOUR)
    if events.ensure(digest) and kind is SUMMARY and events.get(an_hour_earlier):
        form_alerts.raise_once_a_day(AlertKind.FLOOD, event.scope, now)
    routed_to = tuple(to.hash for to in config.settings.routed(submission.fields))
    # Certain spam is counted but not listed. It ranks as one network, so that it crowds no other post off the list.
    network = "" if submission.is_certain_spam else submission.ip_hash or event.id
    entry = digest_store.put_entry(digest, DigestEntry(event.id, network, routed_to))
    return Plan(replace(submission, digest=digest.id), [], [entry])


def _confirm(
    planned: Plan, event: Event, submission: Submission, lately: Confirmations | None, settings: Settings, now: datetime
) -> None:
    if not (submission.email and lately):
        return
    if (
        counters.bump((Counted.CONFIRMATIONS, event.scope.site), timedelta(days=1), now)
        <= settings.confirmations_per_day
    ):
        mail = Mail(CONFIRMATION.name, submission.email, submission.languages)
        planned.jobs.append(mail_jobs.request(event, mail, settings, now))
        planned.writes.append(addresses.put_confirmations(submission.email, lately))


def _to_staff(to: Address, event: Event, template: str, settings: Settings, now: datetime, **data: Any) -> MailJob:
    languages = (settings.notify_locale or settings.locale,)
    return mail_jobs.request(event, Mail(template, to, languages, data), settings, now)
