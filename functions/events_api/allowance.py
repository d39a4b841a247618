"""Enforces a site's `mails_per_day`."""

import contextlib
from collections.abc import Iterator
from datetime import datetime, timedelta

from postfach.domain.alerts import AlertKind
from postfach.domain.jobs.burst import Burst
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.services.allowance import Counts, Limit, LimitAlerts, OverLimit, spending
from postfach.store.mail import allowances
from postfach.store.mail.allowances import Kind, end_of_day

# How long a cached count is trusted. Another instance may have given mails back meanwhile.
_TRUSTED = timedelta(minutes=1)


class Allowance:
    """One site's limits."""

    def __init__(self) -> None:
        self.burst, self._alerts, self._days = Burst(), LimitAlerts(), dict[datetime, Counts]()

    @contextlib.contextmanager
    def spending(self, config: ScopeConfig, kind: Kind, amount: int, leaving_at: datetime) -> Iterator[None]:
        """Charges mails to the day on which they leave. An error within the block gives the charge back."""
        limit, midnight = config.settings.mails_per_day, end_of_day(clock.now())
        message = f"This site may send {limit:,} {kind} a day, and {leaving_at:%Y-%m-%d} (UTC) has no room for these."
        # Only today's limit comes with a retry time, as waiting frees nothing of a later day's allowance.
        until = midnight if leaving_at < midnight else None
        refusal = OverLimit(f"{message} See its setting mails_per_day.", until, AlertKind.MAIL_LIMIT)
        try:
            with spending(Limit(self._day(config, leaving_at), kind.counter, amount, limit - amount, refusal)):
                yield
        except OverLimit as error:
            self._alerts.tell(config.scope, error)
            raise

    def give_back(self, config: ScopeConfig, mails: int, leaving_at: datetime) -> None:
        self._day(config, leaving_at).add({Kind.MAILS.counter: -mails})

    def refund_canceled(self, config: ScopeConfig, mails: int, leaving_at: datetime) -> None:
        """Refunds canceled mails to the allowance.

        At most `mails_per_day` are refunded a day, or repeated scheduling and canceling could fill the table.
        """
        today = self._day(config, clock.now())
        today.add({Kind.REFUNDS.counter: mails})
        if today[Kind.REFUNDS.counter] <= config.settings.mails_per_day:
            self.give_back(config, mails, leaving_at)

    def _day(self, config: ScopeConfig, moment: datetime) -> Counts:
        end = end_of_day(moment)
        return self._days.setdefault(end, Counts(allowances.name(config.scope), end, _TRUSTED))
