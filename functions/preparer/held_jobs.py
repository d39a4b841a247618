"""Probes the holds, and releases the jobs parked under lifted ones. While a hold lasts, few of its jobs are read."""

from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from functions.preparer.preparing import Preparer
from functions.preparer.queue_capacity import QueueCapacity
from postfach.domain.jobs.holds import Hold, HoldKind, Holds
from postfach.domain.jobs.job import Priority
from postfach.foundation import clock
from postfach.runtime.sweep import Sweep, isolated
from postfach.store.mail import holds, mails

# How long an unused hold is kept. No dispatcher runs this long, so none parks a job under a dropped hold.
_DROPPED_AFTER = timedelta(minutes=10)


def probe_and_release(sweep: Sweep, preparer: Preparer, capacity: QueueCapacity) -> None:
    known = holds.get()
    for pause in known.paused:
        with isolated(None):
            sweep.through(mails.parked(pause.key, until=clock.now()), preparer.prepare_due)
    for key, hold in known.by_key.items():
        with isolated(None):
            sweep.through(mails.parked(key, until=clock.now()), preparer.prepare_due)
            if hold.lifted:
                has_capacity = partial(capacity.is_left, Priority.BULK)
                sweep.through(mails.parked(key), partial(preparer.unpark, Priority.BULK), has_capacity)
            elif hold.reach.kind is not HoldKind.SINGLE:
                _probe(known, key, preparer)
            if hold.next_probe + _DROPPED_AFTER < clock.now() and not any(mails.parked(key)):
                holds.change(partial(_dropping, key, hold))
    with isolated(None):
        # The holds on single mails share one probe.
        for key in known.in_force(HoldKind.SINGLE):
            if _probe(known, key, preparer):
                break


def _probe(known: Holds, key: str, preparer: Preparer) -> bool:
    """Queues the hold's next parked job to test whether the fault is fixed. Says whether there was such a job."""
    hold = known.by_key[key]
    if probed := mails.next_parked(key, after=hold.last_probed):
        holds.change(lambda latest: latest.with_hold(key, replace(latest.by_key.get(key, hold), last_probed=probed)))
        preparer.unpark(Priority.NORMAL, [probed.job])
    return bool(probed)


def _dropping(key: str, as_seen: Hold, latest: Holds) -> Holds:
    return latest.without(key) if latest.by_key.get(key) == as_seen else latest
