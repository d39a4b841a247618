"""What a digest shows. It is read from the submissions when the mail is rendered, so there is no copy to erase."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from postfach import clock
from postfach.domain import digests, recipients
from postfach.domain.digests import DigestEntry
from postfach.domain.event import Event
from postfach.domain.mail import MailJob
from postfach.domain.mail_types import SUMMARY
from postfach.domain.settings import Settings
from postfach.domain.submission import Submission
from postfach.store import digests as digest_store
from postfach.store import events

# More would take too much of the preparer's minute.
_MAX_RANKED = 10_000
_EXCERPT = 120


def of(job: MailJob, settings: Settings, own_url: str) -> dict[str, Any]:
    theirs = _entries_for(job, settings)
    ranked = list(islice(theirs, _MAX_RANKED))
    chosen, count = digests.likeliest_real(ranked), len(ranked) + sum(1 for _ in theirs)
    now, period = clock.now(), job.payload.data
    readable = (event for event in events.get_many(chosen) if event.is_readable(now))
    posts = [event for event in readable if event.submission and not event.submission.is_known_spam]
    inbox = f"{own_url}/admin/inbox"
    if job.payload.template == SUMMARY.name:
        return {
            "form": job.scope.form,
            "limit": period["limit"],
            "until": datetime.fromisoformat(period["until"]),
            "count": count,
            "posts": [_post(event, event.submission, inbox) for event in posts if event.submission],
            "more": count - len(posts),
            "url": f"{inbox}?{urlencode({'form': job.scope.form})}",
        }
    senders = Counter(_address(event) for event in posts if event.email)
    return {
        "form": job.scope.form,
        "since": datetime.fromisoformat(period["since"]),
        "count": count,
        "senders": [{"email": email, "count": amount} for email, amount in senders.items()],
        "more": count - senders.total(),
        "url": f"{inbox}?{urlencode({'form': job.scope.form, 'show': 'spam'})}",
    }


def _entries_for(job: MailJob, settings: Settings) -> Iterator[DigestEntry]:
    """Each reader hears of the posts that are theirs. Whoever it is sent on to stands in for its first reader."""
    reader = recipients.of_attempt(job, job.attempts[0]).digest if job.attempts else job.payload.to.digest
    has_left = reader not in {to.digest for to in settings.staff}
    was_in_notify = not job.payload.data.get("only_routed")
    for entry, readers in digest_store.entries(job.event, settings):
        was_theirs = reader in entry.routed_to if entry.routed_to else was_in_notify
        if was_theirs if has_left else reader in readers:
            yield entry


def _post(event: Event, submission: Submission, inbox: str) -> dict[str, Any]:
    excerpt = submission.excerpt
    return {
        "name": digests.defused(submission.name[:80]) or None,
        "email": _address(event),
        "excerpt": digests.defused(excerpt if len(excerpt) <= _EXCERPT else excerpt[:_EXCERPT] + "…"),
        "created_at": event.created_at,
        "url": f"{inbox}/{event.id}",
    }


def _address(event: Event) -> str | None:
    # A local part may spell a link, as in `example.com/offer?@example.org`.
    return digests.defused(event.email) if event.email and set(event.email) & set("/?#") else event.email
