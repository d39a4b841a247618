"""Every job's life, as pure functions. The store saves each result with one conditional write.

requested ─► pending ─► sending ─► sent
               ▲           │
               └── retry ──┘         every unfinished state ─► failed or canceled

A scheduled job stays requested until its time. A job that must be prepared again goes back to requested.
Only a new round takes a finished job up again.
"""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from msgspec.structs import replace

from postfach.domain.alerts import AlertKind
from postfach.domain.jobs.job import Attempt, FailureReason, Job, P, Priority, Status, Wipe
from postfach.domain.jobs.outcome import Outcome, Verdict

DEADLINE = timedelta(hours=72)
# How long a claim lasts. If shorter than the dispatcher's timeout, a second worker could send a job that the first is
# still sending. If longer, a crash delays its job.
CLAIM = timedelta(minutes=2)
# How long the schedule waits before it queues a job again. If shorter than a queue message's time in the queue,
# duplicates pile up. If longer, a lost queue message delays its job.
IN_DEEP_QUEUE = timedelta(minutes=5)
IN_SHORT_QUEUE = CLAIM
IN_EXPRESS_QUEUE = timedelta(seconds=20)
# The wait after a try. It is below a minute, so that the next schedule run tries a crashed item again.
TRY_AGAIN = timedelta(seconds=45)
MAX_TRIES = 5
# The wait between a hold's probes. It is below a minute, so that each schedule run finds a probe due.
PROBE = timedelta(seconds=50)
THROTTLE_PAUSE = timedelta(seconds=5)
# How long a failed mail's secret message is stored for a retry. If shorter, a fault over the holidays loses mail.
# If longer, unsent login links lie around.
KEPT_UNSENT = timedelta(days=7)
_USUAL_SEND = timedelta(seconds=10)
_KEPT_ATTEMPTS = 25
# The providers with which an unanswered attempt may be repeated more than once. SES reports on what it took, and a
# webhook's receiver recognises a repetition by its id.
_MAY_REPEAT = {"ses", "webhook"}

_UNFINISHED = {Status.REQUESTED, Status.PENDING, Status.SENDING}
# For each status, the statuses from which a job may move to it.
TRANSITIONS = {
    Status.REQUESTED: _UNFINISHED,
    Status.PENDING: _UNFINISHED,
    Status.SENDING: {Status.PENDING},
    Status.SENT: _UNFINISHED | {Status.FAILED, Status.CANCELED},
    Status.FAILED: _UNFINISHED,
    Status.CANCELED: _UNFINISHED | {Status.FAILED},
}


def request(job: Job[P], now: datetime) -> Job[P]:
    """Makes a new job due and counts its first try, so that a worker that the stream wakes can start at once."""
    return replace(job, due_at=now, tries=1)


def schedule(job: Job[P], at: datetime, now: datetime) -> Job[P]:
    """Books a job for the time `at`, from which its deadline counts.

    The job waits as bulk, because thousands may be booked for the same moment.
    """
    waiting = replace(job, scheduled_at=at, deadline=min(max(at, now) + DEADLINE, job.expires_at))
    return _move(waiting, Status.REQUESTED, priority=Priority.BULK, tries=0, not_before=at, due_at=at)


def count_try(job: Job[P], now: datetime) -> Job[P]:
    """Counts a further try at preparing a job, or fails the job if it has used up its tries.

    The count is saved before the try, so that a job that kills its worker blocks nothing and ends.
    """
    if job.tries >= MAX_TRIES:
        return fail(job, FailureReason.CRASHED, now)
    return replace(job, tries=job.tries + 1, not_before=None, due_at=now + TRY_AGAIN)


def prepare(job: Job[P], now: datetime) -> Job[P]:
    return _move(job, Status.PENDING, tries=0, due_at=now)


def prepare_again(job: Job[P], now: datetime) -> Job[P]:
    return _move(job, Status.REQUESTED, tries=0, not_before=None, due_at=now)


def enqueue(job: Job[P], now: datetime, queue_is_short: bool) -> Job[P]:
    """Marks a job as queued, before its queue message is sent. Should that be lost, the schedule sends another."""
    wait = IN_EXPRESS_QUEUE if job.express else IN_SHORT_QUEUE if queue_is_short else IN_DEEP_QUEUE
    return replace(job, hops=0, parked=False, due_at=now + wait)


def outlasts_queue(job: Job[P], now: datetime, queue_is_short: bool) -> bool:
    """Whether a job's due time is late enough for its queue message to arrive before the schedule queues it again."""
    return job.due_at is not None and job.due_at >= now + (IN_SHORT_QUEUE if queue_is_short else IN_DEEP_QUEUE) / 2


def is_claimable(job: Job[P], now: datetime) -> bool:
    return job.status is Status.PENDING and (job.not_before or now) <= now


def claim(job: Job[P], provider: str, now: datetime) -> Job[P]:
    earlier = job.attempts
    # Held or throttled attempts spend no retry and may go on for days, so a run of them keeps only its first and
    # latest.
    if earlier and (earlier[-1].verdict.holds or earlier[-1].verdict is Verdict.THROTTLED):
        earlier = earlier[:-1] if earlier[-2:-1] and earlier[-2].verdict is earlier[-1].verdict else earlier
    attempts = (*earlier, Attempt(now, provider, addressed_by=job.addressed_by))[-_KEPT_ATTEMPTS:]
    ends = now + CLAIM
    # Moving the due time costs two index writes, so the one that the job got when it was queued is left as it is.
    due_at = job.due_at if job.due_at and now + _USUAL_SEND < job.due_at <= now + IN_DEEP_QUEUE else ends
    return _move(job, Status.SENDING, claim=uuid4().hex[:12], not_before=ends, due_at=due_at, attempts=attempts)


def rescue(job: Job[P], now: datetime) -> Job[P]:
    """Retries or fails a job whose claim has ended without an outcome.

    Its worker died or got no answer, and no delivery report has settled it.
    """
    if job.not_before and now < job.not_before:
        return replace(job, due_at=job.not_before)
    # If the provider sends no reports, an unanswered mail may well have arrived, and each retry may be another copy.
    if job.unanswered and job.attempts[-1].provider not in _MAY_REPEAT:
        return fail(job, FailureReason.UNCONFIRMED, now, job.attempts[-1].answer)
    return retry(replace(job, unanswered=job.unanswered + 1), now)


def record(
    job: Job[P], claimed: Job[P], outcome: Outcome, now: datetime, on_refusal: Callable[[Job[P]], Job[P]]
) -> Job[P]:
    """Applies the outcome of the attempt that began as `claimed` to the job as it is now.

    What follows from a refusal or a set-up fault depends on what the job carries.
    """
    if job.round != claimed.round:
        return job
    began = claimed.attempts[-1]
    ended = replace(began, verdict=outcome.verdict, answer=outcome.answer[:500])
    job = replace(job, attempts=tuple(ended if attempt == began else attempt for attempt in job.attempts))
    if outcome.verdict is Verdict.ACCEPTED:
        return accept(job, outcome.provider_id, now)
    if job.claim != claimed.claim or outcome.verdict is Verdict.UNKNOWN:
        return job
    if outcome.verdict is Verdict.TEMPORARY:
        return retry(job, now)
    if outcome.verdict is Verdict.THROTTLED:
        return _wait(job, now + THROTTLE_PAUSE)
    return on_refusal(job)


def retry(job: Job[P], now: datetime) -> Job[P]:
    if job.retry_count >= len(job.retry_seconds):
        return fail(job, FailureReason.RETRIES_USED_UP, now, job.attempts[-1].answer)
    backoff = timedelta(seconds=job.retry_seconds[job.retry_count])
    return _wait(replace(job, retry_count=job.retry_count + 1), now + backoff)


def postpone(job: Job[P], until: datetime) -> Job[P]:
    """Makes a pending job wait at least until the given time, without spending a retry."""
    if job.status is not Status.PENDING or (job.not_before and until <= job.not_before):
        return job
    return replace(job, not_before=until, due_at=min(until, job.deadline))


def hold(job: Job[P], key: str, next_probe: datetime) -> Job[P]:
    """Makes a job wait until a hold is lifted.

    A code has minutes to live, so it tries again by itself. Any other job is parked, which costs nothing.
    """
    if job.express:
        return replace(_wait(job, next_probe), hold=key)
    return replace(_move(job, Status.PENDING, not_before=None, due_at=job.deadline), hold=key, parked=True)


def accept(job: Job[P], provider_id: str | None, now: datetime) -> Job[P]:
    """Marks a job as sent. The provider's acceptance wins, even if the job had failed or been canceled."""
    if job.status is Status.SENT:
        return job
    alerts = {kind: since for kind, since in job.alerts.items() if not (job.reason and kind is job.reason.alert)}
    cleared = replace(job, failed_at=None, canceled_at=None, reason=None, detail="", alerts=alerts)
    return finalize(_move(cleared, Status.SENT, sent_at=now, provider_id=provider_id), now)


def fail(job: Job[P], reason: FailureReason, now: datetime, detail: str = "", quietly: bool = False) -> Job[P]:
    alerts = {**job.alerts, reason.alert: now} if reason.alert and not quietly else job.alerts
    return finalize(_move(job, Status.FAILED, failed_at=now, reason=reason, detail=detail, alerts=alerts), now)


def can_cancel(job: Job[P]) -> bool:
    """Whether a job is unfinished, or was stopped by a restore and so waits for a person to retry or cancel it."""
    return not job.finished or job.reason is FailureReason.RESTORED


def cancel(job: Job[P], reason: FailureReason, now: datetime) -> Job[P]:
    """Cancels a job. If a worker is sending it at this moment, the provider's acceptance still makes it sent."""
    return finalize(_move(job, Status.CANCELED, failed_at=None, canceled_at=now, reason=reason, alerts={}), now)


def stop(job: Job[P], now: datetime) -> Job[P]:
    """Fails the backup's copy of an unfinished job, because the job may have gone out by the time of a restore.

    The only alert that the copy keeps is that its scheduled time has come.
    """
    awaits_its_time = job.is_scheduled or AlertKind.MISSED in job.alerts
    alerts = {AlertKind.MISSED: job.scheduled_at} if job.scheduled_at and awaits_its_time else {}
    return alerted(replace(job if job.finished else fail(job, FailureReason.RESTORED, now), alerts=alerts), alerts)


def finalize(job: Job[P], now: datetime) -> Job[P]:
    """Keeps a finished job due until its alerts are sent and its message is wiped, so that a crash loses neither."""
    due_at = now + TRY_AGAIN if job.alerts or is_wipe_due(job, now) else wipe_time(job)
    return replace(job, due_at=due_at, not_before=None, hops=0)


def alerted(job: Job[P], postponed: Mapping[AlertKind, datetime] | None = None) -> Job[P]:
    """Notes that a finished job's alerts are sent, except those in `postponed`, which wait until the given times."""
    postponed = postponed or {}
    due_at = min(filter(None, [*postponed.values(), wipe_time(job)]), default=None)
    return replace(job, alerts={kind: job.alerts[kind] for kind in postponed}, due_at=due_at)


def start_anew(job: Job[P], now: datetime) -> Job[P]:
    """Starts a job's next round, with all its retries and a new deadline. A future scheduled time is kept."""
    fresh = replace(
        job, round=job.round + 1, retry_count=0, unanswered=0, alerts={}, deadline=min(now + DEADLINE, job.expires_at)
    )
    unsettled = replace(fresh, sent_at=None, provider_id=None, failed_at=None, reason=None, detail="")
    requested = replace(unsettled, status=Status.REQUESTED, not_before=None)
    if job.scheduled_at and now < job.scheduled_at:
        return schedule(requested, job.scheduled_at, now)
    return prepare(requested, now)


def wipe_time(job: Job[P]) -> datetime | None:
    if job.wiped or job.wipe is Wipe.NEVER:
        return None
    return job.missed_at + KEPT_UNSENT if job.missed_at and job.wipe is Wipe.WHEN_SENT else job.finished_at


def is_wipe_due(job: Job[P], now: datetime) -> bool:
    # Another worker's clock may be ahead of ours.
    return (at := wipe_time(job)) is not None and at <= max(now, job.finished_at or now)


def _wait(job: Job[P], until: datetime) -> Job[P]:
    return _move(job, Status.PENDING, not_before=until, due_at=min(until, job.deadline), hops=job.hops + 1)


def _move(job: Job[P], status: Status, claim: str | None = None, **changes: Any) -> Job[P]:
    if job.status not in TRANSITIONS[status]:
        raise RuntimeError(f"A {job.status} job cannot become {status}.")
    return replace(job, status=status, claim=claim, hold=None, parked=False, **changes)
