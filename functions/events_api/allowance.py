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
from postfach.store import counters

_DAY = timedelta(days=1)
# Another instance may have given mails back meanwhile.
_TRUSTED = timedelta(minutes=1)


class Allowance:
    """Of one site."""

    def __init__(self) -> None:
        self.burst = Burst()
        # For mails and for codes: the count, and until when it is trusted.
        self._seen: dict[str, tuple[int, datetime]] = {}
        self._alerted_until: datetime | None = None

    @contextlib.contextmanager
    def spending(self, config: ScopeConfig, mails: int, codes: bool = False) -> Iterator[None]:
        """Gives them back if they are not stored."""
        if not mails:
            yield
            return
        now, kind, limit = clock.now(), "codes" if codes else "mails", config.settings.mails_per_day
        ends_at = counters.end_of(_DAY, now)

        def add(amount: int) -> int:
            used = counters.add(("mails", config.scope), ends_at, {kind: amount})[kind]
            self._seen[kind] = used, min(ends_at, now + _TRUSTED)
            return used

        def refusal() -> HttpError:
            if self._alerted_until != ends_at:
                form_alerts.raise_once_a_day(AlertKind.MAIL_LIMIT, config.scope, now)
                self._alerted_until = ends_at
            return _used_up(kind, limit, ends_at - now)

        seen, trusted_until = self._seen.get(kind, (0, now))
        if now < trusted_until and seen + mails > limit:
            raise refusal()
        used = add(mails)
        try:
            if used > limit:
                raise refusal()
            yield
        except Exception:
            add(-mails)
            raise


def _used_up(kind: str, limit: int, wait: timedelta) -> HttpError:
    problem = Problem("RATE_LIMITED", f"This site may send {limit:,} {kind} a day. See its setting mails_per_day.")
    return HttpError(429, problem, headers={"Retry-After": str(math.ceil(wait.total_seconds()))})
