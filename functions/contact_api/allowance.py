"""A form's limits on posts: per network and ten minutes, per network and day, and per day.

A post costs one write, to its network's counters. The form's own counter is brought up to date now and then. An
instance remembers every count that it has seen, so it refuses a flood without writing anything.
"""

import math
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from postfach.domain.alerts import AlertKind
from postfach.domain.scope import Scope
from postfach.domain.settings import Settings
from postfach.runtime.web import HttpError, Problem
from postfach.store import counters

WINDOW = timedelta(minutes=10)
DAY = timedelta(days=1)
_NETWORKS = 10
# An instance reports to the form's counter at the latest when it has used this share of the allowance.
_UNREPORTED_SHARE = 0.02


class Charge(NamedTuple):
    network: str
    # None are left where an upload grant has paid for the post.
    units: int
    # Posts with a solved captcha have an allowance of their own.
    solved: bool
    at: datetime

    @property
    def kind(self) -> str:
        return "solved" if self.solved else "plain"

    @property
    def window(self) -> str:
        return f"until{counters.end_of(WINDOW, self.at):%H%M}"


class OverLimit(HttpError):
    def __init__(self, message: str, wait: timedelta, alert: AlertKind | None = None) -> None:
        retry_after = {"Retry-After": str(math.ceil(wait.total_seconds()))}
        super().__init__(429, Problem("RATE_LIMITED", message), headers=retry_after)
        self.alert = alert


class Allowance:
    """Of one form, for one day."""

    def __init__(self, form: Scope, ends_at: datetime, report_every: timedelta) -> None:
        self._form, self._ends_at, self._report_every = form, ends_at, report_every
        self._used: Counter[str] = Counter()
        self._unreported: Counter[str] = Counter()
        self._report_at = ends_at - DAY
        self._networks: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def take(self, charge: Charge, settings: Settings) -> None:
        """Raises `OverLimit`, and then has taken nothing."""
        if not charge.units:
            return
        self._check(charge, settings, taken=False)
        self._add(charge, 1)
        if charge.at >= self._report_at or self._unreported.total() >= _UNREPORTED_SHARE * settings.posts_per_day:
            self._report(charge.at)
        try:
            self._check(charge, settings, taken=True)
        except OverLimit:
            self.give_back(charge)
            raise

    def give_back(self, charge: Charge) -> None:
        if charge.units:
            self._add(charge, -1)
        if self._unreported[charge.kind] < 0:
            self._report(charge.at)

    def _check(self, charge: Charge, settings: Settings, taken: bool) -> None:
        """The last post that fits may reach past a limit."""
        network, own = self._networks.get(charge.network, Counter[str]()), charge.units * taken
        rest_of_day = self._ends_at - charge.at
        if self._used[charge.kind] - own >= settings.posts_per_day:
            raise OverLimit("This form takes no more posts today.", rest_of_day, AlertKind.FORM_LIMIT)
        if network[charge.kind] - own >= max(1, settings.posts_per_day // _NETWORKS):
            raise OverLimit("There were too many posts from your network today.", rest_of_day, AlertKind.NETWORK_LIMIT)
        if network[charge.window] - taken >= settings.posts_per_10_minutes:
            message = "There were too many posts from your network. Try again in a few minutes."
            raise OverLimit(message, counters.end_of(WINDOW, charge.at) - charge.at)

    def _add(self, charge: Charge, sign: int) -> None:
        amounts = {charge.window: sign, charge.kind: sign * charge.units}
        counts = counters.add(("posts", self._form.form, charge.network), self._ends_at, amounts)
        dict.update(self._networks[charge.network], counts)
        for form_counts in (self._used, self._unreported):
            form_counts[charge.kind] += sign * charge.units

    def _report(self, now: datetime) -> None:
        dict.update(self._used, counters.add(("posts", self._form.form), self._ends_at, self._unreported))
        self._unreported.clear()
        self._report_at = now + self._report_every
