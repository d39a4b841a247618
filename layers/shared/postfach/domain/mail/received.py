"""A mail that came to an enquiry's reply address, and who counts as the office in it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from msgspec.structs import replace

from postfach.domain import mail_providers
from postfach.domain.address import Address
from postfach.domain.forms.submission import File, ReceivedText, Submission
from postfach.domain.mail import conversation
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings
from postfach.domain.values import Record, Value

MAX_PER_ENQUIRY = 50
MAX_BYTES = 25 * 2**20
# How many bytes of received text an enquiry's item keeps for searching: in total, and at least per mail.
_SEARCHED_BYTES, _LEAST_SEARCHED_BYTES = 60_000, 500
# How often the office is told of messages that it has not got, and how often a mail that is left out is noted.
_QUIET = timedelta(hours=1)


class Kind(StrEnum):
    # From the office to the visitor.
    ANSWER = "answer"
    # From the office, and not to the visitor.
    NOTE = "note"
    # From anyone else.
    MESSAGE = "message"


class Head(Value):
    """What a received mail's headers say."""

    # A hash that is the same for each delivery of one mail.
    id: str
    sender: Address
    sender_name: str
    # The addresses in `To` and `Cc`.
    recipients: tuple[Address, ...]
    subject: str
    # The Message-ID, or empty if it is malformed.
    message_id: str
    # Whether SPF, DKIM or DMARC has passed for the sender's own domain.
    is_verified: bool
    fails_dmarc: bool
    has_virus: bool

    def others_than(self, reply_domain: str) -> list[Address]:
        """The recipients but for Postfach's own addresses."""
        return [one for one in self.recipients if not (one.domain == reply_domain and one.lower().startswith("reply+"))]

    def names(self, address: Address) -> bool:
        """Whether that person wrote the mail or was sent it."""
        return address.hash in {one.hash for one in (self.sender, *self.recipients)}


class Body(Value):
    # What the sender wrote, and the history that they quoted.
    text: str = ""
    quoted: str = ""
    files: tuple[File, ...] = ()
    # False if the mail could not be read, or has more text or files than are shown.
    is_whole: bool = False


class ReceivedMail(Record):
    event: str
    scope: Scope
    at: datetime
    kind: Kind
    head: Head
    body: Body
    # The whole mail as it came. One with a virus is not kept.
    source: File | None

    def goes_with(self, other: Address, visitor: Address) -> bool:
        """Whether erasing `other` also erases this mail: they wrote it, or it answers them and not the visitor."""
        is_answered = self.kind is Kind.ANSWER and self.head.names(other) and not self.head.names(visitor)
        return self.head.sender.hash == other.hash or is_answered

    @property
    def stored_files(self) -> list[File]:
        return [*self.body.files, *filter(None, [self.source])]


class Parties(Value):
    """The two sides of an enquiry, as sets of address hashes and of domains."""

    visitor: frozenset[str]
    office: frozenset[str]
    office_domains: frozenset[str]

    @classmethod
    def of(cls, submission: Submission, jobs: list[MailJob], settings: Settings) -> Self:
        notified = [*settings.recipients(submission.fields), *(j.payload.to for j in conversation.notifications(jobs))]
        office = [*notified, *filter(None, [settings.reply_to])]
        hashes = frozenset(one.hash for one in office)
        # A reply may have gone to the visitor's corrected address.
        corrected = {job.payload.to.hash for job in conversation.replies(jobs)} - hashes
        visitor = frozenset(corrected | ({submission.email.hash} if submission.email else set()))
        return cls(visitor, hashes, frozenset(one.domain for one in office if not mail_providers.is_public(one.domain)))

    def kind_of(self, head: Head) -> Kind:
        if head.fails_dmarc or not self._is_office(head.sender):
            return Kind.MESSAGE
        return Kind.ANSWER if any(one.hash in self.visitor for one in head.recipients) else Kind.NOTE

    def has_reached_office(self, head: Head, unread: Iterable[Address]) -> bool:
        """Whether a mail is addressed to the office. An address in `unread` counts only if the form notifies it."""
        passed_over = {one.hash for one in unread} - self.office
        return any(self._is_office(one) and one.hash not in passed_over for one in head.recipients)

    def _is_office(self, address: Address) -> bool:
        return address.hash not in self.visitor and (
            address.hash in self.office or address.domain in self.office_domains
        )


def has_room(submission: Submission, size: int) -> bool:
    return len(submission.received) < MAX_PER_ENQUIRY and size <= MAX_BYTES


def is_quiet(since: datetime | None, now: datetime) -> bool:
    return since is not None and now < since + _QUIET


def after_mail(submission: Submission, kind: Kind, sender: Address, now: datetime) -> Submission:
    """The submission after it has received a mail, whether or not the mail is stored. Spam stays in the spam."""
    moved_on = replace(submission, turns=submission.turns + 1)
    match kind:
        case Kind.ANSWER:
            return replace(moved_on, done=True, read=True, answered_by=sender, is_decided=True, is_reply_lost=False)
        case Kind.MESSAGE:
            is_decided = submission.is_decided and bool(submission.spam_reason)
            return replace(moved_on, done=False, read=False, reopened_at=now, is_decided=is_decided)
    return submission


def keeping(submission: Submission, mail: ReceivedMail) -> Submission:
    room = max(_SEARCHED_BYTES - sum(len(one.text.encode()) for one in submission.received), _LEAST_SEARCHED_BYTES)
    whole = "\n".join([mail.body.text, mail.head.sender_name, *(one.name for one in mail.body.files)])
    searched = ReceivedText(mail.head.id, whole.encode()[:room].decode(errors="ignore"))
    return replace(submission, received=(*submission.received, searched))


def without(submission: Submission, gone: list[ReceivedMail]) -> Submission:
    names = {mail.head.id for mail in gone}
    return replace(submission, received=tuple(one for one in submission.received if one.id not in names))
