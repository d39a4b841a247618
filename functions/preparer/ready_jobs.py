"""The ordinary jobs of one batch that are to be queued. They are saved and queued in as few calls as possible."""

from postfach import store
from postfach.domain.mail.mail import MailJob
from postfach.runtime.sweep import isolated
from postfach.store import Write
from postfach.store.mail import mails
from postfach.transport.queues import Queues


class ReadyJobs:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._delays: dict[str, int] = {}
        self._unsaved: dict[str, list[Write]] = {}
        self._saved: list[str] = []

    def add(self, job: MailJob, delay: int, *body: Write) -> None:
        """Adds a job to be queued. With no message to store, it is saved at once, as a transaction doubles the cost."""
        self._delays[job.id] = delay
        if body:
            self._unsaved[job.id] = [mails.put(job), *body]
        else:
            self._saved.append(mails.save(job).id)

    def save(self) -> None:
        """Saves the unsaved jobs together, or else one by one. A job that still fails is left to the schedule."""
        unsaved, self._unsaved = self._unsaved, {}
        if len(unsaved) > 1:
            with isolated(None):
                for job_ids, writes in store.transactions(unsaved):
                    store.commit(*writes)
                    self._saved += job_ids
        for job_id, writes in unsaved.items():
            if job_id not in self._saved:
                with isolated(job_id):
                    store.commit(*writes)
                    self._saved.append(job_id)

    def enqueue(self) -> None:
        self.save()
        if self._saved:
            self._queues.enqueue({job_id: self._delays[job_id] for job_id in self._saved}, express=False)
