"""Bounds the mail that people address themselves, as all tenants share the sender's reputation."""

import hashlib
from collections.abc import Iterable
from datetime import date

from msgspec import field
from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record

NEW_RECIPIENTS_PER_DAY = 20


class Addressed(Record):
    """A tenant's counts for one UTC day of the mails that its users sent by hand and the recipients that they added.

    The record is saved in one transaction with the change that it counts.
    """

    tenant: Scope
    day: date
    # By site, the mails that count towards `replies_per_day`.
    mails: dict[str, int] = field(default_factory=dict)
    # The new recipients, as hashes that mean nothing on another day. An address counts once, however often it is given.
    recipients: tuple[str, ...] = ()

    def with_mail(self, site: Scope, limit: int) -> "Addressed":
        if (sent := self.mails.get(site, 0)) >= limit:
            raise Invalid("addressed.replies_per_day", most=limit)
        return replace(self, mails=self.mails | {str(site): sent + 1})

    def with_recipients(self, new: Iterable[Address]) -> "Addressed":
        hashes = {hashlib.sha256(f"{self.day} {to.hash}".encode()).hexdigest()[:16] for to in new}
        if len(recipients := {*self.recipients, *hashes}) > NEW_RECIPIENTS_PER_DAY:
            raise Invalid("addressed.new_recipients", most=NEW_RECIPIENTS_PER_DAY)
        return replace(self, recipients=tuple(sorted(recipients)))
