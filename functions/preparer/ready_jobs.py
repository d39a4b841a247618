"""The ordinary jobs of one batch that are to be queued. They share one transaction and one call to the queue."""

from typing import NamedTuple

from postfach import store
from postfach.domain.errors import Conflict
from postfach.domain.mail import MailJob
from postfach.runtime.sweep import isolated
from postfach.store import Write, mails
from postfach.transport.queues import Queues


class _Unsaved(NamedTuple):
    job_id: str
    delay: int
    writes: list[Write]


class ReadyJobs:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._unsaved: list[_Unsaved] = []
        # The saved jobs, with the delays of their messages.
        self._delays: dict[str, int] = {}

    def add(self, job: MailJob, delay: int, *body: Write) -> None:
        """A job without a body is saved at once, as a write costs twice as much within a transaction."""
        if body:
            self._unsaved.append(_Unsaved(job.id, delay, [mails.put(job), *body]))
        else:
            self._delays[mails.save(job).id] = delay

    def save(self) -> None:
        """If they cannot be saved together, each is tried alone. One that fails then is left to the schedule."""
        jobs, self._unsaved = self._unsaved, []
        all_saved = len(jobs) > 1 and _save_together(jobs)
        for job in jobs:
            with isolated(job.job_id):
                if not all_saved:
                    store.commit(*job.writes)
                self._delays[job.job_id] = job.delay

    def enqueue(self) -> None:
        self.save()
        if self._delays:
            self._queues.enqueue(self._delays, express=False)


def _save_together(jobs: list[_Unsaved]) -> bool:
    try:
        store.commit_in_order(job.writes for job in jobs)
    except (Conflict, store.Unavailable):
        return False
    return True
