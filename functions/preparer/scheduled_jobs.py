"""Gives scheduled mail its priority when it comes due, so that one site's thousands hold up nobody else's few."""

from collections.abc import Mapping
from itertools import islice

from msgspec.structs import replace

from postfach.domain.jobs.burst import Burst
from postfach.domain.jobs.job import Priority
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.runtime.sweep import isolated
from postfach.store.dynamo import due
from postfach.store.dynamo.due import DueQueue
from postfach.store.mail import mails

# The most due jobs that one run reads. Reading this many takes some seconds of the preparer's minute.
_MAX_READ = 20_000


def promote(bursts: Mapping[Scope, Burst]) -> list[str]:
    """Raises due scheduled jobs from bulk to normal priority, unless they are part of a burst. Returns those ids."""
    now, promoted = clock.now(), []
    for job in mails.get_many(islice(due.ids(DueQueue.BULK_MAIL, now), _MAX_READ)):
        if job.is_scheduled and not bursts[job.scope].add(1, now):
            with isolated(job.id):
                promoted.append(mails.save(replace(job, priority=Priority.NORMAL)).id)
    return promoted
