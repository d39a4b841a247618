"""The mail that an application's event deserves."""

from datetime import datetime

from msgspec.structs import replace

from functions.handler.plan import Plan
from postfach.domain import mail_jobs
from postfach.domain.composition import Composition
from postfach.domain.event import AccountEvent, Event
from postfach.domain.job import Wipe
from postfach.domain.mail import Mail
from postfach.domain.mail_types import COMPOSED
from postfach.domain.settings import Settings


def plan_composed(event: Event, composed: Composition, settings: Settings, now: datetime) -> Plan:
    wipe = _wipe(composed.holds_secret, event.is_confidential(settings), COMPOSED.wipe)
    mails = (Mail(COMPOSED.name, to, data={"tags": composed.tags}) for to in composed.recipients)
    return Plan(composed, [replace(mail_jobs.request(event, mail, settings, now), wipe=wipe) for mail in mails], [])


def plan(event: Event, sent: AccountEvent, settings: Settings, now: datetime) -> Plan:
    """What is secret moves from the event to its mail, which is wiped."""
    if not (sent.template and sent.email):
        return Plan(sent, [], [])
    confidential = event.is_confidential(settings)
    secrets, kept = (sent.data | sent.secrets, {}) if confidential else (sent.secrets, sent.data)
    job = mail_jobs.request(event, Mail(sent.template, sent.email, sent.languages, secrets=secrets), settings, now)
    wipe = _wipe(bool(sent.secrets), confidential, job.wipe)
    return Plan(replace(sent, data=kept, secrets={}), [replace(job, wipe=wipe)], [])


def _wipe(holds_secret: bool, is_confidential: bool, otherwise: Wipe) -> Wipe:
    if holds_secret:
        return Wipe.WHEN_FINISHED
    return Wipe.WHEN_SENT if is_confidential else otherwise
