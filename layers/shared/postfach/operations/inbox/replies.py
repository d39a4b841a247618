"""Answering an enquiry. A reply and its copies go through the pipeline like any mail."""

import hashlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.errors import Invalid, Refusal
from postfach.domain.forms.submission import MAX_ENCLOSED_MEGABYTES, MAX_FILES, File, is_attachable
from postfach.domain.mail import conversation, mail_jobs
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.mail_types import REPLY, REPLY_COPY
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.settings import Settings
from postfach.foundation import clock
from postfach.operations.guards import addressing, scopes
from postfach.operations.inbox import spam_memory, submissions, triage
from postfach.operations.inbox.submissions import Entry
from postfach.services import intake, person_erasure, reply_to
from postfach.services.jobs import submission_calls
from postfach.store import retry_on_conflict
from postfach.store.mail import mails
from postfach.store.webhooks import webhooks
from postfach.transport.bucket import Bucket

MAX_LENGTH = 20_000
MAX_FILE_BYTES = MAX_ENCLOSED_MEGABYTES * 2**20
_MAX_NAME_LENGTH = 200
# The same reply within this time is taken for a double click or the Back button, and is not sent again.
_REPETITION = timedelta(days=1)


class Upload(NamedTuple):
    name: str
    content: bytes

    @property
    def file(self) -> File:
        """The upload's `File` record. It is numbered by a content hash, so concurrent replies overwrite no files."""
        name = self.name[-_MAX_NAME_LENGTH:]
        return File(int.from_bytes(hashlib.sha256(self.content).digest()[:6]), "", name, len(self.content))


class Draft(NamedTuple):
    message: str
    # The visitor's address, if they mistyped it.
    to: Address | None = None
    uploads: Sequence[Upload] = ()
    # The enquiry's `standing` as the author saw it. With None, the reply is not checked for being outdated.
    seen: str | None = None


def recipient(entry: Entry, jobs: list[MailJob]) -> Address | None:
    """The address that a reply goes to: the last reply's, which may be a correction, or else the visitor's."""
    return next((job.payload.to for job in reversed(conversation.replies(jobs))), entry.event.email)


def answer_address(actor: Actor, entry: Entry) -> Address | None:
    """Where the visitor's answer to a reply by the actor would go."""
    settings = scopes.enter(actor, Role.INBOX, entry.event.scope).settings
    return reply_to.of_office(entry.event.scope, settings, entry.submission, actor.name)


def send(actor: Actor, bucket: Bucket, event_id: str, draft: Draft) -> tuple[MailJob, bool]:
    """Sends a reply, and marks the enquiry as done. Returns the reply's job, and whether it is new."""
    draft = draft._replace(message=draft.message.replace("\r\n", "\n").strip())
    _check(draft)
    if not draft.uploads:
        return _send(actor, event_id, draft)
    _expect_files(actor, event_id)
    try:
        for upload in draft.uploads:
            bucket.put(event_id, upload.file.number, upload.content)
        return _send(actor, event_id, draft)
    except Refusal:
        person_erasure.delete_unused_files(bucket, event_id, [upload.file for upload in draft.uploads])
        raise


def _check(draft: Draft) -> None:
    if not 0 < len(draft.message) <= MAX_LENGTH:
        raise Invalid("reply.length", longest=MAX_LENGTH)
    if len(draft.uploads) > MAX_FILES or sum(len(upload.content) for upload in draft.uploads) > MAX_FILE_BYTES:
        raise Invalid("reply.size", files=MAX_FILES, megabytes=MAX_ENCLOSED_MEGABYTES)
    for upload in draft.uploads:
        if not is_attachable(upload.name):
            raise Invalid("reply.kind", name=upload.name[-80:])


@retry_on_conflict
def _expect_files(actor: Actor, event_id: str) -> None:
    """Notes that files are about to be stored, so that erasing the enquiry finds them even if no reply follows."""
    entry = submissions.get(actor, event_id)
    if not entry.submission.has_reply_files:
        triage.save(entry, replace(entry.submission, has_reply_files=True))


@retry_on_conflict
def _send(actor: Actor, event_id: str, draft: Draft) -> tuple[MailJob, bool]:
    event, submission = entry = submissions.get(actor, event_id)
    jobs, files = mails.of_event(event_id), tuple(upload.file for upload in draft.uploads)
    earlier, to = conversation.replies(jobs), draft.to or recipient(entry, jobs)
    # A reply follows the one before it, even if this clock is behind that author's.
    now = max([clock.now(), *(conversation.written_at(job) + timedelta(microseconds=1) for job in earlier)])
    if not (to and submission.email):
        raise Invalid("reply.no_address")
    data = {
        "message": draft.message,
        "subject": submission.subject[:200] or None,
        "by": actor.name,
        "at": now.isoformat(),
    }
    reply = Mail(REPLY.name, to, submission.languages, data, listed_at=now, files=files)
    if same := next((job for job in earlier if _repeats(job, reply, now)), None):
        return same, False
    submission.require_standing(draft.seen)
    if addressing.is_known_as_suppressed(actor, event.scope, to, REPLY.name):
        raise Invalid("reply.suppressed", to=to)
    config = scopes.existing(event.scope)
    settings, spent = config.settings, []
    job, *copies = (
        mail_jobs.request(replace(event, bulk=False), mail, settings, now, nonce=event.revision)
        for mail in (reply, *_copies(reply, jobs, settings))
    )
    if not addressing.is_staff(config, to):
        known = {submission.email.hash, *(one.payload.to.hash for one in earlier)}
        spent.append(addressing.spend_mail(actor, config, to, is_new=to.hash not in known))
        job = replace(job, addressed_by=actor.name)
    # Whoever answers a post has read it, and does not take it for spam.
    answered = replace(submission, done=True, read=True, spam_reason=None, summarised=False, answered_by=actor.name)
    answered = replace(answered, turns=submission.turns + 1, is_decided=True)
    # Writing the event too keeps an erasure from missing this mail.
    writes = [*map(mails.put, (job, *copies)), *triage.no_longer_withheld(event), *spent]
    writes += spam_memory.forgetting(entry)
    changed, is_news = triage.recounted(entry, answered), submission.spam_reason and not submission.imported
    writes += submission_calls.plan(changed, webhooks.near(event.scope), now) if is_news else []
    triage.count(event, intake.store_related(changed, to, *writes))
    return job, True


def _copies(reply: Mail, jobs: list[MailJob], settings: Settings) -> list[Mail]:
    """A reply's copies for those who got the notification, and are still among the form's recipients."""
    notified = {job.payload.to.hash for job in conversation.notifications(jobs) if not conversation.is_lost(job)}
    copy = replace(
        reply,
        template=REPLY_COPY.name,
        languages=(settings.notify_locale or settings.locale,),
        data=reply.data | {"email": str(reply.to)},
    )
    return [replace(copy, to=to) for to in settings.staff if to.hash in notified - {reply.to.hash}]


def _repeats(job: MailJob, reply: Mail, now: datetime) -> bool:
    said, says = ((mail.data["message"], mail.to.hash, mail.files) for mail in (job.payload, reply))
    is_recent = now < conversation.written_at(job) + _REPETITION
    return said == says and is_recent and not conversation.is_lost(job)
