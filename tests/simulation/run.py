"""One run: a storm of events and faults, a calm in which the schedules finish the work, and then the reckoning."""

import contextlib
import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest import mock

from postfach.domain import ids
from postfach.domain.event import EventState
from postfach.domain.jobs.job import Status
from postfach.domain.tenancy.actor import OPERATOR
from postfach.domain.tenancy.scope import SYSTEM
from postfach.operations.inbox import submissions
from postfach.store import events
from postfach.store.dynamo import table
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails, messages
from postfach.store.webhooks import calls
from tests.harness.data.example import COMPOSED, OWNER, SHOP
from tests.harness.users.conversation import DOMAIN
from tests.simulation import restoring
from tests.simulation.correspondents import Correspondents
from tests.simulation.people import People
from tests.simulation.world import World

_BACKOFF = {
    "form": (60, 300, 1800, 7200),
    "account": (60, 300, 1800),
    "code": (10, 30, 60),
    "composed": (60, 300, 1800),
}
_TOLD = ("submission.created", "email.sent", "email.failed")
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


def simulate(postfach, seed, count, with_people=True, with_calls=True):
    """Gives the broken promises, and the figures."""
    many = 1_000_000
    postfach.configure(
        SHOP | {"mails_per_day": many},
        send_confirmation=True,
        posts_per_10_minutes=many,
        posts_per_day=many,
        notifications_per_hour=many,
        confirmations_per_day=many,
    )
    postfach.redeploy(reply_domain=DOMAIN)
    assert postfach.key
    world = World(postfach, seed)
    people, correspondents = People(world), Correspondents(world)
    episodes = people.episodes if with_people else []
    with tempfile.TemporaryDirectory() as folder, _seeded_ids(Random(seed)):
        if with_calls:
            postfach.cli("webhooks", "add", "acme/www", "http://127.0.0.1:1/", *(f"--event={one}" for one in _TOLD))
        accepted, backup = [], None
        for number, event in enumerate(_storm(world, count)):
            accepted.append(event)
            if with_people and event.kind == "form":
                correspondents.write_about(event.id)
            for episode in episodes[number::count]:
                people.act(*episode)
            if with_people and number == count // 2:
                people.delete_tenant()
                backup = restoring.back_up(world, Path(folder))
        _calm(world)
        figures = Counter(events=len(accepted))
        broken = [f"{promise}: {one.id}" for one in accepted for promise in _reckon(world, one, figures)]
        broken += [*people.broken, *(people.reckon() if with_people else []), *_unannounced(world)]
        broken += correspondents.reckon()
        broken += _untold(world, accepted, figures) if with_calls else []
        broken += ["a code is left stored"] * ("CODE-" in postfach.dump())
        broken += restoring.restore(postfach, backup) if backup else []
    return broken, figures + world.injected


@contextlib.contextmanager
def _seeded_ids(random):
    """Ids of the same millisecond decide the order of work, and a reply's id comes from a revision."""
    with (
        mock.patch.object(ids, "os", SimpleNamespace(urandom=random.randbytes)),
        mock.patch.object(table, "secrets", SimpleNamespace(token_urlsafe=lambda size: random.randbytes(size).hex())),
    ):
        yield


def _calm(world):
    """It lasts past the next morning's spam digest."""
    for _ in range(15):
        world.turn(30, schedule=True)
    world.stormy = world.stream_dead = False
    for seconds in [60] * 12 + [300] * 8 + [1800] * 14 + [4 * 3600] * 4:
        world.turn(seconds, schedule=True)
        world.turn(60, schedule=True)


def _unannounced(world):
    """An enquiry's owner has its notification or a digest that names it, or else the operator has an alert."""
    for event, submission in submissions.newest(OPERATOR, SYSTEM, Window()):
        named = event.email if submission.spam_reason else event.id
        related = [
            mail for identifier in (event.id, submission.digest) if identifier for mail in mails.of_event(identifier)
        ]
        for_owner = [mail for mail in related if mail.payload.to == OWNER]
        told = any(
            mail.id in world.taken and (mail.event == event.id or named in world.taken[mail.id].text)
            for mail in for_owner
        )
        failures = [(mail.reason, mail.failed_at) for mail in for_owner] + [("event_failed", event.failed_at)]
        if not (
            told
            or submission.answered_by
            or any(at and not any(_unless_alerted(world, reason, at)) for reason, at in failures)
        ):
            yield f"an enquiry was never announced: {event.id}"


def _untold(world, accepted, figures):
    figures["calls"] = len(world.called)
    # An erasure between two attempts takes the header that names its person out of the second.
    erasable = re.compile(rb'\{"name":"X-Customer","value":"[^"]*"\}')
    if any(len({erasable.sub(b"", body) for body in bodies}) > 1 for bodies in world.called.values()):
        yield "a call changed its body"
    bodies = [json.loads(min(bodies)) for bodies in world.called.values()]
    told = Counter(
        (one["type"], one["data"].get("email_id") or one["data"]["id"], *one["data"].get("to", ())) for one in bodies
    )
    for one in accepted:
        owed = [(f"email.{mail.status}", one.id, mail.payload.to) for mail in mails.of_event(one.id)]
        for call in owed if one.kind != "form" or not owed else [("submission.created", one.id)]:
            if told[call] != 1:
                yield f"a call is lost or has two ids: {call}"
        yield from (f"a call never finished: {job.id}" for job in calls.of_event(one.id) if not job.sent_at)


def _storm(world, count):
    random = world.random
    for number in range(count):
        poisoned = number % 20 == 7
        accepted = _bring(world, number, "form" if poisoned else random.choice(list(_BACKOFF)))
        if poisoned:
            world.poisoned[accepted.id] = "preparer" if number % 40 == 7 else "handler"
        if random.random() < 0.01:
            world.paused_until = world.clock.now() + timedelta(seconds=200)
        world.stream_dead = number % 50 >= 38
        world.turn(random.choice([0, 1, 5, 20, 30]), schedule=number % 4 == 3)
        yield accepted


def _bring(world, number, kind):
    postfach = world.postfach
    expires = world.clock.now() + timedelta(seconds=world.random.choice([20, 90, 600]))
    data = {"code": f"CODE-{number}", "expires_at": expires.isoformat()}
    event = {"type": "login.code_issued", "data": data} if kind == "code" else {"type": "password.changed"}
    to = f"person{number}@example.org"
    if kind == "form":
        return Accepted(world.insist(lambda: postfach.post({"email": to, "message": "Hello"})), kind, 2, expires)
    if kind == "composed":
        mail = COMPOSED | {
            "to": to,
            "bcc": f"copy.{to}",
            "attachments": [{"filename": "a.pdf", "content": list(to.encode())}],
        }
        return Accepted(world.insist(lambda: postfach.emails(mail, idempotency_key=to)), kind, 2, expires)
    body = {**event, "account": number, "email": to}
    return Accepted(world.insist(lambda: postfach.api("POST", "events", body, idempotency_key=to)), kind, 1, expires)


def _reckon(world, accepted, figures):
    event, found = events.get(accepted.id), mails.of_event(accepted.id)
    if event.state is EventState.FAILED:
        figures["events failed"] += 1
        yield from _unless_alerted(world, "event_failed", event.failed_at)
    elif len(found) != accepted.mails:
        yield "an event lacks its mails"
    if found and all(mail.sent_at for mail in found) and accepted.kind == "composed" and messages.get_shared(event.id):
        yield "a sent mail's content is left stored"
    for mail in found:
        tries = world.tries[mail.id]
        taken = [one for one in tries if one.outcome in ("accept", "drop")]
        figures[f"mails {mail.status}"] += 1
        figures["duplicates"] += len(taken[1:])
        if mail.status is Status.FAILED and (mail.payload.template, mail.reason) != ("contact_confirmation", "refused"):
            yield from _unless_alerted(world, mail.reason, mail.failed_at)
        checks = {
            "a mail never finished": not mail.finished,
            "a mail counts as sent and is not": mail.status is Status.SENT and not taken,
            "an invoice left without its file": accepted.kind == "composed"
            and taken
            and not list(world.taken[mail.id].message.iter_attachments()),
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
