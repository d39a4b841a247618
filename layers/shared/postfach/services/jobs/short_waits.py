"""Gives a job that waits up to a minute a delayed queue message, as the schedule is too coarse for such a wait."""

import math
from datetime import timedelta

from postfach.domain.jobs.job import Job, P, Status
from postfach.foundation import clock
from postfach.transport.queues import Queues

_MAX_DELAY = timedelta(minutes=1)
# The most delayed queue messages that a job gets in a row, as each could otherwise cause the next without end. The
# schedule takes over from there.
_MAX_HOPS = 10


def enqueue(job: Job[P], queues: Queues) -> None:
    if job.status is Status.PENDING and job.not_before and job.hops <= _MAX_HOPS:
        wait = job.not_before - clock.now()
        if wait <= _MAX_DELAY:
            queues.enqueue({job.id: max(0, math.ceil(wait.total_seconds()))}, job.express)
