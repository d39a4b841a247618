"""How much of each day's allowances a site's applications have used. A day ends at midnight UTC."""

from datetime import datetime, timedelta
from enum import StrEnum

from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted

_DAY = timedelta(days=1)


class Kind(StrEnum):
    """What a site's allowances count. Each kind has an allowance of its own, of the size `mails_per_day`."""

    MAILS = "mails"
    CODES = "codes"
    # Events that bring no mail.
    ACCOUNT_CHANGES = "account changes"
    # Mails whose allowance an application has got back by canceling them.
    REFUNDS = "refunds"

    @property
    def counter(self) -> str:
        return self.name.lower()


def start_of_day(moment: datetime) -> datetime:
    return end_of_day(moment) - _DAY


def end_of_day(moment: datetime) -> datetime:
    return counters.end_of(_DAY, moment)


def name(site: Scope) -> counters.Name:
    return Counted.MAILS, site


def give_back(site: Scope, day: datetime, mails: int) -> None:
    counters.add(name(site), end_of_day(day), {Kind.MAILS.counter: -mails})
