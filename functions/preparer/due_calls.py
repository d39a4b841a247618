"""Wakes the workers of the tenants whose calls are new or due, and rescues the calls whose worker died."""

from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import Status
from postfach.domain.tenancy.scope import Scope
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.foundation import clock
from postfach.runtime.sweep import Sweep, isolated, one_by_one
from postfach.services.jobs import call_steps
from postfach.store.dynamo import due
from postfach.store.dynamo.due import DueQueue
from postfach.store.webhooks import calls
from postfach.transport.queues import Queues


def enqueue_new(queues: Queues, job_id: str) -> None:
    """Wakes the worker for a new call. Nothing is written, as the write that created the call made it ready."""
    if job := calls.get(job_id):
        queues.enqueue_call(job)


def wake_tenants(sweep: Sweep, queues: Queues) -> None:
    """Makes the due calls ready, and sends one message for each tenant that has any, however many they are."""
    listed_webhooks: set[str] = set()
    ready: set[str] = set()
    named_by_tenant: dict[Scope, CallJob] = {}

    def make_ready(job_id: str) -> None:
        job, now = calls.get(job_id), clock.now()
        if not (job and job.due_at and job.due_at <= now):
            return
        if job.status is Status.SENDING:
            call_steps.save(lifecycle.rescue(job, now))
            return
        if (webhook := job.payload.webhook) not in listed_webhooks:
            ready.update(calls.ready_ids(webhook, page_size=None))
            listed_webhooks.add(webhook)
        # The index says whether the call is ready, as release 0.2.0 stores a ready call without listing it there.
        if job.id not in ready:
            calls.save(call.make_ready(job))
        named_by_tenant[job.payload.tenant] = job

    # Calls that are listed as ready only wait for their turn, so a backlog is neither read nor written.
    sweep.through((one for one in due.ids(DueQueue.CALL, clock.now()) if one not in ready), one_by_one(make_ready))
    for job in named_by_tenant.values():
        with isolated(job.id):
            queues.enqueue_call(job)
