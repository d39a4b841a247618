"""Moves the submissions of table format 1 to the inbox's keys. What is left to do is what still has the old keys."""

from msgspec.structs import replace

from postfach.store import events, mails


def migrate(event_id: str) -> None:
    event = events.get(event_id)
    if event and event.submission and event.submission.done is None:
        answered = any(job.payload.type.answers_submission for job in mails.of_event(event_id))
        events.save(replace(event, payload=replace(event.submission, done=answered)))
