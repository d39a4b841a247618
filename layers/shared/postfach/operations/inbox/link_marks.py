"""Marking an enquiry through the link in a mail. The caller has checked the link's signature."""

from msgspec.structs import replace

from postfach.domain.forms import marks
from postfach.domain.forms.submission import InboxState
from postfach.foundation import clock
from postfach.operations.inbox import spam_memory, triage
from postfach.operations.inbox.submissions import Entry
from postfach.store import events, retry_on_conflict


def find(event_id: str) -> Entry | None:
    event = events.get(event_id)
    return Entry(event, event.submission) if event and event.submission and event.is_readable(clock.now()) else None


@retry_on_conflict
def mark(event_id: str, state: str, seen_turns: str) -> bool:
    """Moves an enquiry to `state` if its mark link allows that. Returns whether it is in that state now.

    It stays as it is if a mail has come since the page showed `seen_turns`.
    """
    if not (entry := find(event_id)):
        return False
    event, submission = entry
    if state not in marks.offered(submission) or seen_turns not in ("", str(submission.turns)):
        return state == submission.inbox_state and marks.standing(submission) != "settled"
    changed = marks.clicked(submission, InboxState(state), clock.now())
    if state == InboxState.SPAM:
        # The message is not recorded as spam, or a visitor could get a text blocked that many people send.
        triage.save(entry, changed, *spam_memory.remembering(entry, with_message=False))
    elif submission.spam_reason:
        triage.deliver(replace(event, payload=changed))
    else:
        triage.save(entry, changed)
    return True
