"""A mail to one recipient. `lifecycle` moves it."""

import hashlib
from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import field

from postfach.domain import ids, mail_types
from postfach.domain.address import Address
from postfach.domain.outcome import Verdict
from postfach.domain.scope import Scope
from postfach.domain.submission import File
from postfach.domain.trouble import Trouble
from postfach.domain.values import Record, Value


class Status(StrEnum):
    REQUESTED = "requested"
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"


class Delivery(StrEnum):
    """What became of a sent mail. A later member outranks an earlier one, whichever is reported first."""

    DELAYED = "delayed"
    DELIVERED = "delivered"
    BOUNCED = "bounced"
    COMPLAINED = "complained"


class Attempt(Value):
    at: datetime
    verdict: Verdict = Verdict.UNKNOWN
    answer: str = ""
    # Set once the mail has gone on to another address.
    to: Address | None = None


class Mail(Record):
    id: str
    scope: Scope
    template: str
    to: Address
    deadline: datetime
    expires_at: datetime
    retry_seconds: tuple[int, ...]
    languages: tuple[str, ...] = ()
    timezone: str = "UTC"
    # What the template sees beside the event's data. The secrets move to the body when it is rendered.
    data: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, Any] = field(default_factory=dict)
    # It holds a code or the like: wiped as soon as it is finished, and in no backup.
    sensitive: bool = False
    # It is shown nowhere and goes to nobody else: wiped once it is sent, or some days after it has failed.
    confidential: bool = False
    wiped: bool = False

    status: Status = Status.REQUESTED
    # When it may be claimed, and when the schedule next looks at it.
    not_before: datetime | None = None
    due_at: datetime | None = None
    claim: str | None = None
    tries: int = 0
    retry_count: int = 0
    # Delayed hints since the schedule last queued it.
    hops: int = 0
    # Rises with each retry by an admin, so that late news of an earlier round is not taken for this one's.
    round: int = 0
    attempts: tuple[Attempt, ...] = ()

    versions: dict[str, str] = field(default_factory=dict)
    fallbacks: tuple[str, ...] = ()
    has_files: bool = False
    # It goes without any file, or without those with these numbers, which the bucket lacks.
    files_refused: bool = False
    missing_files: tuple[int, ...] = ()

    sent_at: datetime | None = None
    provider_id: str | None = None
    delivery: Delivery | None = None
    failed_at: datetime | None = None
    reason: Trouble | None = None
    detail: str = ""
    # What the operator has yet to hear, and since when.
    alerts: dict[Trouble, datetime] = field(default_factory=dict)

    @property
    def event(self) -> str:
        return event_of(self.id)

    @property
    def created_at(self) -> datetime:
        return ids.time_of(self.id)

    @property
    def express(self) -> bool:
        return mail_types.is_code(self.template)

    @property
    def finished(self) -> bool:
        return self.status in (Status.SENT, Status.FAILED)

    @property
    def undelivered(self) -> bool:
        return self.delivery in (Delivery.BOUNCED, Delivery.COMPLAINED)

    @property
    def recipients(self) -> set[Address]:
        """Of this round and the earlier ones."""
        return {self.to, *(attempt.to for attempt in self.attempts if attempt.to)}

    def carries(self, file: File) -> bool:
        return file.attachable and not self.files_refused and file.number not in self.missing_files

    def went_to(self, address: Address) -> bool:
        return address.digest in {to.digest for to in self.recipients}

    def is_personal_to(self, address: Address) -> bool:
        """A notification is not: who was notified is about the staff's work."""
        return not mail_types.is_for_staff(self.template) and self.went_to(address)

    def attempts_to(self, address: Address) -> tuple[Attempt, ...]:
        return tuple(attempt for attempt in self.attempts if (attempt.to or self.to).digest == address.digest)

    @property
    def held(self) -> bool:
        return self.status is Status.PENDING and self.reason is Trouble.HELD


class Body(Record):
    """A rendered mail, kept apart so that the mail's many writes stay small."""

    subject: str
    html: str
    text: str
    reply_to: Address | None = None
    reply_name: str = ""
    files: tuple[File, ...] = ()
    sensitive: bool = False


def mail_id(event: str, template: str, to: Address, nonce: str = "") -> str:
    """The same for the same request, so that making it twice cannot send twice."""
    return f"{event}-{hashlib.sha256(f'{template} {to.lower()} {nonce}'.encode()).hexdigest()[:12]}"


def event_of(mail: str) -> str:
    return mail.partition("-")[0]
