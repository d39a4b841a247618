"""Writes all that a client owns as one ZIP file, which can be read without Postfach and holds no key or secret."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from postfach.domain.errors import PostfachError
from postfach.domain.forms.submission import File
from postfach.domain.mail import conversation
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value, plain
from postfach.operations.exports import spreadsheet, views, workbook
from postfach.operations.exports.views import View
from postfach.operations.guards import audit, scopes
from postfach.operations.inbox import blocks, insight, spam_memory, submissions
from postfach.operations.inbox.submissions import Entry
from postfach.operations.mail import mail_log, suppressions
from postfach.operations.templates import template_folder
from postfach.project import config_writer
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails
from postfach.store.tenancy import scope_configs
from postfach.transport.bucket import Bucket

# What a file's name may not hold on some system, or could leave its folder with.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\\/:*?"<>|\u202a-\u202e\u2066-\u2069]|[. ]+$')
# A name may have 255 bytes, of which the number before it takes some.
_MAX_NAME_BYTES = 200
# The submissions whose replies are read in one round trip.
_BATCH = 50


class Written(Value):
    submissions: int
    files: int
    # The paths of the files that the bucket no longer has.
    missing: list[str]


def write(actor: Actor, bucket: Bucket, tenant: Scope, out: IO[bytes], advance: Callable[[], None]) -> Written:
    actor.require_system_admin()
    if len(tenant.names) != 1:
        raise PostfachError(f"{tenant} is not a tenant.")
    scopes.existing(tenant)
    audit.record(actor, Action.TENANT_EXPORT, tenant)
    configs = scope_configs.within(tenant)
    with ZipFile(out, "w", ZIP_DEFLATED) as archive:
        archive.writestr("settings.toml", config_writer.with_tenants("", [one.declared for one in configs], "", ""))
        for config in configs:
            for name, content in template_folder.files(scopes.whole_context(actor, config.scope)).items():
                if content:
                    archive.writestr(f"templates/{'.'.join(config.scope.names)}/{name}", content)
        lists: dict[str, Iterable[object]] = {
            "mails": map(views.mail, mail_log.newest(actor, tenant, Window())),
            "blocks": blocks.within(actor, tenant),
            "known_spam": (
                {"form": one.form, "sha256": one.hash, "is_address": one.is_address, "marked_at": one.marked_at}
                for one in spam_memory.within(actor, tenant)
            ),
            "suppressions": suppressions.within(actor, None, tenant).entries,
            "statistics": insight.weeks(actor, tenant),
        }
        for name, rows in lists.items():
            _write_list(archive, f"{name}.json", rows)
        return _Submissions(archive, bucket, advance).write(submissions.newest(actor, tenant, Window()))


class _Submissions:
    """Writes the submissions with their replies and files. Each is read once, and none stays in memory."""

    def __init__(self, archive: ZipFile, bucket: Bucket, advance: Callable[[], None]) -> None:
        self._archive, self._bucket, self._advance = archive, bucket, advance
        self._submissions, self._files, self._missing = 0, 0, list[str]()

    def write(self, entries: Iterable[Entry]) -> Written:
        # A ZIP file takes one member at a time, so the two lists wait on disk while the uploads go in.
        with tempfile.TemporaryFile("w+", encoding="utf-8") as lines, tempfile.TemporaryFile() as book:
            workbook.write(spreadsheet.table(self._noting(entries, lines), self._advance, in_words=True), book)
            book.seek(0)
            with self._archive.open("submissions.xlsx", "w", force_zip64=True) as member:
                shutil.copyfileobj(book, member)
            lines.seek(0)
            _write_list(self._archive, "submissions.json", map(json.loads, lines))
        return Written(self._submissions, self._files, self._missing)

    def _noting(self, entries: Iterable[Entry], lines: IO[str]) -> Iterator[Entry]:
        remaining = iter(entries)
        while batch := list(islice(remaining, _BATCH)):
            jobs = list(mails.of_events([one.id for one, posted in batch if posted.answered_by or not posted.imported]))
            for entry in batch:
                replies = conversation.replies([job for job in jobs if job.event == entry.event.id])
                print(json.dumps(plain(self._view(entry, replies))), file=lines)
                self._submissions += 1
                yield entry

    def _view(self, entry: Entry, replies: list[MailJob]) -> View:
        event, submission = entry
        view = {name: value for name, value in views.submission(*entry).items() if name != "ip_hash"}
        return view | {
            "files": self._add_files(event.id, "", submission.files),
            "replies": [
                views.mail(reply)
                | {"by": reply.payload.data.get("by"), "message": reply.payload.data["message"]}
                | {"files": self._add_files(event.id, f"reply-{number}/", reply.payload.files)}
                for number, reply in enumerate(replies, 1)
            ],
            "received": [
                views.received_mail(mail)
                | {"files": self._add_files(event.id, f"received-{number}/", tuple(mail.stored_files))}
                for number, mail in enumerate(submissions.received_by(entry), 1)
            ],
        }

    def _add_files(self, event: str, folder: str, files: tuple[File, ...]) -> list[View]:
        listed: list[View] = []
        for number, file in enumerate(files, 1):
            name = _UNSAFE.sub("_", file.name).encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
            path, content = f"files/{event}/{folder}{number}-{name}", self._bucket.get(event, file.number)
            if content is None:
                self._missing.append(path)
            else:
                self._archive.writestr(path, content)
                self._files += 1
            listed.append({"name": file.name, "size": file.size, "path": None if content is None else path})
        return listed


def _write_list(archive: ZipFile, name: str, rows: Iterable[object]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        member.write(b"[")
        for number, row in enumerate(rows):
            member.write(b",\n" if number else b"\n")
            member.write(json.dumps(plain(row), ensure_ascii=False, indent=1).encode())
        member.write(b"\n]\n")
