"""Daily limits on what a form or a site may store.

An instance remembers the counts that it has seen, so it refuses a flood without writing anything.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from postfach.domain.alerts import AlertKind
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.runtime.sweep import isolated
from postfach.runtime.web import HttpError, Problem
from postfach.services.alerts import form_alerts
from postfach.store.dynamo import counters

DAY = timedelta(days=1)


class OverLimit(HttpError):
    def __init__(
        self, message: str, until: datetime | None, alert: AlertKind | None = None, wording: str = "rate_limited"
    ) -> None:
        """`wording` names the text for a visitor, among the translations that begin with `error.`."""
        wait = {"Retry-After": str(math.ceil((until - clock.now()).total_seconds()))} if until else {}
        super().__init__(429, Problem("RATE_LIMITED", message), headers=wait)
        self.alert, self.wording = alert, wording


class Counts:
    """The counters of one item, as this instance has last seen them."""

    def __init__(self, name: counters.Name, until: datetime, trusted_for: timedelta = DAY) -> None:
        self._name, self._until, self._trusted_for = name, until, trusted_for
        self._seen: dict[str, tuple[int, datetime]] = {}

    def __getitem__(self, counter: str) -> int:
        count, trusted_until = self._seen.get(counter, (0, clock.now()))
        return count if clock.now() < trusted_until else 0

    def add(self, amounts: Mapping[str, int]) -> None:
        for counter, count in counters.add(self._name, self._until, amounts).items():
            self._seen[counter] = count, clock.now() + self._trusted_for


class Limit(NamedTuple):
    counts: Counts
    counter: str
    # What a request adds to the counter, and how high the counter may stand before that.
    amount: int
    highest: int
    refusal: OverLimit


@contextlib.contextmanager
def spending(*limits: Limit) -> Iterator[None]:
    """Adds to each limit's counter, or raises the refusal of the first limit that is reached.

    An error within the block gives back what was added.
    """
    _check(limits, is_added=False)
    _add(limits, 1)
    try:
        _check(limits, is_added=True)
        yield
    except Exception:
        _add(limits, -1)
        raise


def _check(limits: tuple[Limit, ...], is_added: bool) -> None:
    for limit in limits:
        if limit.counts[limit.counter] - (limit.amount if is_added else 0) > limit.highest:
            raise limit.refusal


def _add(limits: tuple[Limit, ...], sign: int) -> None:
    by_item = defaultdict[Counts, dict[str, int]](dict)
    for limit in reversed(limits):
        by_item[limit.counts][limit.counter] = sign * limit.amount
    for counts, amounts in by_item.items():
        counts.add(amounts)


class LimitAlerts:
    """Tells the operator once a day of each kind of limit that a form or a site has reached."""

    def __init__(self) -> None:
        self._told_until: dict[AlertKind, datetime] = {}

    def tell(self, scope: Scope, refusal: OverLimit) -> None:
        now = clock.now()
        if refusal.alert and self._told_until.get(refusal.alert, now) <= now:
            # After an error, the next refusal tries again.
            with isolated(None):
                form_alerts.raise_once_a_day(refusal.alert, scope, now)
                self._told_until[refusal.alert] = counters.end_of(DAY, now)
