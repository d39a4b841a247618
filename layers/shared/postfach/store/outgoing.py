"""Reads all that decides whether a mail is sent."""

from functools import cached_property

from postfach.domain import ids
from postfach.domain.holds import Holds
from postfach.domain.outgoing import Outgoing
from postfach.domain.settings import SYSTEM_CONFIG
from postfach.store import contents, events, holds, mails, scope_configs, suppressions
from postfach.store.table import BatchGet


class Batch:
    """Only a job knows its scope and its recipient. So the jobs are read first, together, and the rest mail by mail.

    A job that changes while it waits for its turn cannot be claimed, as that write is conditional.
    """

    def __init__(self, job_ids: list[str]) -> None:
        self._job_ids = job_ids

    def load(self, job_id: str) -> Outgoing | None:
        if not (job := self._jobs[mails.key(job_id)]):
            return None
        body, content = mails.body_key(job.id), contents.key(job.event)
        suppression = suppressions.key(job.scope, job.payload.to.digest)
        text = content if job.payload.is_composed else body
        found = BatchGet(events.key(job.event), text, scope_configs.key(job.scope), suppression, holds.KEY)
        if not (event := found[events.key(job.event)]):
            return None
        config = scope_configs.among(found, job.scope) or SYSTEM_CONFIG
        return Outgoing(
            job, event, found[body], config, found[suppression], found[holds.KEY] or Holds(), found[content]
        )

    @cached_property
    def _jobs(self) -> BatchGet:
        return BatchGet(*map(mails.key, filter(ids.MAIL_ID.fullmatch, self._job_ids)))
