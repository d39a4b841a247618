"""The header `Idempotency-Key`. Neither a key nor a body is stored, only their signatures."""

from collections.abc import Callable
from datetime import timedelta

from postfach import clock
from postfach.domain import ids
from postfach.domain.event import IdempotencyRecord
from postfach.transport.secrets import Secrets

_LIFETIME = timedelta(hours=24)


def record(
    secrets: Secrets, namespace: str, key: str | None, kind: str, body: Callable[[], bytes]
) -> IdempotencyRecord:
    """A record with the id of a new request. Without a key, the record itself has no id and is not stored."""
    now = clock.now()
    name = secrets.sign("idempotency", f"{namespace} {key}".encode()) if key else ""
    return IdempotencyRecord(name, ids.new(now), now + _LIFETIME, secrets.sign(kind, body()) if key else "")
