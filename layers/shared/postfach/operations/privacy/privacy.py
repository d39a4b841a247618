"""Access and erasure requests."""

import base64
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.forms.submission import File
from postfach.domain.mail import recipients
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.received import ReceivedMail
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import plain
from postfach.foundation import clock
from postfach.operations.exports import views
from postfach.operations.exports.views import View
from postfach.operations.guards import audit, scopes
from postfach.operations.inbox import blocks, spam_memory, submissions
from postfach.operations.mail import mail_log
from postfach.operations.privacy import personal_data, readable
from postfach.operations.privacy.personal_data import Left, PersonalData
from postfach.services import erasure, person_erasure, shared_messages
from postfach.store import addresses
from postfach.store.dynamo.listing import Window
from postfach.store.mail import mails, received, suppressions
from postfach.transport.bucket import Bucket

_BATCH = 50


def export(
    actor: Actor,
    bucket: Bucket,
    scope: Scope,
    address: Address,
    left: Left,
    with_files: bool = True,
    advance: Callable[[], None] = lambda: None,
) -> View:
    stored, now = personal_data.find(actor, scope, address), clock.now()
    audit.record(actor, Action.PRIVACY_EXPORT, scope)

    def told(found: list[Event]) -> Iterator[View]:
        remaining = (event for event in found if event.is_readable(now))
        while batch := list(islice(remaining, _BATCH)):
            jobs = mails.by_event([event.id for event in batch])
            for event in batch:
                advance()
                yield _event(event, jobs[event.id], address, bucket, with_files)

    return {
        "address": address,
        "scope": scope,
        "exported_at": now,
        "submissions": list(told([entry.event for entry in stored.submissions])),
        "events": list(told(stored.events)),
        "mails": [
            _mail_of_another(mail, address, bucket, with_files) for mail in stored.mails if now < mail.expires_at
        ],
        "received": [{"scope": one.scope} | _received(one, bucket, with_files) for one in stored.received],
        "notes": list(dict.fromkeys(note.event for note in stored.notes)),
        "accounts": [{"site": one.site, "id": one.id, "locale": one.locale} for one in stored.accounts],
        "suppressions": [{"tenant": one.tenant, "cause": one.cause, "since": one.since} for one in stored.suppressions],
        "blocks": [{"scope": one.scope, "since": ids.time_of(one.id)} for one in stored.blocks],
        "known_spam": [{"scope": one.form.site, "since": one.marked_at} for one in stored.known_spam],
        **left.view,
    }


def file_bytes(bucket: Bucket, stored: PersonalData, address: Address) -> int:
    """The size of the files that an export holds."""
    composed = {
        one.id: one.composition for one in stored.events if one.composition and _shows_attachments(one, address)
    }
    # A reply's files are not noted in its enquiry, and release 0.2.0 noted no composed mail's.
    unnoted = [event.id for event, _ in stored.submissions if event.has_files]
    unnoted += [one for one, mail in composed.items() if mail.has_files and not mail.file_bytes]
    noted = sum(mail.file_bytes for mail in composed.values())
    noted += sum(file.size for job in stored.mails for file in job.payload.files)
    noted += sum(file.size for mail in stored.received for file in mail.stored_files)
    return noted + sum(map(bucket.size, unnoted))


def as_file(told: View) -> bytes:
    """An export as indented JSON in UTF-8."""
    return json.dumps(plain(told), indent=2, ensure_ascii=False).encode() + b"\n"


def as_page(told: View, stored: PersonalData) -> bytes:
    """Renders an export as an HTML page for the data subject. It must come from one tenant, which the page names."""
    stored.require_one_tenant()
    return readable.page(told, scopes.existing(next(iter(stored.tenants), told["scope"].tenant)))


def erase(
    actor: Actor, bucket: Bucket, scope: Scope, address: Address, advance: Callable[[], None] = lambda: None
) -> PersonalData:
    """Erases what is stored about an address, and returns it. Events that the person was only notified of stay."""
    stored = personal_data.find(actor, scope, address)
    audit.record(actor, Action.PRIVACY_ERASE, scope)
    for block in stored.blocks:
        blocks.delete(block)
    for account in stored.accounts:
        erasure.erase_account(account)
    while found := list(submissions.related(scope, address, Window())):
        for left in person_erasure.erase(bucket, found, address):
            # A caller may stop the work here, which is only worth it while events are left.
            if left:
                advance()
    spam_memory.erase(scope, address)
    # The suppressions are read anew, as a mail may have bounced meanwhile.
    for entry in personal_data.suppressions_within(scope, address):
        if personal_data.may_lift(actor, scope, entry):
            suppressions.lift(entry)
    for tenant in addresses.known_to(scopes.tenants(scope), address.hash):
        addresses.release((tenant, address.hash))
    # The count of confirmations protects the address from every tenant's forms, and ends by itself within a day.
    if scope == SYSTEM:
        addresses.forget_confirmations(address)
    return stored


def _event(event: Event, jobs: list[MailJob], address: Address, bucket: Bucket, with_files: bool) -> View:
    hidden = not scopes.secrecy_of(event).keeps_data
    if event.submission:
        told = views.submission(event, event.submission)
        theirs = (mail for mail in received.of_event(event) if mail.head.names(address))
        told["received"] = [_received(mail, bucket, with_files) for mail in theirs]
        files = _stored_files(bucket, event.id, event.submission.files, with_files)
    else:
        told = views.event(event, jobs, address, with_data=not hidden)
        attached = shared_messages.files(event.id, bucket) if _shows_attachments(event, address) else []
        files = [{"name": name} | _file(read, with_files) for name, read in attached]
    own = [
        views.mail_for(address, mail)
        | ({} if hidden else _content(mail, bucket))
        | {"attached": _stored_files(bucket, event.id, mail.payload.files, with_files)}
        for mail in jobs
        if recipients.is_personal_to(mail, address)
    ]
    return told | {"files": files, "mails": own}


def _shows_attachments(event: Event, address: Address) -> bool:
    """Whether an export holds a composed mail's attachments: it went to this person, and its message is not secret."""
    composed = event.composition
    if not composed or composed.file_count == 0 or not scopes.secrecy_of(event).keeps_data:
        return False
    return address.hash in {to.hash for to in composed.recipients}


def _mail_of_another(job: MailJob, address: Address, bucket: Bucket, with_files: bool) -> View:
    """Exports a mail that belongs to someone else's event. Its message is omitted, as it is for or about them.

    Only the words and files of a reply that was written to this address are included.
    """
    if not recipients.is_written_for(job, address):
        return views.mail_for(address, job) | {"attached": []}
    attached = _stored_files(bucket, job.event, job.payload.files, with_files)
    return views.mail_for(address, job) | {"message": job.payload.data["message"], "attached": attached}


def _received(mail: ReceivedMail, bucket: Bucket, with_files: bool) -> View:
    """Exports a received mail. If it could not be parsed completely, the original is included as a file."""
    files = mail.body.files if mail.body.is_whole else tuple(mail.stored_files)
    return views.received_mail(mail) | {"files": _stored_files(bucket, mail.event, files, with_files)}


def _stored_files(bucket: Bucket, event: str, files: tuple[File, ...], with_files: bool) -> list[View]:
    return [
        {"name": file.name, "size": file.size} | _file(partial(bucket.get, event, file.number), with_files)
        for file in files
    ]


def _file(read: Callable[[], bytes | None], with_files: bool) -> View:
    content = read() if with_files else None
    if content is None:
        return {"left_out": "missing" if with_files else "too large"}
    return {"size": len(content), "base64": base64.b64encode(content).decode()}


def _content(job: MailJob, bucket: Bucket) -> View:
    body = mail_log.kept_message(job, bucket)
    return {"subject": body.subject, "text": body.text or body.html} if body else {}
