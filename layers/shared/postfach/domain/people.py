"""What is stored about an address."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail import Delivery
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record

CONFIRMATIONS_PER_ADDRESS = 3
_DAY = timedelta(days=1)


class AddressRecord(Record):
    """An address in lower case. It is stored once per tenant, for as long as an event or account relates to it."""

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
    # The hash of the account's address, to which its `account_primary` relation leads.
    primary: str
    locale: str | None = None
    # The positions of the capital letters in the account's spelling of that address.
    capitals: tuple[int, ...] = ()

    def spelling(self, address: Address) -> Address:
        return Address("".join(letter.upper() if at in self.capitals else letter for at, letter in enumerate(address)))


class Suppression(Record, rename={"hash": "digest"}):
    """An address, by its hash, that gets no more mail from a tenant.

    A suppression outlives the mail that caused it, and only that mail stores the address in readable form.
    """

    VERSION = 3

    tenant: Scope
    # The site whose mail caused it, or the tenant if that is not known. Only those with a role there learn of it.
    site: Scope
    hash: str
    cause: Delivery
    since: datetime
    mail: str
    # Set after a complaint about a digest, which is full of spam by its nature. Other mail is still sent.
    only_digests: bool = False

    @property
    def is_complaint(self) -> bool:
        """Whether a spam complaint caused the suppression.

        Only a system admin may lift such a one, as mailing the address again harms every tenant's reputation.
        """
        return self.cause is Delivery.COMPLAINED

    def is_shown_to(self, actor: Actor) -> bool:
        return actor.may(Role.INBOX, self.site)

    def stops(self, template: str) -> bool:
        return not self.only_digests or mail_types.of(template).is_digest


class Confirmations(Record):
    """The times of the recent confirmation mails to one address, from any site.

    They are limited, because anyone can post a stranger's address.
    """

    VERSION = 2

    times: tuple[datetime, ...] = ()

    def one_more(self, now: datetime) -> "Confirmations | None":
        recent = tuple(at for at in self.times if at > now - _DAY)
        return replace(self, times=(*recent, now)) if len(recent) < CONFIRMATIONS_PER_ADDRESS else None

    @property
    def expires_at(self) -> datetime:
        return max(self.times) + _DAY
