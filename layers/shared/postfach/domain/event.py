"""Something that happened and may deserve a mail: a form post, or an application's event."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import field

from postfach.domain import ids, mail_types
from postfach.domain.address import Address
from postfach.domain.scope import Scope
from postfach.domain.settings import Settings
from postfach.domain.submission import Submission
from postfach.domain.values import Record, Value


class EventState(StrEnum):
    RECEIVED = "received"
    HANDLED = "handled"
    # The handler gave up on it. It keeps its due time until the alert is out.
    FAILED = "failed"
    ERASING = "erasing"


class AccountState(Value):
    """An event's account, and the digest of the address that it had then. The event may name another."""

    id: str
    primary: str


class Event(Record):
    id: str
    scope: Scope
    type: str
    expires_at: datetime
    due_at: datetime | None = None
    # The site's at intake, which decides the week that it is counted in.
    timezone: str = "UTC"
    state: EventState = EventState.RECEIVED
    tries: int = 0
    failed_at: datetime | None = None
    # The person that it is about, and the languages that they prefer.
    email: Address | None = None
    languages: tuple[str, ...] = ()
    submission: Submission | None = None
    template: str | None = None
    account: AccountState | None = None
    data: dict[str, Any] = field(default_factory=dict)
    # These move to the mail in the transaction that creates it.
    secrets: dict[str, Any] = field(default_factory=dict)
    deadline: datetime | None = None
    receipt: str | None = None
    # The digests of the addresses that are related to it: its own, and those that one of its mails was sent on to.
    subjects: tuple[str, ...] = ()
    # The digest of an address that an account left, to be deleted unless something else holds it.
    former_address: str | None = None

    @property
    def created_at(self) -> datetime:
        return ids.time_of(self.id)

    @property
    def express(self) -> bool:
        return mail_types.is_code(self.template)

    def is_confidential(self, settings: Settings) -> bool:
        """Any of a custom mail's data may be a login link."""
        return self.type == mail_types.CUSTOM_MAIL and not settings.keep_content

    def is_about(self, address: Address) -> bool:
        return self.email is not None and self.email.digest == address.digest

    def is_readable(self, now: datetime) -> bool:
        return self.state is not EventState.ERASING and now < self.expires_at


class IdempotencyRecord(Record):
    """Remembers a request for a while, so that its repetition gets the first answer."""

    VERSION = 2

    id: str
    event: str
    expires_at: datetime
    fingerprint: str = ""
