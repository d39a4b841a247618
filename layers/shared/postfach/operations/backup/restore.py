"""Brings a backup into an empty stack. The whole file is checked before anything is written."""

import base64
import gzip
import json
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import IO, BinaryIO

import pyrage

from postfach.domain.address import Address
from postfach.domain.errors import PostfachError
from postfach.domain.event import Event, EventState, IdempotencyRecord
from postfach.domain.jobs.job import FailureReason, Job
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.templates import Overrides
from postfach.domain.rules import Rules
from postfach.domain.tenancy.access import ApiKey, User
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Value
from postfach.domain.webhooks.webhook import Webhook
from postfach.foundation import clock
from postfach.operations.backup import restore_merge
from postfach.operations.backup.backup import FORMAT, Line
from postfach.operations.guards import audit
from postfach.services.jobs import application_jobs
from postfach.store import idempotency, table_scan
from postfach.store.mail import mails
from postfach.store.table_scan import Place, RawItem, Row
from postfach.store.tenancy import access, directories, scope_configs
from postfach.transport.bucket import Bucket


class BackedUpRole(Value):
    email: Address
    scope: Scope
    role: Role


class Restored(Value):
    items: int
    files: int
    # What was under way when the backup was made, and now waits for a retry or a release.
    stopped_mails: list[str]
    stopped_events: list[str]
    # Among the stopped mails, those that held a code or the like, which no backup keeps.
    wiped_mails: list[str]
    # The ids of the API keys and webhooks that were not brought back.
    keys_left_out: list[str]
    # A line for each change from the admin that the stack's own tenants, sites and forms lack.
    edits_left_out: list[str]
    # Nobody gets a role back, as they may have lost it since the backup.
    users: list[BackedUpRole]


@dataclass
class _Contents:
    id: str
    counts: dict[str, int] = field(default_factory=lambda: {"items": 0, "files": 0})
    events: set[str] = field(default_factory=set)
    needed: set[Place] = field(default_factory=set)
    stopped_mails: list[MailJob] = field(default_factory=list)
    stopped_events: list[str] = field(default_factory=list)
    # Composed mails that had no jobs yet.
    stopped_compositions: list[str] = field(default_factory=list)
    configs: list[ScopeConfig] = field(default_factory=list)
    overrides: list[Overrides] = field(default_factory=list)
    rules: list[Rules] = field(default_factory=list)
    users: list[BackedUpRole] = field(default_factory=list)
    keys: dict[ApiKey, RawItem] = field(default_factory=dict)

    def add(self, row: Row) -> None:
        self.needed |= table_scan.needed_by(row.record)
        match record := row.record:
            case Job(payload=Mail(), reason=FailureReason.RESTORED):
                self.stopped_mails.append(record)
            case Event():
                self.events.add(record.id)
                stopped = self.stopped_compositions if record.is_stopped and record.composition else self.stopped_events
                stopped += [record.id] if record.state is EventState.FAILED else []
            case ScopeConfig():
                self.configs.append(record)
            case Overrides():
                self.overrides.append(record)
            case Rules():
                self.rules.append(record)
            case User():
                self.users += [BackedUpRole(record.email, one.scope, one.role) for one in record.grants]
            case ApiKey():
                self.keys[record] = row.raw


def restore(
    actor: Actor,
    bucket: Bucket,
    source: BinaryIO,
    identity: str,
    wants_keys: Callable[[list[ApiKey | Webhook]], bool],
    advance: Callable[[], None] = lambda: None,
) -> Restored:
    """Restores a backup. `wants_keys` decides whether its unrevoked API keys and its webhooks come back.

    It is asked because one of them may have been revoked since the backup.
    """
    actor.require_system_admin()
    with tempfile.TemporaryFile() as plain:
        _decrypt(source, identity, plain)
        contents = _survey(plain)
        # `begun` lets a run that was cut off be repeated. `done` lets a later run add the keys, and nothing else.
        begun, done = (_marker(f"{name}#{contents.id}", contents.id) for name in ("restore", "restored"))
        if not (begun.revision or done.revision) and table_scan.holds_people():
            raise PostfachError("This stack holds events or accounts. A backup is restored only into an empty one.")
        missing = restore_merge.missing_configs(contents.configs)
        new_keys = [key for key in contents.keys if not access.api_key(key.id)]
        webhooks = restore_merge.missing_webhooks(contents.rules)
        working: list[ApiKey | Webhook] = [*(key for key in new_keys if not key.revoked_at), *webhooks]
        left_out = [] if not working or wants_keys(working) else working
        audit.record(actor, Action.BACKUP_RESTORE, SYSTEM)
        if not done.revision:
            begun = idempotency.save(begun)
            _write(bucket, plain, contents, missing, advance)
        table_scan.write(contents.keys[key] for key in new_keys if key not in left_out and scope_configs.get(key.site))
        for webhook in () if left_out else webhooks:
            restore_merge.add_webhook(webhook)
        directories.rebuild()
        if left_out:
            idempotency.save(done)
        idempotency.delete(begun)
    left_out_ids = [key.id for key in left_out]
    if done.revision:
        return Restored(len(new_keys) + len(webhooks) - len(left_out), 0, [], [], [], left_out_ids, [], contents.users)
    items, files = contents.counts.values()
    wiped = [job.id for job in contents.stopped_mails if mail_jobs.is_content_gone(job, clock.now())]
    stopped, edits = [job.id for job in contents.stopped_mails], restore_merge.edits_left_out(contents.configs)
    return Restored(items, files, stopped, contents.stopped_events, wiped, left_out_ids, edits, contents.users)


def _marker(name: str, backup: str) -> IdempotencyRecord:
    return idempotency.get(name) or IdempotencyRecord(name, backup, clock.now() + timedelta(days=7))


def _write(
    bucket: Bucket, plain: IO[bytes], contents: _Contents, missing: list[ScopeConfig], advance: Callable[[], None]
) -> None:
    restore_merge.adopt_creation(contents.configs)
    for config in missing:
        scope_configs.save(config, over=None)
    rows = (table_scan.read(line["item"]) for line in _lines(plain, advance) if "item" in line)
    owned = (row for row in rows if not table_scan.is_orphan(row, contents.events, contents.needed))
    table_scan.write(row.raw for row in owned if restore_merge.may_be_copied(row.record))
    for level in contents.overrides:
        restore_merge.merge_overrides(level)
    for rules in contents.rules:
        restore_merge.merge_blocks(rules)
    for line in _lines(plain):
        if "base64" in line and line["event"] in contents.events:
            bucket.put(line["event"], line["number"], base64.b64decode(line["base64"]))
    for event in contents.stopped_compositions:
        application_jobs.stop(event)
        contents.stopped_mails += mails.of_event(event)


def _decrypt(source: BinaryIO, identity: str, plain: IO[bytes]) -> None:
    try:
        keys = [
            pyrage.x25519.Identity.from_str(word) for word in identity.split() if word.startswith("AGE-SECRET-KEY-")
        ]
    except pyrage.IdentityError:
        keys = []
    if not keys:
        raise PostfachError("The identity file holds no age key. Such a line begins with AGE-SECRET-KEY-.")
    try:
        pyrage.decrypt_io(source, plain, keys)
    except (pyrage.DecryptError, OSError) as error:
        cause = (
            "it was made for another key" if "No matching keys" in str(error) else "it is cut off, damaged or no backup"
        )
        raise PostfachError(f"The backup cannot be decrypted: {cause}. Nothing was written.") from None


def _survey(plain: IO[bytes]) -> _Contents:
    last = {}
    try:
        lines = _lines(plain)
        first = next(lines)
        if first["postfach_backup"] > FORMAT:
            raise PostfachError(
                f"The backup has format {first['postfach_backup']}, from a newer Postfach. Upgrade this one."
            )
        contents = _Contents(first["id"])
        for last in lines:
            if "base64" in last:
                contents.counts["files"] += 1
            if "item" in last:
                contents.counts["items"] += 1
                contents.add(table_scan.read(last["item"]))
    except (OSError, EOFError, zlib.error, StopIteration, KeyError, TypeError, json.JSONDecodeError):
        raise PostfachError("The file is not a whole Postfach backup. Nothing was written.") from None
    if last != {"end": contents.counts}:
        raise PostfachError("The backup is cut off. Nothing was written.")
    return contents


def _lines(plain: IO[bytes], advance: Callable[[], None] = lambda: None) -> Iterator[Line]:
    plain.seek(0)
    with gzip.open(plain) as lines:
        for line in lines:
            advance()
            yield json.loads(line)
