"""Lists, searches and reads the mails of a scope."""

from collections.abc import Iterator

from msgspec.structs import replace

from postfach import clock
from postfach.domain import ids
from postfach.domain.errors import NotFound
from postfach.domain.event import Event
from postfach.domain.jobs.job import Wipe
from postfach.domain.mail import mail_jobs, recipients
from postfach.domain.mail.mail import MailFilter, MailJob
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.operations import scopes
from postfach.operations.inbox import submissions
from postfach.services import shared_messages
from postfach.store import events
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails, messages
from postfach.store.tenancy import scope_configs
from postfach.transport.bucket import Bucket


def newest(actor: Actor, scope: Scope, window: Window, wanted: MailFilter | None = None) -> Iterator[MailJob]:
    scopes.enter(actor, Role.INBOX, scope)
    now = clock.now()
    return (job for job in mails.newest(scope, window, wanted) if now < job.expires_at)


def get(actor: Actor, mail_id: str) -> MailJob:
    actor.require(Role.INBOX)
    job = mails.get(mail_id)
    if not job or not actor.scope.covers(job.scope) or clock.now() >= job.expires_at:
        hint = " A mail's id is longer, and `mails show` gives it." if ids.EVENT_ID.fullmatch(mail_id) else ""
        raise NotFound(f"There is no mail {mail_id[:60]}.{hint}")
    return _with_present_secrecy(job, events.get(job.event))


def event(actor: Actor, event_id: str) -> Event:
    """The event behind the id that a form or an application was given. If there is none, the error speaks of a mail."""
    try:
        return submissions.readable_event(actor, event_id)
    except NotFound:
        raise NotFound(f"There is no mail {event_id}.") from None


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


def narrowed(window: Window, search: str) -> Window:
    """Narrows the window to one event if the search is its id. Ids sort by time, so no newer mail need be read."""
    if not ids.EVENT_ID.fullmatch(event_id := search.upper()) or event_id > ids.first_at(clock.now()):
        return window
    # A job's id is its event's with a hyphen and more, and so sorts below this.
    return replace(window, since=ids.time_of(event_id), before=f"{event_id}.")


def matches(job: MailJob, search: str) -> bool:
    """Whether the search is part of a recipient's address, a tag, or the id that an application was given."""
    is_recipient = any(search.lower() in to.lower() for to in recipients.everyone(job))
    return is_recipient or has_tag(job, search) or search.upper() == job.event


def has_tag(job: MailJob, wanted: str) -> bool:
    """Whether a composed mail has the tag `wanted`, which is a tag's value or NAME=VALUE."""
    tags = job.payload.data.get("tags", {}) if job.payload.is_composed else {}
    return any(wanted.lower() in (value.lower(), f"{name}={value}".lower()) for name, value in tags.items())


def topics(jobs: list[MailJob]) -> list[str]:
    """What each mail is about, for the log: the enquirer's name, or else the subject, unless that is secret."""
    now, found = clock.now(), []
    for job, (event, subject) in zip(jobs, mails.events_and_subjects(jobs), strict=True):
        if not (event and event.is_readable(now)):
            found.append("")
        elif event.submission:
            found.append(event.submission.name or event.email or event.submission.excerpt)
        else:
            found.append(subject if _with_present_secrecy(job, event).wipe is Wipe.NEVER else "")
    return found


def _with_present_secrecy(job: MailJob, event: Event | None) -> MailJob:
    if not (event and event.is_custom_mail):
        return job
    return mail_jobs.with_present_secrecy(job, event, (scope_configs.get(job.scope) or SYSTEM_CONFIG).settings)
