"""Keeps the statistics. A count follows the write that it counts, and its failure stops nothing."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import datetime

from msgspec.structs import replace

from postfach import telemetry
from postfach.domain import statistics
from postfach.domain.event import Event, EventState
from postfach.domain.job import FailureReason, Status
from postfach.domain.mail import MailJob
from postfach.domain.scope import Scope
from postfach.domain.statistics import Measure, Tally
from postfach.store import events, scope_configs, tallies

_MEASURES = {Status.SENT: Measure.SENT, Status.FAILED: Measure.FAILED}


_batch: ContextVar[Counter[Tally] | None] = ContextVar("batch", default=None)


@contextlib.contextmanager
def together() -> Iterator[None]:
    """Adds up the counts within it, and writes each counter once."""
    amounts: Counter[Tally] = Counter()
    outer = _batch.set(amounts)
    try:
        yield
    finally:
        _batch.reset(outer)
    for tally, amount in amounts.items():
        _add_or_report(replace(tally, amount=amount))


def count_submission(before: Event, after: Event) -> None:
    for event, amount in ((before, -1), (after, 1)):
        if event.submission and event.submission.counted:
            measure = event.submission.counted
            label = event.submission.category if measure is Measure.SUBMISSIONS else ""
            count(event.scope, event.created_at, event.timezone, measure, label, amount)
    _unless_erased(after)


def count_tags(event: Event, mails: int) -> None:
    for measure, label in _labels(event):
        count(event.scope, event.created_at, event.timezone, measure, label, mails)
    _unless_erased(event)


def _unless_erased(event: Event) -> None:
    """An erasure since the event was written may have looked for its labels before they were counted."""
    if _labels(event) and (not (latest := events.get(event.id)) or latest.state is EventState.ERASING):
        forget_rare_labels(event)


def _labels(event: Event) -> list[tuple[Measure, str]]:
    if event.composition:
        return [(Measure.TAGGED, label) for label in statistics.tag_labels(event.composition.tags)]
    return [(Measure.SUBMISSIONS, event.submission.category)] if event.submission and event.submission.category else []


def count_mail(before: MailJob, after: MailJob) -> None:
    for job, amount in ((before, -1), (after, 1)):
        # A backup stops a job without counting it.
        if job.status in _MEASURES and job.reason is not FailureReason.RESTORED and before.status is not after.status:
            count(job.scope, job.created_at, job.timezone, _MEASURES[job.status], amount=amount)


def count(scope: Scope, at: datetime, timezone: str, measure: Measure, label: str = "", amount: int = 1) -> None:
    tally = Tally(statistics.week_of(at, timezone), scope, measure, label)
    if (amounts := _batch.get()) is None:
        _add_or_report(replace(tally, amount=amount))
    else:
        amounts[tally] += amount


def _add_or_report(tally: Tally) -> None:
    try:
        _add(tally)
    except Exception as error:
        telemetry.report(error)


def forget_rare_labels(event: Event) -> None:
    for measure, label in _labels(event):
        _forget_if_rare(event.scope, measure, label)


def _forget_if_rare(scope: Scope, measure: Measure, label: str) -> None:
    chosen = []
    wanted = (scope, measure, label)
    for tally in tallies.of_site(scope.site):
        if (tally.scope, tally.measure, tally.label) == wanted:
            chosen.append(tally)
            if sum(tally.amount for tally in chosen) >= statistics.COMMON_CATEGORY:
                return
    for tally in filter(tallies.take, chosen):
        _add(replace(tally, label=""))


def _add(tally: Tally) -> None:
    """A counter that is new may be one that its scope's deletion has just removed."""
    if tallies.add(tally) == tally.amount and not scope_configs.get(tally.scope):
        tallies.take(tally)
