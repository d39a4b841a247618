"""Spaces out ordinary mail, so that all workers together leave a share of the send rate to codes."""

from datetime import datetime, timedelta

from postfach import clock, topology, wiring


def _memory(_: object) -> dict[str, datetime]:
    return {}


def wait_for_turn() -> None:
    current, now = wiring.current(), clock.now()
    if rate := current.environment.send_rate:
        turn = max(now, current.once(_memory).get("next turn", now))
        clock.sleep((turn - now).total_seconds())
        interval = topology.dispatchers(rate) / (topology.ORDINARY_SHARE * rate)
        current.once(_memory)["next turn"] = turn + timedelta(seconds=interval)
