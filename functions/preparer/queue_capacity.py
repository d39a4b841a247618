"""Keeps the ordinary queue at most two minutes deep. A backlog waits in the table, where a deadline can end it.

A bulk message is delayed until its turn. It is out of sight until then, so a normal one finds the queue empty.
"""

from datetime import timedelta

from postfach.domain.jobs.job import Priority
from postfach.foundation import clock, topology
from postfach.transport.queues import Queues

# How deep each priority may fill the queue. Bulk mail must last until the next run, and leave room for the rest.
_SECONDS_OF_SENDING = {Priority.NORMAL: 120, Priority.BULK: 100}
_SHORT_SECONDS = 30
# How fast one dispatcher encodes and uploads a mail's files.
_BYTES_A_SECOND = 7_500_000
# How long a reading of the queue's depth is trusted.
_TRUSTED = timedelta(seconds=3)


class QueueCapacity:
    """Tracks how many seconds of sending the ordinary queue holds. Without a send rate, there is no limit."""

    def __init__(self, queues: Queues, send_rate: float) -> None:
        self._queues, self._rate = queues, topology.ORDINARY_SHARE * send_rate
        self._bytes_a_second = topology.dispatchers(send_rate) * _BYTES_A_SECOND
        self._empty_at = self._known_until = clock.now()

    def is_left(self, priority: Priority) -> bool:
        return not self._rate or self._seconds_deep() + 1 / self._rate <= _SECONDS_OF_SENDING[priority]

    def is_short(self) -> bool:
        return not self._rate or self._seconds_deep() <= _SHORT_SECONDS

    def take(self, priority: Priority, file_bytes: int) -> int | None:
        """Reserves a place in the queue, for as long as the send rate or the mail's files need.

        Returns the queue message's delay in seconds, or `None` if the queue is full.
        """
        if not (self._rate and self.is_left(priority)):
            return None if self._rate else 0
        ahead = self._seconds_deep()
        self._empty_at = clock.now() + timedelta(seconds=ahead + max(1 / self._rate, file_bytes / self._bytes_a_second))
        return int(ahead) if priority is Priority.BULK else 0

    def _seconds_deep(self) -> float:
        now = clock.now()
        if now >= self._known_until:
            # SQS's count can lag, so it may only raise our own estimate.
            self._empty_at = max(self._empty_at, now + timedelta(seconds=self._queues.depth() / self._rate))
            self._known_until = now + _TRUSTED
        return max(0, (self._empty_at - now).total_seconds())
