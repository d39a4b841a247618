"""Spaces out ordinary mail, so that all workers together leave a share of the send rate to codes."""

from datetime import timedelta

from postfach.foundation import clock, topology


class Pacer:
    """Keeps an interval between one worker's ordinary mails. Without a send rate, nothing waits."""

    def __init__(self, send_rate: float) -> None:
        seconds = send_rate and topology.dispatchers(send_rate) / (topology.ORDINARY_SHARE * send_rate)
        self._interval, self._next_turn = timedelta(seconds=seconds), clock.now()

    def wait(self) -> None:
        if self._interval and self._next_turn > clock.now():
            clock.sleep((self._next_turn - clock.now()).total_seconds())

    def take_turn(self) -> None:
        self._next_turn = clock.now() + self._interval
