"""Lists, searches and reads the mails of a scope."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from postfach.domain import ids
from postfach.domain.address import readable
from postfach.domain.errors import NotFound
from postfach.domain.event import Event
from postfach.domain.jobs.job import Wipe
from postfach.domain.mail import mail_jobs, recipients, secrecy
from postfach.domain.mail.composition import Mailbox
from postfach.domain.mail.mail import MailFilter, MailJob, position
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.inbox import submissions
from postfach.services import shared_messages
from postfach.store import events
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails, messages
from postfach.store.tenancy import scope_configs
from postfach.transport.bucket import Bucket


class Entry(NamedTuple):
    """A row of the mail log: a job, with some details of its event."""

    job: MailJob
    # The subject, unless that is secret or a form has caused the mail.
    subject: str = ""
    # Who sent the enquiry that the mail is about.
    enquirer: str = ""
    # The sender that an application chose. Without one, the mail comes from the site's.
    sender: Mailbox | None = None
    file_count: int | None = None


def newest(
    actor: Actor, scope: Scope, window: Window, wanted: MailFilter | None = None, search: str = ""
) -> Iterator[MailJob]:
    """The mail log's jobs, newest first. `search` narrows them only if it is an event's id; `matches` does the rest."""
    scopes.enter(actor, Role.INBOX, scope)
    if ids.EVENT_ID.fullmatch(search.upper()) and (own := mails.of_event(search.upper())):
        low, high = window.bounds
        listed = (job for job in own if scope.covers(job.scope) and (not wanted or wanted.matches(job)))
        found = iter(sorted((job for job in listed if low <= position(job) < high), key=position, reverse=True))
    else:
        found = mails.newest(scope, window, wanted)
    # The events are not read, so a search finds only the subjects that the site still keeps.
    now, secrecy_in = clock.now(), cache(lambda site: secrecy.of(None, scope_configs.settings(site)))
    readable = (job for job in found if now < job.expires_at)
    return (mail_jobs.with_secrecy(job, secrecy_in(job.scope)) if job.payload.subject else job for job in readable)


def get(actor: Actor, mail_id: str) -> MailJob:
    job = mails.get(mail_id)
    if not job or clock.now() >= job.expires_at:
        raise NotFound("missing.mail_of_event" if ids.EVENT_ID.fullmatch(mail_id) else "missing.mail", id=mail_id[:60])
    actor.require(Role.INBOX, job.scope)
    return _with_present_secrecy(job, events.get(job.event))


def event(actor: Actor, event_id: str) -> Event:
    """The event behind the id that a form or an application was given. If there is none, the error speaks of a mail."""
    try:
        return submissions.readable_event(actor, event_id)
    except NotFound:
        raise NotFound("missing.mail", id=event_id) from None


def of_event(actor: Actor, event_id: str) -> list[MailJob]:
    found = event(actor, event_id)
    return [_with_present_secrecy(job, found) for job in mails.of_event(event_id)]


def content(actor: Actor, bucket: Bucket, mail_id: str) -> Message | None:
    """A mail's message as it was sent, or `None` if that is secret or gone."""
    job = get(actor, mail_id)
    submissions.readable_event(actor, job.event)
    return kept_message(job, bucket)


def kept_message(job: MailJob, bucket: Bucket) -> Message | None:
    return shared_messages.with_texts(job.event, messages.get(job), bucket) if job.wipe is Wipe.NEVER else None


def matches(job: MailJob, search: str) -> bool:
    """Whether the search text is part of a recipient's address or the subject, or equals a tag or the event's id."""
    addresses = recipients.everyone(job)
    texts = [*addresses, *map(readable, addresses), job.payload.subject or ""]
    is_part = any(search.casefold() in text.casefold() for text in texts)
    return is_part or has_tag(job, search) or search.upper() == job.event


def has_tag(job: MailJob, wanted: str) -> bool:
    """Whether a composed mail has the tag `wanted`, which is a tag's value or NAME=VALUE."""
    tags = job.payload.tags.items()
    return any(wanted.lower() in (value.lower(), f"{name}={value}".lower()) for name, value in tags)


def entries(jobs: Iterable[MailJob]) -> Iterator[Entry]:
    """Adds to each job what the log shows of its event, with one round trip for fifty."""
    remaining, settings_of = iter(jobs), cache(scope_configs.settings)
    while batch := list(islice(remaining, 50)):
        for job, (event, subject) in zip(batch, mails.events_and_subjects(batch), strict=True):
            if not (event and event.is_readable(clock.now())):
                yield Entry(job)
            elif event.submission:
                yield Entry(job, enquirer=event.submission.name or event.email or event.submission.excerpt)
            else:
                yield _of_application(job, event, subject, settings_of(job.scope))


def _of_application(job: MailJob, event: Event, subject: str, settings: Settings) -> Entry:
    shown, composed = mail_jobs.with_secrecy(job, secrecy.of(event, settings)), event.composition
    subject = shown.payload.subject or (subject if shown.wipe is Wipe.NEVER else "")
    return Entry(job, subject, "", composed.sender, composed.file_count) if composed else Entry(job, subject)


def _with_present_secrecy(job: MailJob, event: Event | None) -> MailJob:
    return mail_jobs.with_secrecy(job, scopes.secrecy_of(event)) if event and event.is_application_mail else job
