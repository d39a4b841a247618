"""A form's limits on posts: per network and ten minutes, per network and day, and per day.

A post costs one write, to its network's counters. The form's own counter is brought up to date now and then.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, timedelta

from postfach import clock
from postfach.domain.alerts import AlertKind
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings
from postfach.services.allowance import DAY, Counts, Limit, OverLimit, spending
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted

WINDOW = timedelta(minutes=10)
_NETWORKS = 10
# An instance reports to the form's counter at the latest when it has used this share of the allowance.
_UNREPORTED_SHARE = 0.02


class _BatchedCounts(Counts):
    def __init__(self, name: counters.Name, until: datetime, report_every: timedelta) -> None:
        super().__init__(name, until)
        self._report_every, self._report_at, self._unreported = report_every, until - DAY, Counter[str]()
        self.max_unreported = 0.0

    def __getitem__(self, counter: str) -> int:
        return super().__getitem__(counter) + self._unreported[counter]

    def add(self, amounts: Mapping[str, int]) -> None:
        self._unreported.update(amounts)
        is_due = clock.now() >= self._report_at or self._unreported.total() >= self.max_unreported
        if is_due or min(self._unreported.values()) < 0:
            super().add(self._unreported)
            self._report_at, self._unreported = clock.now() + self._report_every, Counter()


class Allowance:
    """One form's limits for one day."""

    def __init__(self, form: Scope, ends_at: datetime, report_every: timedelta) -> None:
        self._name, self._ends_at = (Counted.POSTS, form.form), ends_at
        self._form, self._networks = _BatchedCounts(self._name, ends_at, report_every), dict[str, Counts]()

    def spending(self, settings: Settings, network: str, units: int, solved: bool) -> AbstractContextManager[None]:
        """Charges a post to the limits or raises `OverLimit`. An error within the block gives the charge back.

        The last post that fits may reach past a limit. Posts with a solved captcha have daily limits of their own,
        and so have those without a network, which the site's own server has relayed.
        """
        if not units:
            return nullcontext()
        kind = "relayed" if not network else "solved" if solved else "plain"
        window_end = counters.end_of(WINDOW, clock.now())
        own = self._networks.get(network) or Counts((*self._name, network), self._ends_at)
        # Networks are remembered only until the form is full, so a flood from ever new ones cannot fill the memory.
        if self._form[kind] < settings.posts_per_day:
            self._networks[network] = own
        self._form.max_unreported = _UNREPORTED_SHARE * settings.posts_per_day
        too_many = "There were too many posts from your network"
        form_is_full = OverLimit("This form takes no more posts today.", self._ends_at, AlertKind.FORM_LIMIT)
        network_is_full = OverLimit(f"{too_many} today.", self._ends_at, AlertKind.NETWORK_LIMIT)
        too_fast = OverLimit(f"{too_many}. Try again in a few minutes.", window_end)
        of_network = [
            Limit(own, kind, units, max(1, settings.posts_per_day // _NETWORKS) - 1, network_is_full),
            Limit(own, f"until{window_end:%H%M}", 1, settings.posts_per_10_minutes - 1, too_fast),
        ]
        of_form = Limit(self._form, kind, units, settings.posts_per_day - 1, form_is_full)
        return spending(of_form, *(of_network if network else []))
