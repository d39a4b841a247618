"""The one clock. Tests put their own in its place."""

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.fromtimestamp(round(time.time(), 3), UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


_clock = Clock()


def use(clock: Clock) -> None:
    global _clock
    _clock = clock


def now() -> datetime:
    return _clock.now()


def sleep(seconds: float) -> None:
    _clock.sleep(seconds)
