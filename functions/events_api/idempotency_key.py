"""The header `Idempotency-Key`. Neither a key nor a body is stored, only their signatures."""

from collections.abc import Callable
from datetime import timedelta

from postfach.domain import ids
from postfach.domain.event import IdempotencyRecord
from postfach.foundation import clock
from postfach.transport.secrets import Secrets

_LIFETIME = timedelta(hours=24)


def record(
    secrets: Secrets, namespace: str, key: str | None, kind: str, body: Callable[[], bytes]
) -> IdempotencyRecord:
    """A new request's idempotency record, with a new event id.

    Without a key, its own id is empty and it is not stored.
    """
    now = clock.now()
    name = secrets.sign("idempotency", f"{namespace} {key}".encode()) if key else ""
    return IdempotencyRecord(name, ids.new(now), now + _LIFETIME, secrets.sign(kind, body()) if key else "")
