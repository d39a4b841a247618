"""The one clock. Tests put their own in its place."""

import time
from collections.abc import Callable, Sequence
from concurrent import futures
from datetime import UTC, datetime
from typing import TypeVar

T = TypeVar("T")


class Clock:
    def now(self) -> datetime:
        return datetime.fromtimestamp(round(time.time(), 3), UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def at_once(self, actions: Sequence[Callable[[], T]]) -> list[T]:
        with futures.ThreadPoolExecutor(len(actions) or 1) as threads:
            return list(threads.map(lambda action: action(), actions))


_clock = Clock()


def use(clock: Clock) -> None:
    global _clock
    _clock = clock


def now() -> datetime:
    return _clock.now()


def sleep(seconds: float) -> None:
    _clock.sleep(seconds)


def at_once(actions: Sequence[Callable[[], T]]) -> list[T]:
    """Runs actions that mostly wait, each in a thread, and gives their results in order once all have ended.

    It belongs to the clock so that a test's clock can overlap their times without threads, and stay deterministic.
    """
    return _clock.at_once(actions)
