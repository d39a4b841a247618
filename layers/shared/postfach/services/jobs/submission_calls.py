"""The calls that a submission deserves."""

from collections.abc import Iterable
from datetime import datetime

from postfach.domain.event import Event
from postfach.domain.webhooks import call
from postfach.domain.webhooks.webhook import Topic, Webhook
from postfach.store import Write
from postfach.store.webhooks import calls


def plan(handled: Event, webhooks: Iterable[Webhook], now: datetime) -> list[Write]:
    submission = handled.submission
    if not submission or submission.spam_reason:
        return []
    # A chat is read by people, so it gets what the owner's mailbox gets.
    wanting = (one for one in webhooks if one.wants(Topic.SUBMISSION, handled.scope))
    jobs = [
        call.about_event(handled, one, Topic.SUBMISSION, now)
        for one in wanting
        if not (one.is_chat and submission.summarised)
    ]
    # Only a released or answered submission may have been handled before, and so may have calls already.
    if jobs and (submission.released or submission.answered_by):
        made = {job.id for job in calls.of_event(handled.id)}
        jobs = [job for job in jobs if job.id not in made]
    return [calls.put(job) for job in jobs]
