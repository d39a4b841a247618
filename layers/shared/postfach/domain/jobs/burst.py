"""Tells a site's or form's burst from its usual trickle, so that its backlog holds up nobody else."""

from datetime import datetime

# So many mails of each instance keep their normal priority. More, and others wait behind them; fewer, and a busy
# minute waits behind someone else's backlog.
_MAILS = 30
_MAILS_PER_SECOND = 0.2
# After the largest burst, a scope's mail is normal again within some minutes.
_MAX_LEVEL = 120


class Burst:
    """A leaky bucket."""

    def __init__(self) -> None:
        self._level, self._at = 0.0, 0.0

    def add(self, mails: int, now: datetime) -> bool:
        """Says whether they are part of a burst."""
        leaked = max(0, now.timestamp() - self._at) * _MAILS_PER_SECOND
        self._level, self._at = min(_MAX_LEVEL, max(0, self._level - leaked) + mails), now.timestamp()
        return self._level > _MAILS
