"""What the link in a notification or a spam digest may do to its enquiry.

It needs no login, and the visitor may see it quoted in an answer. So it never undoes what a login has decided.
"""

from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from postfach.domain.forms.submission import Click, InboxState, SpamReason, Submission

# The limit on clicks per enquiry. Anyone with the link could otherwise cause endless writes.
_MAX_CLICKS = 20

Standing = Literal["open", "delivered", "done", "spam", "suspected", "settled"]


def standing(submission: Submission) -> Standing:
    """The enquiry's status as the mark link's page shows it. Any decision by a logged-in user shows as `settled`."""
    is_suspected = submission.spam_reason and not submission.is_certain_spam
    is_by_others = submission.inbox_state is not InboxState.OPEN and not (submission.clicks or is_suspected)
    if submission.is_decided or is_by_others or len(submission.clicks) >= _MAX_CLICKS:
        return "settled"
    if submission.released and len(submission.clicks) == 1 and submission.inbox_state is InboxState.OPEN:
        return "delivered"
    return "suspected" if is_suspected else submission.inbox_state.value


def offered(submission: Submission) -> list[InboxState]:
    """The states that the link may move the enquiry to, the likeliest first."""
    states = {
        "open": [InboxState.DONE, InboxState.SPAM],
        "delivered": [InboxState.DONE, InboxState.SPAM],
        "done": [InboxState.OPEN, InboxState.SPAM],
        "spam": [InboxState.OPEN, InboxState.DONE],
        "suspected": [InboxState.OPEN, InboxState.SPAM],
        "settled": [],
    }[standing(submission)]
    is_real = submission.answered_by or submission.is_cleared
    return [state for state in states if not (is_real and state is InboxState.SPAM)]


def clicked(submission: Submission, state: InboxState, now: datetime) -> Submission:
    """The submission after a click on its mark link. Its `spam_reason` is cleared only later, by the release."""
    noted = replace(submission, clicks=(*submission.clicks, Click(state, now)), done=state is InboxState.DONE)
    if state is InboxState.OPEN:
        return noted
    return replace(noted, read=True, spam_reason=SpamReason.MARKED if state is InboxState.SPAM else noted.spam_reason)
