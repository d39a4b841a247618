"""Queues the calls that are new or due, and rescues those whose worker died."""

from postfach import clock
from postfach.domain import lifecycle
from postfach.domain.job import FailureReason, Status
from postfach.jobs import call_steps
from postfach.store import calls
from postfach.transport.queues import Queues


def enqueue_new(queues: Queues, job_id: str) -> None:
    """The write that created it has set its due time."""
    if job := calls.get(job_id):
        queues.enqueue_call(job)


def tend(queues: Queues, job_id: str) -> None:
    job, now = calls.get(job_id), clock.now()
    if not (job and job.due_at and job.due_at <= now):
        return
    if job.status is Status.SENDING:
        call_steps.save(lifecycle.rescue(job, now))
    elif now >= job.deadline:
        call_steps.save(lifecycle.fail(job, FailureReason.DEADLINE_PASSED, now))
    else:
        queues.enqueue_call(calls.save(lifecycle.enqueue(job, now, queue_is_short=False)))
