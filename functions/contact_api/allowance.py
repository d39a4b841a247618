"""A form's limits on posts: per network and ten minutes, per network and day, and per day.

A post costs one write, to its network's counters. The form's own counter is brought up to date now and then.
"""

import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from postfach.domain.alerts import AlertKind
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings
from postfach.foundation import clock
from postfach.services.allowance import DAY, Counts, Limit, OverLimit, spending
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted

WINDOW = timedelta(minutes=10)
_NETWORKS = 10
# The prefix of the upload grants' counter names.
_GRANTS = "grants_"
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

    def spending(
        self, settings: Settings, network: str, units: int, solved: bool, is_granted: bool = False
    ) -> AbstractContextManager[None]:
        """Charges a post to the limits or raises `OverLimit`. An error within the block gives the charge back.

        The last post that fits may reach past a limit, and so may one whose files were granted. Posts with a solved
        captcha have daily limits of their own, and so have those without a network, which a server has relayed.
        """
        limits = self._limits(settings, network, units, "relayed" if not network else "solved" if solved else "plain")
        return spending(*(limit._replace(highest=sys.maxsize) if is_granted else limit for limit in limits))

    def granting(self, settings: Settings, network: str, units: int, solved: bool) -> AbstractContextManager[None]:
        """Charges an upload grant to the grants' limits, provided that its post would fit the limits for posts.

        Grants have limits of their own, so those that are never used stop no post without files.
        """
        kind = "solved" if solved else "plain"
        of_posts = (limit._replace(amount=0) for limit in self._limits(settings, network, units, kind))
        return spending(*of_posts, *self._limits(settings, network, units, kind, _GRANTS))

    def _limits(self, settings: Settings, network: str, units: int, kind: str, prefix: str = "") -> list[Limit]:
        window_end = counters.end_of(WINDOW, clock.now())
        own = self._networks.get(network) or Counts((*self._name, network), self._ends_at)
        # Networks are remembered only until the form is full, so a flood from ever new ones cannot fill the memory.
        if self._form[prefix + kind] < settings.posts_per_day:
            self._networks[network] = own
        self._form.max_unreported = _UNREPORTED_SHARE * settings.posts_per_day
        too_many = "There were too many posts from your network"
        what, wording = ("files", "files_limit") if prefix else ("posts", "day_limit")
        form_is_full = OverLimit(f"This form takes no more {what} today.", self._ends_at, AlertKind.FORM_LIMIT, wording)
        network_is_full = OverLimit(f"{too_many} today.", self._ends_at, AlertKind.NETWORK_LIMIT, wording)
        too_fast = OverLimit(f"{too_many}. Try again in a few minutes.", window_end)
        of_network = [
            Limit(own, prefix + kind, units, max(1, settings.posts_per_day // _NETWORKS) - 1, network_is_full),
            Limit(own, f"{prefix}until{window_end:%H%M}", 1, settings.posts_per_10_minutes - 1, too_fast),
        ]
        of_form = Limit(self._form, prefix + kind, units, settings.posts_per_day - 1, form_is_full)
        return [of_form, *(of_network if network else [])]
