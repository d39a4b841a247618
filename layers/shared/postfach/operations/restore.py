"""Brings a backup into an empty stack. The whole file is checked before anything is written."""

import base64
import gzip
import json
import tempfile
import zlib
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import IO, BinaryIO, NamedTuple

import pyrage

from postfach import wiring
from postfach.domain.actor import Actor, Role
from postfach.domain.errors import Invalid
from postfach.domain.event import Event, EventState, Receipt
from postfach.domain.mail import Mail
from postfach.domain.scope import SYSTEM
from postfach.domain.trouble import Trouble
from postfach.domain.values import Value
from postfach.operations.backup import FORMAT, Line
from postfach.store import receipts, table, whole
from postfach.store.whole import Place


class Restored(Value):
    items: int
    files: int
    # What was under way when the backup was made, and now waits for a retry or a release.
    stopped_mails: list[str]
    stopped_events: list[str]


class _Contents(NamedTuple):
    id: str
    restored: Restored
    events: set[str]
    needed: set[Place]


def restore(actor: Actor, source: BinaryIO, identity: str, advance: Callable[[], None] = lambda: None) -> Restored:
    actor.require(Role.ADMIN, SYSTEM)
    with tempfile.TemporaryFile() as plain:
        _decrypt(source, identity, plain)
        contents = _survey(plain)
        # It lets the same backup be restored again after a run that was cut off.
        begun = receipts.get(f"restore#{contents.id}")
        if not begun and whole.holds_people():
            raise Invalid("This stack holds events or accounts. A backup is restored only into an empty one.")
        begun = begun or table.save(
            receipts.put(Receipt(f"restore#{contents.id}", contents.id, wiring.now() + timedelta(days=7)))
        )
        rows = (whole.read(line["item"]) for line in _lines(plain, advance) if "item" in line)
        whole.write(row.raw for row in rows if not whole.is_orphan(row, contents.events, contents.needed))
        for line in _lines(plain):
            if "base64" in line and line["event"] in contents.events:
                wiring.current().bucket.put(line["event"], line["number"], base64.b64decode(line["base64"]))
        receipts.delete(begun)
    return contents.restored


def _decrypt(source: BinaryIO, identity: str, plain: IO[bytes]) -> None:
    try:
        keys = [
            pyrage.x25519.Identity.from_str(word) for word in identity.split() if word.startswith("AGE-SECRET-KEY-")
        ]
    except pyrage.IdentityError:
        keys = []
    if not keys:
        raise Invalid("The identity file holds no age key. Such a line begins with AGE-SECRET-KEY-.")
    try:
        pyrage.decrypt_io(source, plain, keys)
    except (pyrage.DecryptError, OSError) as error:
        cause = (
            "it was made for another key" if "No matching keys" in str(error) else "it is cut off, damaged or no backup"
        )
        raise Invalid(f"The backup cannot be decrypted: {cause}. Nothing was written.") from None


def _survey(plain: IO[bytes]) -> _Contents:
    counts, last = {"items": 0, "files": 0}, {}
    stopped_mails, stopped_events, events, needed = [], [], set(), set()
    try:
        lines = _lines(plain)
        first = next(lines)
        if first["postfach_backup"] > FORMAT:
            raise Invalid(f"The backup has format {first['postfach_backup']}, from a newer Postfach. Upgrade this one.")
        for last in lines:
            counts["items"] += "item" in last
            counts["files"] += "base64" in last
            record = whole.read(last["item"]).record if "item" in last else None
            needed |= whole.needed_by(record)
            match record:
                case Mail(reason=Trouble.RESTORED):
                    stopped_mails.append(record.id)
                case Event():
                    events.add(record.id)
                    stopped_events += [record.id] if record.state is EventState.FAILED else []
    except (OSError, EOFError, zlib.error, StopIteration, KeyError, TypeError, json.JSONDecodeError):
        raise Invalid("The file is not a whole Postfach backup. Nothing was written.") from None
    if last != {"end": counts}:
        raise Invalid("The backup is cut off. Nothing was written.")
    return _Contents(
        first["id"], Restored(counts["items"], counts["files"], stopped_mails, stopped_events), events, needed
    )


def _lines(plain: IO[bytes], advance: Callable[[], None] = lambda: None) -> Iterator[Line]:
    plain.seek(0)
    with gzip.open(plain) as lines:
        for line in lines:
            advance()
            yield json.loads(line)
