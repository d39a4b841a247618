"""Stores a request once, however often it is sent. Its idempotency record is written in the same transaction."""

import itertools
from collections.abc import Callable
from typing import TypeVar

from postfach.domain.event import IdempotencyRecord
from postfach.foundation import clock
from postfach.runtime import web
from postfach.store import idempotency, retry_on_conflict

T = TypeVar("T")


def once(
    new: IdempotencyRecord,
    store: Callable[[IdempotencyRecord], T],
    repeat: Callable[[IdempotencyRecord], T],
    look_first: bool = True,
) -> T:
    """Runs a request once per idempotency key.

    A new request calls `store` with the record that it must write, and a repeated one `repeat` with the stored record.
    A record without an id stands for a request without a key. Without `look_first`, a new request saves a round trip,
    and a repetition is found by the conflict of its write.
    """
    looks = itertools.chain([look_first], itertools.repeat(True))

    @retry_on_conflict
    def attempt() -> T:
        earlier = idempotency.get(new.id) if new.id and next(looks) else None
        if not (earlier and earlier.is_valid(clock.now())):
            return store(new.replacing(earlier))
        if earlier.fingerprint != new.fingerprint:
            raise web.http_error(409, "IDEMPOTENCY_CONFLICT", "This Idempotency-Key was used with another body.")
        return repeat(earlier)

    return attempt()
