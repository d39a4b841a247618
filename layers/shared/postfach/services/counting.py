"""Keeps the statistics. A count follows the write that it counts, and its failure stops nothing."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from postfach.domain import statistics
from postfach.domain.event import Event, EventState
from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import FailureReason, Status
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.domain.statistics import Measure, Tally
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock, telemetry
from postfach.store import events, tallies
from postfach.store.tenancy import scope_configs

_MEASURES = {Status.SENT: Measure.SENT, Status.FAILED: Measure.FAILED}


_batch: ContextVar[dict[Tally, Tally] | None] = ContextVar("batch", default=None)


@contextlib.contextmanager
def together() -> Iterator[None]:
    """Adds up the counts that are made within the block, and writes each counter once at its end."""
    sums: dict[Tally, Tally] = {}
    outer = _batch.set(sums)
    try:
        yield
    finally:
        _batch.reset(outer)
    for tally in sums.values():
        _add_or_report(tally)


def count_events(changes: Sequence[tuple[Event, Event]]) -> None:
    """Updates the statistics after events have changed, given each one before and after.

    A submission may move between the measures. A composed mail is counted once, when it is handled.
    """
    with together():
        for before, after in changes:
            is_new = not (before.submission and before.submission.counted)
            for event, amount in ((before, -1), (after, 1)):
                if event.submission and event.submission.counted:
                    _count(_of_post(event, event.submission, event.submission.counted, amount, is_new))
            if after.composition and before.state is not EventState.HANDLED and (tagged := _labelled(after)):
                _count(tagged)
    # The events are read again, as an erasure in the meantime may have looked for a label before it was counted.
    labelled = [after for _, after in changes if _labelled(after)]
    found = events.get_together(event.id for event in labelled)
    for event in labelled:
        if not (latest := found(event.id)) or latest.state is EventState.ERASING or not _labelled(latest):
            forget_rare_label(event)


def _of_post(event: Event, submission: Submission, measure: Measure, amount: int, is_new: bool) -> Tally:
    tally = Tally(statistics.week_of(event.created_at, event.timezone), event.scope, measure, amount=amount)
    if measure is not Measure.SUBMISSIONS:
        return tally
    day, now = event.created_at.astimezone(ZoneInfo(event.timezone)).date(), clock.now()
    tally = replace(tally, label=submission.category, last_day=day if is_new else None)
    # A past month may be invoiced already. So a post adds to the usage when first counted, and a later month's mark or
    # release changes only the statistics.
    return tally.used_at(now) if is_new or statistics.month_of(now) == statistics.month_of(event.created_at) else tally


def _labelled(event: Event) -> Tally | None:
    """The statistics counter for the event's category, or None if the event has no category."""
    if event.composition:
        measure, label = Measure.TAGGED, statistics.tag_label(event.composition.tags)
    else:
        measure, label = Measure.SUBMISSIONS, event.submission.category if event.submission else ""
    return Tally(statistics.week_of(event.created_at, event.timezone), event.scope, measure, label) if label else None


def count_mail(before: MailJob, after: MailJob) -> None:
    if after.reason is FailureReason.CANCELED_BY_PAUSE and before.status is not after.status:
        count(after.scope, after.created_at, after.timezone, Measure.LEFT_OUT)
    old, new = _of_mail(before), _of_mail(after)
    if old == new:
        return
    if old:
        _count(replace(old, amount=-1))
    if new:
        # Usage is what the provider accepted, so neither a bounce nor sending a mail again takes any back.
        is_accepted = after.status is Status.SENT and before.status is not Status.SENT
        _count(new.used_at(after.sent_at or after.created_at) if is_accepted else new)


def _of_mail(job: MailJob) -> Tally | None:
    # A backup stops a job without counting it.
    if job.status not in _MEASURES or job.reason is FailureReason.RESTORED:
        return None
    at = (job.sent_at if job.status is Status.SENT else None) or job.created_at
    label = statistics.BOUNCED if job.payload.delivery is Delivery.BOUNCED else ""
    return Tally(statistics.week_of(at, job.timezone), job.scope, _MEASURES[job.status], label)


def count(scope: Scope, at: datetime, timezone: str, measure: Measure, label: str = "", amount: int = 1) -> None:
    _count(Tally(statistics.week_of(at, timezone), scope, measure, label, amount))


def _count(tally: Tally) -> None:
    if (sums := _batch.get()) is None:
        _add_or_report(tally)
    else:
        nothing = Tally(tally.week, tally.scope, tally.measure, tally.label, amount=0)
        sums[nothing] = sums.get(nothing, nothing).plus(tally)


def _add_or_report(tally: Tally) -> None:
    try:
        _add(tally)
    except Exception as error:
        telemetry.report(error)


def forget_rare_labels(erased: Iterable[Event]) -> None:
    for event in {_labelled(event): event for event in erased}.values():
        forget_rare_label(event)


def forget_rare_label(event: Event) -> None:
    """Removes an event's category from the statistics if it is rare, as it may then be one person's words.

    Only the counters with that label are read, and mostly only that of the event's own week.
    """
    if not (own := _labelled(event)):
        return
    for reach in (0, statistics.NEAR_WEEKS):
        found = tallies.get_many(replace(own, week=own.week + timedelta(weeks=n)) for n in range(-reach, reach + 1))
        if sum(tally.amount for tally in found) >= statistics.COMMON_CATEGORY:
            return
    remove_label(found)


def remove_label(labelled: list[Tally]) -> None:
    """Moves these counts to the counters without a label."""
    for tally in filter(tallies.take, labelled):
        _add(replace(tally, label="", last_day=None))


def _add(tally: Tally) -> None:
    """Adds to a counter. If that creates a counter for a deleted scope, removes it again, as the deletion missed it."""
    if tallies.add(tally) == tally.amount and not scope_configs.get(tally.scope):
        tallies.take(tally)
