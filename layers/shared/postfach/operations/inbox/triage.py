"""Moving a submission between open, done and spam. A step that is repeated changes nothing."""

import contextlib
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from postfach.domain import event_lifecycle
from postfach.domain.errors import Conflict, Invalid
from postfach.domain.event import Event, EventState
from postfach.domain.forms.submission import SpamReason, Submission
from postfach.domain.mail.mail_types import NOTIFICATION, REPLY
from postfach.domain.statistics import Measure
from postfach.domain.tenancy.actor import Actor
from postfach.foundation import clock
from postfach.operations.inbox import spam_memory, submissions
from postfach.operations.inbox.submissions import Entry
from postfach.services import counting
from postfach.store import Write, events, retry_on_conflict
from postfach.store.forms import digests
from postfach.store.mail import mails


def mark_read(entry: Entry) -> None:
    # An unhandled event is not marked, as the write would conflict with the handler's and delay the notification.
    if not entry.submission.read and entry.event.state is not EventState.RECEIVED:
        with contextlib.suppress(Conflict):
            save(entry, replace(entry.submission, read=True))


def set_done(actor: Actor, event_id: str, done: bool, seen: str | None = None) -> bool:
    def change(submission: Submission) -> Submission:
        if submission.spam_reason:
            raise Invalid("submission.in_spam", id=event_id)
        return replace(submission, done=done, read=submission.read or done, is_decided=True)

    return _change(actor, event_id, seen, change)


def mark_spam(actor: Actor, event_id: str, seen: str | None = None) -> bool:
    """Moves a submission to the spam, and remembers it. One that was only suspected is then certain spam."""

    def change(submission: Submission) -> Submission:
        reason = submission.spam_reason if submission.is_certain_spam else SpamReason.MARKED
        return replace(submission, spam_reason=reason, read=True, is_decided=True)

    return _change(actor, event_id, seen, change, partial(spam_memory.remembering, with_message=True))


def is_withheld(event: Event) -> bool:
    submission = event.submission
    return event.state is EventState.FAILED or bool(submission and (submission.spam_reason or submission.summarised))


@retry_on_conflict
def release(actor: Actor, event_id: str, seen: str | None = None) -> bool:
    """Takes a submission out of the spam, and sends its withheld mails. Says whether there were any."""
    event = submissions.readable_event(actor, event_id)
    if not is_withheld(event):
        raise Invalid("submission.not_withheld", id=event_id)
    if event.account_event and event.account_event.secrets:
        raise Invalid("submission.wiped", id=event_id)
    if submission := event.submission:
        submission.require_standing(seen)
        if submission.spam_reason:
            event = replace(event, payload=replace(submission, is_cleared=True, is_decided=False))
    return deliver(event)


def deliver(event: Event) -> bool:
    """Releases an event without a permission check. Returns whether its mails will now be made.

    They are not if the office knows of the enquiry already, or if it was imported.
    """
    submission, writes = event.submission, no_longer_withheld(event)
    if submission and submission.spam_reason:
        writes += spam_memory.forgetting(Entry(event, submission))
    kinds = (job.payload.type for job in mails.of_event(event.id))
    is_told = event.state is not EventState.FAILED and any(kind in (NOTIFICATION, REPLY) for kind in kinds)
    if submission and (is_told or submission.imported):
        save(Entry(event, submission), replace(submission, spam_reason=None), *writes)
        return False
    count(event, events.save(event_lifecycle.release(event, clock.now()), *writes))
    return True


def no_longer_withheld(event: Event) -> list[Write]:
    """The writes that take a submission out of its digest and, if it was spam, show it to API clients that poll."""
    if not (submission := event.submission) or submission.imported:
        return []
    writes = [digests.delete_entry(submission.digest, event.id)] if submission.digest else []
    return [*writes, events.note_release(event, clock.now())] if submission.spam_reason else writes


def save(entry: Entry, changed: Submission, *also: Write) -> None:
    """Saves a changed submission, and corrects the statistics if it moved into or out of the spam."""
    saved = events.save(recounted(entry, changed), *also)
    count(entry.event, saved)


def recounted(entry: Entry, changed: Submission) -> Event:
    counted = changed.counted and (Measure.SPAM if changed.spam_reason else Measure.SUBMISSIONS)
    return replace(entry.event, payload=replace(changed, counted=counted))


def count(before: Event, after: Event) -> None:
    old, new, now = before.submission, after.submission, clock.now()
    if old and new and old.counted is not new.counted:
        counting.count_events([(before, after)])
    if old and new and old.spam_reason is SpamReason.BOT and not (new.spam_reason or new.imported):
        counting.count(after.scope, now, after.timezone, Measure.MISJUDGED, f"{now:%Y-%m-%d}")


@retry_on_conflict
def _change(
    actor: Actor,
    event_id: str,
    seen: str | None,
    change: Callable[[Submission], Submission],
    also: Callable[[Entry], list[Write]] = lambda _: [],
) -> bool:
    """Changes a submission, and says whether that has moved it to another state."""
    entry = submissions.get(actor, event_id)
    changed = change(entry.submission)
    is_moved = (changed.inbox_state, changed.spam_reason) != (
        entry.submission.inbox_state,
        entry.submission.spam_reason,
    )
    if is_moved:
        entry.submission.require_standing(seen)
    if changed != entry.submission:
        save(entry, changed, *also(entry))
    return is_moved
