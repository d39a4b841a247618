"""Keeps the ordinary queue about two minutes deep. A backlog waits in the table, where a deadline can end it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from postfach import clock, topology, wiring

_SECONDS_OF_SENDING = 120
_TRUSTED = timedelta(seconds=10)


@dataclass
class _Room:
    hints: float
    known_until: datetime


def _memory(_: object) -> dict[str, _Room]:
    return {}


def is_left() -> bool:
    return not wiring.current().environment.send_rate or _room().hints >= 1


def take() -> bool:
    if not wiring.current().environment.send_rate:
        return True
    room = _room()
    room.hints -= 1
    return room.hints >= 0


def _room() -> _Room:
    current, now = wiring.current(), clock.now()
    room: _Room | None = current.once(_memory).get("room")
    if not room or room.known_until <= now:
        depth = topology.ORDINARY_SHARE * current.environment.send_rate * _SECONDS_OF_SENDING
        room = current.once(_memory)["room"] = _Room(depth - current.queues.depth(), now + _TRUSTED)
    return room
