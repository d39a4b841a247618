"""Lists, reads and deletes submissions."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from postfach.domain.address import Address
from postfach.domain.errors import NotFound
from postfach.domain.event import Event
from postfach.domain.forms.submission import InboxState, Submission
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.received import ReceivedMail
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.rendering.translations.translator import Translator
from postfach.services import erasure
from postfach.store import addresses, events, retry_on_conflict
from postfach.store.dynamo.listing import Window
from postfach.store.forms import removed_rows
from postfach.store.mail import mails, received
from postfach.store.tenancy import render_contexts
from postfach.transport.bucket import Bucket


class Entry(NamedTuple):
    event: Event
    submission: Submission

    @property
    def moved_at(self) -> datetime:
        """When the enquiry came, or when a received mail last opened it again."""
        return self.submission.reopened_at or self.event.created_at


def newest(
    actor: Actor,
    scope: Scope,
    window: Window,
    email: Address | None = None,
    states: Sequence[InboxState] = tuple(InboxState),
) -> Iterator[Entry]:
    scopes.enter(actor, Role.INBOX, scope)
    found = related(scope, email, window) if email else events.submissions(scope, window, states)
    now = clock.now()
    entries = (Entry(event, event.submission) for event in found if event.submission and event.is_readable(now))
    return (
        entry
        for entry in entries
        if entry.submission.inbox_state in states
        and window.has_day_of(entry.event.created_at, entry.event.timezone)
        and window.ip_hash in (None, entry.submission.ip_hash)
        and (not email or entry.event.is_about(email))
    )


def reopened(actor: Actor, scope: Scope, most: int) -> list[Entry]:
    """The open enquiries that a received mail has opened again."""
    scopes.enter(actor, Role.INBOX, scope)
    found = (event for event in events.reopened(scope, most) if event.is_readable(clock.now()))
    entries = (Entry(event, event.submission) for event in found if event.submission)
    return [entry for entry in entries if entry.submission.inbox_state is InboxState.OPEN]


def count(actor: Actor, scope: Scope, state: InboxState) -> str:
    scopes.enter(actor, Role.INBOX, scope)
    return _shown(events.count(scope, state))


def count_of(entries: Iterable[Entry]) -> str:
    """Counts a filtered list, up to the same limit as `count`."""
    return _shown(sum(1 for _ in islice(entries, events.MAX_COUNTED)))


def _shown(counted: int) -> str:
    """A count as text. One that has reached the limit reads "99+"."""
    return str(counted) if counted < events.MAX_COUNTED else f"{counted - 1}+"


def related(scope: Scope, email: Address, window: Window) -> Iterator[Event]:
    """Every event that is about that person or had a mail sent on to them, newest first, unreadable ones included."""
    low, high = window.bounds
    tenants = addresses.known_to(scopes.tenants(scope), email.hash)
    known = [event for tenant in tenants for event in addresses.event_ids(tenant, email.hash)]
    found = events.get_many(sorted((event for event in known if low <= event < high), reverse=True))
    return (event for event in found if scope.covers(event.scope))


def get(actor: Actor, event_id: str) -> Entry:
    event = readable_event(actor, event_id)
    if not event.submission:
        raise _not_found(event_id)
    return Entry(event, event.submission)


def translator_of(form: Scope, language: str = "") -> Translator:
    """The translator for a form's labels and choices, in `language` or else in that of the form's notifications."""
    context = render_contexts.load(form) or RenderContext(SYSTEM_CONFIG)
    return Translator(context, [language or context.config.settings.notify_locale or context.config.settings.locale])


def mails_of(entry: Entry) -> list[MailJob]:
    order = list(mail_types.BUILT_IN)
    return sorted(
        mails.of_event(entry.event.id),
        key=lambda job: (order.index(job.payload.template), job.payload.data.get("at", "")),
    )


def received_by(entry: Entry) -> list[ReceivedMail]:
    return received.of_event(entry.event)


def download_url(actor: Actor, bucket: Bucket, event_id: str, number: str) -> str:
    event, submission = get(actor, event_id)
    jobs = mails.of_event(event_id) if submission.has_reply_files else []
    others = [*(job.payload.files for job in jobs), *(mail.stored_files for mail in received.of_event(event))]
    file = next((file for file in chain(submission.files, *others) if str(file.number) == number), None)
    if not file:
        raise NotFound("missing.file")
    return bucket.download_url(event_id, file)


def delete(actor: Actor, bucket: Bucket, event_id: str, seen: str | None = None) -> None:
    _mark_deleted(actor, event_id, seen)
    erasure.erase(bucket, event_id)


@retry_on_conflict
def _mark_deleted(actor: Actor, event_id: str, seen: str | None) -> None:
    event, submission = get(actor, event_id)
    submission.require_standing(seen)
    erasure.mark(
        event,
        audit.entry(actor, Action.SUBMISSION_DELETE, event.scope),
        *removed_rows.remembering(event, is_erasure=False),
    )


def log_export(actor: Actor, scope: Scope) -> None:
    scopes.enter(actor, Role.INBOX, scope)
    audit.record(actor, Action.SUBMISSIONS_EXPORT, scope)


def readable_event(actor: Actor, event_id: str) -> Event:
    event = events.get(event_id)
    if not event or not event.is_readable(clock.now()):
        raise _not_found(event_id)
    actor.require(Role.INBOX, event.scope)
    return event


def _not_found(event_id: str) -> NotFound:
    return NotFound("missing.submission", id=event_id[:40])
