"""The jobs that an application's event or composed mail deserves."""

from datetime import datetime

from msgspec.structs import replace

from postfach.domain.event import AccountEvent, Event, EventState, Payload
from postfach.domain.jobs.job import Status
from postfach.domain.mail import mail_jobs, secrecy
from postfach.domain.mail.composition import Composition
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.mail_types import COMPOSED
from postfach.domain.tenancy.settings import Settings


def plan(event: Event, settings: Settings, now: datetime) -> tuple[Payload, list[MailJob]]:
    """Returns an event's new payload and the jobs to create. The secrets and the subject move into the jobs."""
    rule = secrecy.of(event, settings)
    match payload := event.payload:
        case Composition():
            mails = [
                Mail(COMPOSED.name, to, data={"tags": payload.tags}, subject=payload.subject, left_out=payload.left_out)
                for to in payload.recipients
            ]
            payload = replace(payload, subject=None)
        case AccountEvent(template=str() as template, email=to) if to:
            secrets, kept = (payload.secrets, payload.data) if rule.keeps_data else (payload.data | payload.secrets, {})
            mails = [Mail(template, to, payload.languages, secrets=secrets)]
            payload = replace(payload, data=kept, secrets={})
        case _:
            return payload, []
    requested = (mail_jobs.request(event, replace(mail, key=event.key), settings, now) for mail in mails)
    return payload, [replace(job, wipe=rule.wipe) for job in requested]


def is_canceled(event: Event, jobs: list[MailJob]) -> bool:
    """Whether a composed mail is canceled, given all its jobs. A mail that 0.2.0 canceled has no jobs."""
    return event.state is EventState.HANDLED and all(job.status is Status.CANCELED for job in jobs)
