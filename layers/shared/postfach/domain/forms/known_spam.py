"""What a site remembers of the posts that a person has marked as spam: hashes of their address and message.

The hashes have no key, so they also match after a restore into another stack.
"""

import hashlib
from collections.abc import Iterable
from datetime import datetime, timedelta

from postfach.domain.forms.submission import Submission
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record

KEPT = timedelta(days=90)
# A shorter message may be one that the form has prefilled.
_SHORTEST_MESSAGE = 200
# Forgetting deletes a hash and its partners in the transaction that releases a post, which takes 100 items.
MAX_PARTNERS = 15


class KnownSpam(Record):
    """The hash of a sender's address or of a message that was marked as spam on a form."""

    form: Scope
    hash: str
    is_address: bool
    marked_at: datetime
    # For an address, the latest messages that were marked with it. A message names only its latest address, so that no
    # address is kept beyond its own time.
    partners: tuple[str, ...] = ()

    def holds(self, now: datetime) -> bool:
        return now < self.marked_at + KEPT


def message_hash(submission: Submission) -> str:
    return hashlib.sha256(" ".join(["message", "".join(submission.message.casefold().split())]).encode()).hexdigest()


def has_telling_message(submission: Submission) -> bool:
    return len(submission.message.strip()) >= _SHORTEST_MESSAGE


def hashes(submission: Submission) -> list[str]:
    """The hashes by which a post may be known."""
    return [*([submission.email.hash] if submission.email else []), message_hash(submission)]


def with_partners(stored: Iterable[KnownSpam]) -> set[str]:
    return {hashed for one in stored for hashed in (one.hash, *one.partners)}
