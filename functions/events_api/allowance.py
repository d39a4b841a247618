"""A site's `mails_per_day`. An instance remembers the counts that it has seen, so it refuses a loop without writing."""

import contextlib
import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from postfach import clock
from postfach.alerts import form_alerts
from postfach.domain.alerts import AlertKind
from postfach.domain.burst import Burst
from postfach.domain.settings import ScopeConfig
from postfach.runtime.web import HttpError, Problem
from postfach.store import allowances
from postfach.store.allowances import Kind, end_of_day

# Another instance may have given mails back meanwhile.
_TRUSTED = timedelta(minutes=1)


class Allowance:
    """Of one site."""

    def __init__(self) -> None:
        self.burst = Burst()
        # By kind and end of day: the count, and until when it is trusted.
        self._seen: dict[tuple[Kind, datetime], tuple[int, datetime]] = {}
        self._alerted_until: datetime | None = None

    @contextlib.contextmanager
    def spending(self, config: ScopeConfig, kind: Kind, amount: int, leaving_at: datetime) -> Iterator[None]:
        """Charges the day on which the mails leave, and gives them back if they are not stored."""
        seen, trusted_until = self._seen.get((kind, end_of_day(leaving_at)), (0, clock.now()))
        if clock.now() < trusted_until and seen + amount > config.settings.mails_per_day:
            raise self._refusal(config, kind, leaving_at)
        used = self._add(config, kind, leaving_at, amount)
        try:
            if used > config.settings.mails_per_day:
                raise self._refusal(config, kind, leaving_at)
            yield
        except Exception:
            self._add(config, kind, leaving_at, -amount)
            raise

    def give_back(self, config: ScopeConfig, mails: int, leaving_at: datetime) -> None:
        self._add(config, Kind.MAILS, leaving_at, -mails)

    def refund_canceled(self, config: ScopeConfig, mails: int, leaving_at: datetime) -> None:
        """Only so many a day, or booking and canceling in a loop could fill the table."""
        if self._add(config, Kind.REFUNDS, clock.now(), mails) <= config.settings.mails_per_day:
            self.give_back(config, mails, leaving_at)

    def _add(self, config: ScopeConfig, kind: Kind, day: datetime, amount: int) -> int:
        used = allowances.add(config.scope, kind, day, amount)
        self._seen[kind, end_of_day(day)] = used, clock.now() + _TRUSTED
        return used

    def _refusal(self, config: ScopeConfig, kind: Kind, day: datetime) -> HttpError:
        now, limit = clock.now(), config.settings.mails_per_day
        if self._alerted_until != end_of_day(now):
            form_alerts.raise_once_a_day(AlertKind.MAIL_LIMIT, config.scope, now)
            self._alerted_until = end_of_day(now)
        message = f"This site may send {limit:,} {kind} a day, and {day:%Y-%m-%d} (UTC) has no room for these."
        problem = Problem("RATE_LIMITED", f"{message} See its setting mails_per_day.")
        # Waiting makes no room on a later day.
        retry_after = {"Retry-After": str(math.ceil((end_of_day(now) - now).total_seconds()))}
        return HttpError(429, problem, headers=retry_after if day < end_of_day(now) else {})
