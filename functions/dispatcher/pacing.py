"""Spaces out ordinary mail, so that all workers together leave a share of the send rate to codes."""

from datetime import timedelta

from postfach import clock, topology, wiring


def wait_for_turn() -> None:
    current, now = wiring.current(), clock.now()
    if rate := current.environment.send_rate:
        turn = max(now, current.memory.get("next turn", now))
        clock.sleep((turn - now).total_seconds())
        interval = topology.dispatchers(rate) / (topology.ORDINARY_SHARE * rate)
        current.memory["next turn"] = turn + timedelta(seconds=interval)
