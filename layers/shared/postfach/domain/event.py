"""An event is something that happened and may deserve a job. `event_lifecycle` changes its state."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import field

from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.alerts import AlertKind
from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import Priority
from postfach.domain.mail import mail_types
from postfach.domain.mail.composition import Composition
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record, Value


class EventState(StrEnum):
    RECEIVED = "received"
    HANDLED = "handled"
    FAILED = "failed"
    ERASING = "erasing"


class AccountState(Value):
    """The id of an event's account, and the hash of its address at the time. Events of version 0.1.0 have neither."""

    id: str | None
    primary: str | None


class AccountEvent(Value, tag="account", tag_field="kind"):
    """The payload of an event that an application sent."""

    type: str
    # The next five fields are set if the event deserves a mail.
    template: str | None = None
    email: Address | None = None
    languages: tuple[str, ...] = ()
    account: AccountState | None = None
    deadline: datetime | None = None
    data: dict[str, Any] = field(default_factory=dict)
    # The secrets move to the mail in the transaction that creates it. If the event fails, only their names stay.
    secrets: dict[str, Any] = field(default_factory=dict)
    # The hash of an address that the account gave up. The address is deleted unless something else relates to it.
    former_address: str | None = None


class Digest(Value, tag="digest", tag_field="kind"):
    """The payload of a digest's event: the period in which a form's posts got no notification."""

    template: str
    since: datetime
    until: datetime


class FormAlert(Value, tag="form_alert", tag_field="kind"):
    alert: AlertKind
    # The id of the webhook that the alert is about. Empty if the alert is about the event's scope itself.
    about: str = ""


class TrialMail(Value, tag="test_mail", tag_field="kind"):
    """The payload of a test mail, which a user sends to themselves to see how it arrives."""

    email: Address


class TrialCall(Value, tag="test_call", tag_field="kind"):
    """The payload of a webhook's test call."""


Payload = Submission | AccountEvent | Composition | Digest | FormAlert | TrialMail | TrialCall


class Event(Record):
    VERSION = 6

    id: str
    scope: Scope
    payload: Payload
    expires_at: datetime
    due_at: datetime | None = None
    # The site's time zone when the event came in, which decides the week that the event is counted in.
    timezone: str = "UTC"
    state: EventState = EventState.RECEIVED
    # Whether the event came in a burst, so that it and its jobs give way to other work.
    bulk: bool = False
    tries: int = 0
    failed_at: datetime | None = None
    idempotency_record: str | None = None
    # The id of the API key with which an application sent the event.
    key: str | None = None
    # The hashes of the addresses related to the event: its own, and those that one of its mails was sent on to.
    address_hashes: tuple[str, ...] = field(default=(), name="subjects")

    @property
    def created_at(self) -> datetime:
        return ids.time_of(self.id)

    @property
    def submission(self) -> Submission | None:
        return self.payload if isinstance(self.payload, Submission) else None

    @property
    def account_event(self) -> AccountEvent | None:
        return self.payload if isinstance(self.payload, AccountEvent) else None

    @property
    def composition(self) -> Composition | None:
        return self.payload if isinstance(self.payload, Composition) else None

    @property
    def scheduled_at(self) -> datetime | None:
        return self.composition.scheduled_at if self.composition else None

    @property
    def starts_at(self) -> datetime:
        return self.scheduled_at or self.created_at

    @property
    def is_application_mail(self) -> bool:
        return bool(self.composition or (self.account_event and self.account_event.template))

    @property
    def is_stopped(self) -> bool:
        """Whether a backup stopped the event before it was handled.

        Such an event has the state `failed`, but unlike one that crashed the handler, it has no `failed_at`.
        """
        return self.state is EventState.FAILED and not self.failed_at

    @property
    def has_files(self) -> bool:
        if submission := self.submission:
            return bool(submission.files or submission.has_reply_files or submission.received)
        return bool(self.composition and self.composition.has_files)

    @property
    def email(self) -> Address | None:
        """The address of the one person whom the event is about, if there is such a person."""
        return self.payload.email if isinstance(self.payload, Submission | AccountEvent | TrialMail) else None

    @property
    def deadline(self) -> datetime | None:
        return self.account_event.deadline if self.account_event else None

    @property
    def priority(self) -> Priority:
        if self.account_event and mail_types.of(self.account_event.template or "").express:
            return Priority.EXPRESS
        return Priority.BULK if self.bulk else Priority.NORMAL

    @property
    def is_custom_mail(self) -> bool:
        """Whether an application chose what the mail says, by composing it or by naming a template."""
        return bool(self.composition or (self.account_event and self.account_event.type == mail_types.CUSTOM_MAIL))

    @property
    def holds_secret(self) -> bool:
        """Whether the event has data under a secret name, such as a code."""
        if self.composition:
            return self.composition.holds_secret
        return bool(self.account_event and self.account_event.secrets)

    def is_about(self, address: Address) -> bool:
        people = self.composition.people if self.composition else [self.email]
        return any(person and person.hash == address.hash for person in people)

    def is_readable(self, now: datetime) -> bool:
        return self.state is not EventState.ERASING and now < self.expires_at


class IdempotencyRecord(Record):
    """Remembers a request for a while, so that its repetition gets the first answer."""

    VERSION = 3

    id: str
    event: str
    expires_at: datetime
    fingerprint: str = ""
    # For a batch: the positions of the mails that have been stored, and whether that is all of them. A repeated request
    # must not store a mail again that was erased since.
    stored: tuple[int, ...] = ()
    is_complete: bool = False

    def is_valid(self, now: datetime) -> bool:
        """Whether the record has not yet expired. DynamoDB leaves an expired record in the table for days."""
        return now < self.expires_at
