"""What SES has reported on a site's application mail, today and yesterday."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from postfach.domain.mail.reputation import BOUNCED, COMPLAINED, REPORTED
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted

_DAY = timedelta(days=1)
_NOTHING = dict.fromkeys([REPORTED, BOUNCED, COMPLAINED], 0)


def add(site: Scope, now: datetime, amounts: Mapping[str, int]) -> Counter[str]:
    """Adds to a site's counts of the day, and returns them. They are stored until the end of the next day."""
    return counters.add((Counted.REPUTATION, site), counters.end_of(_DAY, now) + _DAY, {**_NOTHING, **amounts})


def yesterday(site: Scope, now: datetime) -> Counter[str]:
    return add(site, now - _DAY, {})


def forget(site: Scope, now: datetime) -> None:
    for day in (now, now - _DAY):
        add(site, day, {kind: -amount for kind, amount in add(site, day, {}).items()})
