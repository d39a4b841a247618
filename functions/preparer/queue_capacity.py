"""Keeps the ordinary queue about two minutes deep. A backlog waits in the table, where a deadline can end it."""

from datetime import timedelta

from postfach import clock, topology
from postfach.transport.queues import Queues

_SECONDS_OF_SENDING = 120
# How long a reading of the queue's depth is trusted.
_TRUSTED = timedelta(seconds=10)


class QueueCapacity:
    """Without a send rate, there is no limit."""

    def __init__(self, queues: Queues, send_rate: float) -> None:
        self._queues, self._limit = queues, topology.ORDINARY_SHARE * send_rate * _SECONDS_OF_SENDING
        self._queued, self._known_until = 0, clock.now()

    def is_left(self) -> bool:
        return not self._limit or self._depth() + 1 <= self._limit

    def is_short(self) -> bool:
        return not self._limit or self._depth() <= self._limit / 4

    def take(self) -> bool:
        left = self.is_left()
        self._queued += left
        return left

    def _depth(self) -> int:
        if clock.now() >= self._known_until:
            self._queued, self._known_until = self._queues.depth(), clock.now() + _TRUSTED
        return self._queued
