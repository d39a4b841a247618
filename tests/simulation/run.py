"""One run: a storm of events and faults, a calm in which the schedules finish the work, and then the reckoning."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from postfach.domain.event import EventState
from postfach.domain.mail import Status
from postfach.store import events, mails
from tests.harness.faults import Crash
from tests.simulation.world import World

_BACKOFF = {"form": (60, 300, 1800, 7200), "account": (60, 300, 1800), "code": (10, 30, 60)}
_HEADLINES = {
    "refused": "refused for good",
    "retries_used_up": "after all its retries",
    "deadline_passed": "before its deadline",
    "crashed": "crashed the preparer",
    "event_failed": "crashed the handler",
}


@dataclass
class Accepted:
    id: str
    kind: str
    mails: int
    expires: datetime


def simulate(postfach, seed, count):
    """Gives the broken promises, and the figures."""
    many = 1_000_000
    postfach.configure(
        send_confirmation=True,
        posts_per_10_minutes=many,
        posts_per_day=many,
        notifications_per_hour=many,
        confirmations_per_day=many,
    )
    assert postfach.key
    world = World(postfach, seed)
    accepted = _storm(world, count)
    world.stormy = world.stream_dead = False
    for seconds in [60] * 12 + [300] * 8 + [1800] * 14:
        world.turn(seconds, schedule=True)
        world.turn(60, schedule=True)
    figures = Counter(events=len(accepted))
    broken = [f"{promise}: {one.id}" for one in accepted for promise in _reckon(world, one, figures)]
    return broken + ["a code is left stored"] * ("CODE-" in postfach.dump()), figures + world.injected


def _storm(world, count):
    accepted, random = [], world.random
    for number in range(count):
        poisoned = number % 20 == 7
        accepted.append(_bring(world, number, "form" if poisoned else random.choice(list(_BACKOFF))))
        if poisoned:
            world.poisoned[accepted[-1].id] = "preparer" if number % 40 == 7 else "handler"
        if random.random() < 0.01:
            world.paused_until = world.clock.now() + timedelta(seconds=200)
        world.stream_dead = number % 50 >= 38
        world.turn(random.choice([0, 1, 5, 20, 30]), schedule=number % 4 == 3)
    for _ in range(15):
        world.turn(30, schedule=True)
    return accepted


def _bring(world, number, kind):
    """Like a visitor or an application, it repeats itself until it hears of success."""
    postfach = world.postfach
    expires = world.clock.now() + timedelta(seconds=world.random.choice([20, 90, 600]))
    data = {"code": f"CODE-{number}", "expires_at": expires.isoformat()}
    event = {"type": "login.code_issued", "data": data} if kind == "code" else {"type": "password.changed"}
    to = f"person{number}@example.org"
    while True:
        try:
            if kind == "form":
                answer = postfach.post({"email": to, "message": "Hello"})
            else:
                answer = postfach.api("POST", "events", {**event, "account": number, "email": to}, idempotency_key=to)
        except Crash:
            continue
        if answer.status != 503:
            return Accepted(answer.json["id"], kind, 2 if kind == "form" else 1, expires)


def _reckon(world, accepted, figures):
    event, found = events.get(accepted.id), mails.of_event(accepted.id)
    if event.state is EventState.FAILED:
        figures["events failed"] += 1
        yield from _unless_alerted(world, "event_failed", event.failed_at)
    elif len(found) != accepted.mails:
        yield "an event lacks its mails"
    for mail in found:
        tries = world.tries[mail.id]
        taken = [one for one in tries if one.outcome in ("accept", "drop")]
        figures[f"mails {mail.status}"] += 1
        figures["duplicates"] += len(taken[1:])
        if mail.status is Status.FAILED and (mail.template, mail.reason) != ("contact_confirmation", "refused"):
            yield from _unless_alerted(world, mail.reason, mail.failed_at)
        checks = {
            "a mail never finished": not mail.finished,
            "a mail counts as sent and is not": mail.status is Status.SENT and not taken,
            "a needless duplicate": any(one.knew for one in tries),
            "a code was sent late": accepted.kind == "code" and any(one.at >= accepted.expires for one in taken),
            "a backoff was skipped": _skips_backoff(tries, _BACKOFF[accepted.kind]),
        }
        yield from (promise for promise, broken in checks.items() if broken)


def _unless_alerted(world, reason, since):
    if not any(at >= since and _HEADLINES[reason] in text for at, text in world.alerts):
        yield "a failure without its alert"


def _skips_backoff(tries, backoff):
    waits = iter([*backoff, float("inf")])
    costly = [(a, b) for a, b in pairwise(tries) if a.outcome in ("unreachable", "drop", "500", "timeout", "accept")]
    return any((later.at - earlier.at).total_seconds() < next(waits, float("inf")) for earlier, later in costly)
