"""Writes a backup: gzipped JSON lines, encrypted with age. The first names the format, and the last has the counts."""

import base64
import gzip
import io
import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import pyrage

from postfach.domain import ids
from postfach.domain.errors import PostfachError
from postfach.domain.event import Event
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.backup import backup_rows
from postfach.operations.guards import audit
from postfach.transport.bucket import Bucket

FORMAT = 2
Line = dict[str, Any]


class Written(Value):
    items: int
    files: int


def new_key() -> tuple[str, str]:
    """A new age key pair: the identity, to be kept secret, and the recipient that encrypts for it."""
    identity = pyrage.x25519.Identity.generate()
    return str(identity), str(identity.to_public())


def write(
    actor: Actor, bucket: Bucket, out: BinaryIO, recipients: list[str], advance: Callable[[], None] = lambda: None
) -> Written:
    actor.require_system_admin()
    try:
        keys = [pyrage.x25519.Recipient.from_str(recipient) for recipient in recipients]
    except pyrage.RecipientError:
        raise PostfachError("A recipient is an age public key, which begins with age1.") from None
    audit.record(actor, Action.BACKUP_CREATE, SYSTEM)
    counts = {"items": 0, "files": 0}
    plain = _Gzipped(_lines(bucket, counts, advance))
    pyrage.encrypt_io(io.BufferedReader(plain), out, keys)
    if plain.error:
        raise plain.error
    return Written(**counts)


def _lines(bucket: Bucket, counts: dict[str, int], advance: Callable[[], None]) -> Iterator[Line]:
    yield {"postfach_backup": FORMAT, "id": ids.new(clock.now())}
    # A composed mail's files are as secret as its message, so they are backed up only if the message is.
    composed, with_content = set[str | None](), set[str | None]()
    for row in backup_rows.rows():
        if isinstance(row.record, Message):
            with_content.add(row.event)
        elif isinstance(row.record, Event) and row.record.composition:
            composed.add(row.event)
        counts["items"] += 1
        advance()
        yield {"item": row.raw}
    for event, number in bucket.files():
        if (event in with_content or event not in composed) and (content := bucket.get(event, number)) is not None:
            counts["files"] += 1
            advance()
            yield {"event": event, "number": number, "base64": base64.b64encode(content).decode()}
    yield {"end": counts}


class _Gzipped(io.RawIOBase):
    """Gzips a backup's lines as the encryption reads them, so that no unencrypted copy ever lies on disk."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines, self._ready = lines, io.BytesIO()
        # An error during reading is kept here, as age's library would turn it into one of its own.
        self.error: BaseException | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        try:
            return self._ready.readinto(target) or self._refill().readinto(target)
        except BaseException as error:
            self.error = error
            return 0

    def _refill(self) -> io.BytesIO:
        chunk = bytearray()
        while len(chunk) < 1_000_000 and (line := next(self._lines, None)):
            chunk += json.dumps(line).encode() + b"\n"
        self._ready = io.BytesIO(gzip.compress(chunk, 6) if chunk else b"")
        return self._ready
