"""The mails that a submission deserves, within the limits that keep a flood from using up the sending quota."""

from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from postfach.alerts import form_alerts
from postfach.domain import digests, lifecycle
from postfach.domain.digests import DigestEntry
from postfach.domain.event import Event
from postfach.domain.mail import Mail
from postfach.domain.mail_types import CONFIRMATION, NOTIFICATION, SPAM_DIGEST, SUMMARY, MailType
from postfach.domain.settings import ScopeConfig, Settings
from postfach.domain.statistics import Measure
from postfach.domain.submission import Submission
from postfach.domain.trouble import Trouble
from postfach.store import addresses, counters, events, suppressions
from postfach.store import digests as digest_store
from postfach.store.table import Write


class Plan(NamedTuple):
    submission: Submission
    mails: list[Mail]
    # What is written with them or not at all.
    writes: list[Write]


def plan(event: Event, submission: Submission, config: ScopeConfig, now: datetime) -> Plan:
    settings = config.settings
    if submission.spam_reason:
        spam = replace(submission, counted=Measure.SPAM)
        return _withhold(SPAM_DIGEST, event, spam, config, now) if settings.spam_digest else Plan(spam, [], [])
    counted = replace(submission, counted=Measure.SUBMISSIONS, summarised=False)
    if submission.released or _is_within_hourly_limit(event, settings):
        planned = Plan(counted, _to_staff(event, NOTIFICATION.name, settings, now), [])
    else:
        planned = _withhold(SUMMARY, event, replace(counted, summarised=True), config, now)
    # A summarised submission that is released has had its turn.
    if settings.send_confirmation and not submission.summarised:
        _confirm(planned, event, settings, now)
    return planned


def plan_digest(digest: Event, settings: Settings, now: datetime) -> list[Mail]:
    if not (digest.template and any(digest_store.entries(digest.id))):
        return []
    planned = _to_staff(digest, digest.template, settings, now)
    if digest.template == SUMMARY.name:
        return planned
    # Someone who wants no spam digest should not cost the operator an alert each morning.
    return [mail for mail in planned if not suppressions.stop(mail.scope, mail.to, mail.template)]


def _is_within_hourly_limit(event: Event, settings: Settings) -> bool:
    """A post counts in the hour of its arrival, so that catching up after an outage is no flood."""
    hour = counters.bump(f"notifications#{event.scope}", digests.HOUR, event.created_at)
    return hour <= settings.notifications_per_hour


def _withhold(kind: MailType, event: Event, submission: Submission, config: ScopeConfig, now: datetime) -> Plan:
    digest = digests.open_digest(kind, event, config, now)
    an_hour_earlier = digests.digest_id(SUMMARY, event.scope, digest.created_at - digests.HOUR)
    if events.ensure(digest) and kind is SUMMARY and events.get(an_hour_earlier):
        form_alerts.raise_once_a_day(Trouble.FLOOD, event.scope, now)
    entry = digest_store.put_entry(digest, DigestEntry(event.id, submission.ip_hash))
    return Plan(replace(submission, digest=digest.id), [], [entry])


def _confirm(planned: Plan, event: Event, settings: Settings, now: datetime) -> None:
    if not event.email or not (lately := addresses.confirmations(event.email).one_more(now)):
        return
    day = counters.bump(f"confirmations#{event.scope.site}", timedelta(days=1), now)
    if day <= settings.confirmations_per_day:
        retries, languages = settings.retry_seconds, event.languages
        planned.mails.append(
            lifecycle.request(event, CONFIRMATION.name, event.email, now, retries, languages=languages)
        )
        planned.writes.append(addresses.put_confirmations(event.email, lately))


def _to_staff(event: Event, template: str, settings: Settings, now: datetime) -> list[Mail]:
    languages = (settings.notify_locale or settings.locale,)
    recipients = {to.lower(): to for to in settings.notify}.values()
    return [
        lifecycle.request(event, template, to, now, settings.retry_seconds, languages=languages) for to in recipients
    ]
