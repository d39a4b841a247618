"""Does whatever a due job needs next. A batch shares its round trips."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from functions.preparer.content import Content, Unrenderable
from functions.preparer.queue_capacity import QueueCapacity
from functions.preparer.ready_jobs import ReadyJobs
from postfach.domain.event import Event, EventState
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason, Priority, Status
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import MailJob
from postfach.foundation import clock
from postfach.runtime.sweep import isolated
from postfach.services.jobs import short_waits, transitions
from postfach.services.jobs.finalize import Finalizer
from postfach.store import Write, events
from postfach.store.mail import mails
from postfach.transport.queues import Queues


class Preparer:
    def __init__(
        self, queues: Queues, capacity: QueueCapacity, finalizer: Finalizer, new_content: Callable[[], Content]
    ) -> None:
        self._queues, self._capacity, self._finalizer, self._new_content = queues, capacity, finalizer, new_content
        self._ready = ReadyJobs(queues)

    def prepare_new(self, job_ids: list[str]) -> None:
        self._each(job_ids, partial(self._advance, self._new_content(), True))

    def prepare_due(self, job_ids: list[str]) -> None:
        self._each(job_ids, partial(self._advance, self._new_content(), False))

    def unpark(self, priority: Priority, job_ids: list[str]) -> None:
        def enqueue(job: MailJob, event: Event | None) -> None:
            if not event or event.state is EventState.ERASING:
                events.delete_dependants(job.event)
            elif job.parked:
                self._enqueue(replace(job, priority=priority), event, clock.now())

        self._each(job_ids, enqueue)

    def _each(self, job_ids: list[str], work: Callable[[MailJob, Event | None], None]) -> None:
        found, self._ready = events.with_jobs(job_ids, mails.key), ReadyJobs(self._queues)
        for job_id in job_ids:
            with isolated(job_id):
                job, event = found(job_id)
                if job:
                    work(job, event)
        self._ready.enqueue()

    def _advance(self, content: Content, is_new: bool, job: MailJob, event: Event | None) -> None:
        now = clock.now()
        # A first try was counted when the job was created. It ignores `due_at`, as this clock may be behind.
        first_try = is_new and job.status is Status.REQUESTED and job.tries <= 1 and not job.is_scheduled
        awaits_queue = is_new and _is_as_handled(job)
        if not (first_try or awaits_queue or (job.due_at and job.due_at <= now)):
            return
        if not event or event.state is EventState.ERASING:
            events.delete_dependants(job.event)
            return
        if job.status is Status.SENDING:
            job = transitions.save(job, lifecycle.rescue(job, now))
            short_waits.enqueue(job, self._queues)
        elif not job.finished and now >= job.deadline:
            job = transitions.save(job, mail_jobs.fail(job, FailureReason.DEADLINE_PASSED, now))
        elif first_try:
            job = self._render(job, event, content, now)
        elif job.status is Status.REQUESTED:
            job = transitions.save(job, lifecycle.count_try(job, now))
            job = job if job.finished else self._render(job, event, content, now)
            # This job is saved at once. Otherwise a next job that always crashes the worker would use up its tries too.
            self._ready.save()
        elif awaits_queue:
            self._enqueue_new(job, event, now)
        elif lifecycle.is_claimable(job, now):
            self._enqueue(job, event, now)
        self._finalizer.wipe_and_alert(job)

    def _render(self, job: MailJob, event: Event, content: Content, now: datetime) -> MailJob:
        if composed := event.composition:
            rendered = mail_jobs.adopt_message(job, composed, now)
            return self._enqueue(rendered, event, now) or mails.save(rendered)
        try:
            rendered, body = content.render(job, event, now)
        except Unrenderable as error:
            return transitions.save(job, mail_jobs.fail(job, FailureReason.UNRENDERABLE, now, str(error)))
        return self._enqueue(rendered, event, now, body) or mails.save(rendered, body)

    def _enqueue_new(self, job: MailJob, event: Event, now: datetime) -> None:
        """Queues a job that the handler has marked as queued. Saves it again only if its due time must change."""
        if (delay := self._reserve(job, event)) is None:
            mails.save(replace(job, due_at=now))
        elif lifecycle.outlasts_queue(job, now, self._capacity.is_short()):
            self._ready.add_saved(job, delay)
        else:
            self._ready.add(lifecycle.enqueue(job, now, self._capacity.is_short()), delay)

    def _enqueue(self, job: MailJob, event: Event, now: datetime, *body: Write) -> MailJob | None:
        """Saves and queues a job, or returns `None` if the queue is full.

        An ordinary job may wait for its batch's end.
        """
        delay = 0 if job.express else self._reserve(job, event)
        if delay is None:
            return None
        queued = lifecycle.enqueue(job, now, job.express or self._capacity.is_short())
        if job.express:
            mails.save(queued, *body)
            self._queues.enqueue({job.id: 0}, express=True)
        else:
            self._ready.add(queued, delay, *body)
        return queued

    def _reserve(self, job: MailJob, event: Event) -> int | None:
        return self._capacity.take(job.priority, event.composition.file_bytes if event.composition else 0)


def _is_as_handled(job: MailJob) -> bool:
    """Whether a job is for a composed mail and is still as the handler saved it: pending, untried and not held."""
    is_untried = job.status is Status.PENDING and not (job.attempts or job.held or job.not_before)
    return is_untried and job.payload.is_composed
