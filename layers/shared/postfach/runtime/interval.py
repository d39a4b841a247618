"""A timer for a schedule's duties that need not run each minute. A new instance does them at once."""

from datetime import timedelta

from postfach.foundation import clock


class Interval:
    def __init__(self, length: timedelta) -> None:
        self._length, self._ends_at = length, clock.now()

    def begin(self) -> None:
        self._ends_at = clock.now() + self._length

    def is_over(self) -> bool:
        return clock.now() >= self._ends_at
