"""Brings what earlier releases stored into today's shape, in ways that those releases can still read."""

from collections.abc import Iterator

from msgspec.structs import replace

from postfach.domain.event import EventState
from postfach.jobs import application_jobs
from postfach.store import events, mails


def waiting() -> Iterator[str]:
    """The ids of the events that need it."""
    yield from (event.id for event in events.unhandled() if event.scheduled_at)
    yield from events.unmigrated_ids()


def migrate(event_id: str) -> None:
    if not (event := events.get(event_id)):
        return
    # Table format 1 listed submissions under other keys, and did not say whether they were answered.
    if event.submission and event.submission.done is None:
        answered = any(job.payload.type.answers_submission for job in mails.of_event(event_id))
        events.save(replace(event, payload=replace(event.submission, done=answered)))
    # 0.2.0 made a scheduled mail's jobs only when its time had come.
    elif event.scheduled_at and event.state is EventState.RECEIVED:
        application_jobs.save(event, *application_jobs.load(event))
    elif event.scheduled_at and event.is_stopped:
        application_jobs.stop(event_id)
