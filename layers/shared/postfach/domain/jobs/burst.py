"""Tells a site's or form's burst from its usual trickle, so that its backlog holds up nobody else."""

from datetime import datetime

# How many mails of a burst keep their normal priority, per instance. If more, other scopes wait behind them. If fewer,
# a merely busy minute waits behind someone else's backlog.
_MAILS = 30
_MAILS_PER_SECOND = 0.2
# Caps the bucket, so that even after the largest burst a scope's mail is normal again within some minutes.
_MAX_LEVEL = 120


class Burst:
    """A leaky bucket that measures how fast one site or form makes mail."""

    def __init__(self) -> None:
        self._level, self._at = 0.0, 0.0

    def add(self, mails: int, now: datetime) -> bool:
        """Counts new mails, and returns whether they are part of a burst."""
        leaked = max(0, now.timestamp() - self._at) * _MAILS_PER_SECOND
        self._level, self._at = min(_MAX_LEVEL, max(0, self._level - leaked) + mails), now.timestamp()
        return self._level > _MAILS
