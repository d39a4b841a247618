"""Reads everything that decides whether a mail is sent."""

from functools import cached_property

from msgspec.structs import replace

from postfach.domain import ids
from postfach.domain.jobs.holds import Holds
from postfach.domain.mail import mail_jobs, secrecy
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.outgoing import Outgoing
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.store import events
from postfach.store.dynamo.table import BatchGet
from postfach.store.mail import holds, mails, messages, suppressions
from postfach.store.tenancy import scope_configs


class Batch:
    """Loads the mails of a dispatcher's batch.

    Only a job knows its scope and its recipient, so the jobs are read first, together, and the rest mail by mail.
    """

    def __init__(self, job_ids: list[str]) -> None:
        self._job_ids, self._loaded = job_ids, set[str]()

    def load(self, job_id: str) -> Outgoing | None:
        """Loads a job with everything that decides whether it is sent.

        The job may have changed since the batch began. Writing it then fails, and loading it again reads it anew.
        """
        job = mails.get(job_id) if job_id in self._loaded else self._jobs[mails.key(job_id)]
        self._loaded.add(job_id)
        return _with_the_rest(job) if job else None

    @cached_property
    def _jobs(self) -> BatchGet:
        return BatchGet(*map(mails.key, filter(ids.MAIL_ID.fullmatch, self._job_ids)))


def _with_the_rest(job: MailJob) -> Outgoing | None:
    event_key, suppression_key = events.key(job.event), suppressions.key(job.scope, job.payload.to.hash)
    found = BatchGet(event_key, messages.key(job), scope_configs.key(job.scope), suppression_key, holds.KEY)
    if not (event := found[event_key]):
        return None
    config = scope_configs.among(found, job.scope) or SYSTEM_CONFIG
    job = mail_jobs.with_secrecy(job, secrecy.of(event, config.settings))
    message = found[messages.key(job)]
    message = message and replace(message, files=tuple(one for one in message.files if job.payload.carries(one.number)))
    return Outgoing(job, event, message, config, found[suppression_key], found[holds.KEY] or Holds())
