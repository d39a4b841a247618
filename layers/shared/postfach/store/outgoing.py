"""Reads all that decides whether a mail is sent."""

from postfach.domain.holds import Holds
from postfach.domain.job import event_of
from postfach.domain.outgoing import Outgoing
from postfach.domain.settings import SYSTEM_CONFIG
from postfach.store import contents, events, holds, mails, scope_configs, suppressions
from postfach.store.table import BatchGet


def load(job_id: str) -> Outgoing | None:
    """It takes two round trips, as only the job knows its scope and its recipient."""
    own = BatchGet(mails.key(job_id), mails.body_key(job_id), events.key(event_of(job_id)), holds.KEY)
    job, event = own[mails.key(job_id)], own[events.key(event_of(job_id))]
    if not (job and event):
        return None
    suppression = suppressions.key(job.scope, job.payload.to.digest)
    content = contents.key(event.id)
    site = BatchGet(scope_configs.key(job.scope), suppression, *([content] if event.composition else []))
    config = scope_configs.among(site, job.scope) or SYSTEM_CONFIG
    return Outgoing(
        job, event, own[mails.body_key(job_id)], config, site[suppression], own[holds.KEY] or Holds(), site[content]
    )
