"""A digest tells a form's owner of the posts that got no notification: an hour's flood, or a day's suspected spam."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from postfach.domain import ids
from postfach.domain.event import Digest, Event
from postfach.domain.forms.submission import Fields
from postfach.domain.mail.mail_types import SPAM_DIGEST, MailType
from postfach.domain.tenancy.settings import ScopeConfig, Settings
from postfach.domain.values import Record, Value

MAX_LISTED = 100
HOUR = timedelta(hours=1)
_MORNING = time(7)
# How long before it is due a digest takes no more posts. This is longer than the handler's timeout, so that every post
# that joins a digest is written before the digest is made.
_CLOSES_BEFORE = timedelta(seconds=70)
_AFTER_THE_HOUR = timedelta(seconds=90)
_LINK_LIKE = re.compile(r"[.。][^\W\d]{2}|:/|\d\.\d+\.\d+\.\d")


class Period(Value):
    since: datetime
    until: datetime
    due_at: datetime


class DigestEntry(Record):
    """Says that a submission is in a digest. The entry stores nothing that the visitor typed."""

    VERSION = 2

    event: str
    ip_hash: str
    # The hashes of the addresses that the form's routes named for this submission.
    routed_to: tuple[str, ...] = ()

    def routed_readers(self, settings: Settings, fields: Fields) -> set[str]:
        """The hashes of the addresses that the form's routes name for this submission now.

        If the routes name none, they are those of the addresses that were named before and are still staff.
        """
        still_staff = [to for to in settings.staff if to.hash in self.routed_to] if self.routed_to else []
        return {to.hash for to in settings.routed(fields) or still_staff}


def open_digest(kind: MailType, post: Event, config: ScopeConfig, now: datetime) -> Event:
    """The digest of the period in which the post arrived or, if that has closed meanwhile, the next open one."""
    # With one day's retention, a post could be gone by the next morning.
    daily = kind is SPAM_DIGEST and post.expires_at - post.created_at >= timedelta(days=2)
    periods = _days(post.created_at, ZoneInfo(post.timezone)) if daily else _hours(post.created_at)
    period = next(period for period in periods if now < period.due_at - _CLOSES_BEFORE)
    settings = config.settings
    return Event(
        digest_id(kind, config.scope, period.due_at),
        config.scope,
        Digest(kind.name, period.since, period.until),
        period.due_at + timedelta(days=settings.retention_days),
        period.due_at,
        settings.timezone,
    )


def digest_id(kind: MailType, form: str, due_at: datetime) -> str:
    return ids.derived(due_at, form, kind.name)


def likeliest_real(entries: Iterable[DigestEntry]) -> list[str]:
    """The posts to list. Each network's first comes before any network's second, so a bot crowds nobody out."""
    seen: Counter[str] = Counter()
    ranked = []
    for entry in entries:
        seen[entry.ip_hash] += 1
        ranked.append((seen[entry.ip_hash], entry))
    ranked.sort(key=lambda pair: (pair[0], seen[pair[1].ip_hash]))
    return [entry.event for _, entry in ranked[:MAX_LISTED]]


def defused(text: str) -> str:
    """The text with its links broken up, so that no mail program or scanner finds one, but a person can read it."""
    return " ".join(re.sub("([.。:])", r"[\1]", word) if _LINK_LIKE.search(word) else word for word in text.split())


def _hours(first: datetime) -> Iterator[Period]:
    start = first.replace(minute=0, second=0, microsecond=0)
    return (Period(start + n * HOUR, start + (n + 1) * HOUR, start + (n + 1) * HOUR + _AFTER_THE_HOUR) for n in count())


def _days(first: datetime, zone: ZoneInfo) -> Iterator[Period]:
    def moment(days: int, at: time = time()) -> datetime:
        return datetime.combine(first.astimezone(zone).date() + timedelta(days), at, zone).astimezone(UTC)

    return (Period(moment(n), moment(n + 1), moment(n + 1, _MORNING)) for n in count())
