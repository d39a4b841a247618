"""What a digest shows. It is read from the submissions when the mail is rendered, so there is no copy to erase."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from postfach.domain.event import Event
from postfach.domain.forms import digests
from postfach.domain.forms.digests import DigestEntry
from postfach.domain.forms.submission import Submission
from postfach.domain.mail import recipients
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.mail_types import SUMMARY
from postfach.domain.tenancy.settings import Settings
from postfach.foundation import clock
from postfach.rendering.enquiry_data import Words
from postfach.services.mark_links import MarkLinks
from postfach.store import events
from postfach.store.forms import digests as digest_store

# The most posts that are ranked for a digest's list. More would take too much of the preparer's minute.
_MAX_RANKED = 10_000
_EXCERPT = 120


def of(job: MailJob, settings: Settings, own_url: str, links: MarkLinks) -> dict[str, Any]:
    count, ranked = 0, list[DigestEntry]()
    for entry, may_be_listed in _entries_for(job, settings):
        count += 1
        if may_be_listed and len(ranked) < _MAX_RANKED:
            ranked.append(entry)
    chosen = digests.likeliest_real(ranked)
    now, period = clock.now(), job.payload.data
    readable = (event for event in events.get_many(chosen) if event.is_readable(now))
    posts = [event for event in readable if event.submission and not event.submission.is_certain_spam]
    inbox = f"{own_url}/admin/inbox"
    if job.payload.template == SUMMARY.name:
        return {
            "limit": period["limit"],
            "until": datetime.fromisoformat(period["until"]),
            "count": count,
            "posts": [_post(event, event.submission, inbox) for event in posts if event.submission],
            "more": count - len(posts),
            "url": f"{inbox}?{urlencode({'form': job.scope.form})}",
        }
    posts = [event for event in posts if event.submission and event.submission.spam_reason]
    senders = Counter(_address(event) for event in posts if event.email)
    return {
        "since": datetime.fromisoformat(period["since"]),
        "count": count,
        "posts": [_suspected(event, event.submission, links) for event in posts if event.submission],
        "senders": [{"email": email, "count": amount} for email, amount in senders.items()],
        "more": count - senders.total(),
        "url": f"{inbox}?{urlencode({'form': job.scope.form, 'show': 'spam'})}",
    }


def _entries_for(job: MailJob, settings: Settings) -> Iterator[tuple[DigestEntry, bool]]:
    """The digest's posts for this job's reader, each with whether it may be listed or only counted.

    A digest that is sent on to another address shows the posts of its first recipient.
    """
    reader = recipients.of_attempt(job, job.attempts[0]).hash if job.attempts else job.payload.to.hash
    has_left = reader not in {to.hash for to in settings.staff}
    is_general = not job.payload.data.get("only_routed") if has_left else reader in {to.hash for to in settings.notify}
    for entry, routed in digest_store.entries(job.event, settings):
        if reader in (entry.routed_to if has_left else routed):
            yield entry, True
        # A post whose route has been removed was not meant for `notify`, so it is counted there but not listed.
        elif is_general and not routed:
            yield entry, not entry.routed_to


def _post(event: Event, submission: Submission, inbox: str) -> dict[str, Any]:
    excerpt = submission.excerpt
    return {
        "name": digests.defused(submission.name[:80]) or None,
        "email": _address(event),
        "excerpt": digests.defused(excerpt if len(excerpt) <= _EXCERPT else excerpt[:_EXCERPT] + "…"),
        "created_at": event.created_at,
        "url": f"{inbox}/{event.id}",
    }


def _suspected(event: Event, submission: Submission, links: MarkLinks) -> dict[str, Any]:
    """A post's entry in the spam digest. It omits the post's text, which would bring the spam into the mailbox."""
    return {
        "email": _address(event),
        "reason": Words(f"spam_reason.{submission.suspicion}"),
        "created_at": event.created_at,
        "mark_url": links.url(event),
    }


def _address(event: Event) -> str | None:
    # A local part may spell a link, as in `example.com/offer?@example.org`.
    return digests.defused(event.email) if event.email and set(event.email) & set("/?#") else event.email
