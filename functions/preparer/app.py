"""The preparer's entry point. The stream wakes it for new jobs, and a schedule each minute for all that are due."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.preparer import due_calls, held_jobs, scheduled_jobs
from functions.preparer.content import Content
from functions.preparer.preparing import Preparer
from functions.preparer.queue_capacity import QueueCapacity
from postfach.domain.jobs.burst import Burst
from postfach.domain.jobs.job import Priority
from postfach.domain.tenancy.scope import Scope
from postfach.domain.webhooks.call import is_call
from postfach.foundation import clock, telemetry
from postfach.foundation.topology import Metric
from postfach.runtime.entry import Payload, entry
from postfach.runtime.interval import Interval
from postfach.runtime.sweep import Sweep, is_stream, isolated, one_by_one
from postfach.runtime.wiring import Wiring
from postfach.services.alerts.alerter import Alerter
from postfach.services.jobs.finalize import Finalizer
from postfach.store.dynamo import due
from postfach.store.dynamo.due import DueQueue
from postfach.transport.queues import MAX_BATCH, Queues


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    environment, capacity = wiring.environment, wiring.once(_capacity)
    content = partial(Content, environment, wiring.clients.region, wiring.secrets)
    finalizer = Finalizer(Alerter(wiring.alert_topic, environment), wiring.bucket)
    preparer = Preparer(wiring.queues, capacity, finalizer, content)
    sweep = Sweep(preparer.prepare_due, context, [DueQueue.EXPRESS_MAIL, DueQueue.MAIL], MAX_BATCH)
    if is_stream(payload):
        sweep.stream(payload, partial(_take_new, preparer, wiring.queues))
        return
    # Rendered mail is queued first: it is sent while we render more, and the queue has only so much room.
    sweep.queue(DueQueue.SEND, partial(capacity.is_left, Priority.NORMAL))
    with isolated(None):
        sweep.through(scheduled_jobs.promote(wiring.once(_bursts)), preparer.prepare_due)
    held_jobs.probe_and_release(sweep, preparer, capacity)
    sweep.queue(DueQueue.BULK_SEND, partial(capacity.is_left, Priority.BULK))
    due_calls.wake_tenants(sweep, wiring.queues)
    # Bulk mail is rendered last, as that may take the rest of the minute.
    sweep.queue(DueQueue.BULK_MAIL)
    if (interval := wiring.once(_measuring_interval)).is_over():
        telemetry.measure(Metric.OLDEST_DUE_SECONDS, max(map(_seconds_late, DueQueue)))
        interval.begin()
    telemetry.measure(Metric.PREPARER_RUNS)


def _take_new(preparer: Preparer, queues: Queues, job_ids: list[str]) -> None:
    if mails := [one for one in job_ids if not is_call(one)]:
        preparer.prepare_new(mails)
    one_by_one(partial(due_calls.enqueue_new, queues))([*filter(is_call, job_ids)])


def _measuring_interval(_: Wiring) -> Interval:
    """How often the oldest due work is measured. Its alarm needs one value in five minutes."""
    return Interval(timedelta(minutes=3))


def _bursts(_: Wiring) -> Mapping[Scope, Burst]:
    """For each site, a `Burst` that counts its scheduled mail as it comes due."""
    return defaultdict(Burst)


def _capacity(wiring: Wiring) -> QueueCapacity:
    return QueueCapacity(wiring.queues, wiring.environment.send_rate)


def _seconds_late(queue: DueQueue) -> float:
    line = clock.now() - due.GRACE.get(queue, timedelta())
    return (line - (due.oldest(queue, line) or line)).total_seconds()
