"""What is kept about an address."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail import Delivery
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record

CONFIRMATIONS_PER_ADDRESS = 3
_DAY = timedelta(days=1)


class AddressRecord(Record):
    """Stored once per tenant, in lower case, for as long as a relation holds it."""

    address: Address


class EventSubject(Record):
    """Relates an address to an event about that person."""

    event: str


class AccountPrimary(Record):
    """Relates an address to the account that it belongs to."""

    site: Scope
    account: str


class Account(Record):
    VERSION = 2

    site: Scope
    id: str
    # The hash at the other end of its `account_primary` relation.
    primary: str
    locale: str | None = None
    # Where its spelling of that address has capitals.
    capitals: tuple[int, ...] = ()

    def spelling(self, address: Address) -> Address:
        return Address("".join(letter.upper() if at in self.capitals else letter for at, letter in enumerate(address)))


class Suppression(Record, rename={"hash": "digest"}):
    """Outlives the mail that caused it. Only that mail holds the address in readable form."""

    VERSION = 2

    tenant: Scope
    hash: str
    cause: Delivery
    since: datetime
    mail: str
    # After a complaint about a digest, which is full of spam by its nature.
    only_digests: bool = False

    def stops(self, template: str) -> bool:
        return not self.only_digests or mail_types.of(template).is_digest


class Confirmations(Record):
    """The confirmations that an address got lately, from any site. Anyone can post a stranger's address."""

    VERSION = 2

    times: tuple[datetime, ...] = ()

    def one_more(self, now: datetime) -> "Confirmations | None":
        recent = tuple(at for at in self.times if at > now - _DAY)
        return replace(self, times=(*recent, now)) if len(recent) < CONFIRMATIONS_PER_ADDRESS else None

    @property
    def expires_at(self) -> datetime:
        return max(self.times) + _DAY
