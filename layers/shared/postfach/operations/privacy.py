"""Access and erasure requests."""

import base64
import json
from collections.abc import Callable

from postfach import clock, erasure
from postfach.domain import ids, recipients
from postfach.domain.actor import Actor
from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.mail import MailJob
from postfach.domain.scope import Scope
from postfach.domain.submission import File
from postfach.domain.values import plain
from postfach.operations import blocks, mail_log, personal_data, scopes, submissions, views
from postfach.operations.personal_data import Held, Left
from postfach.operations.views import View
from postfach.store import addresses, suppressions
from postfach.store.listing import Window
from postfach.transport.bucket import Bucket


def export(actor: Actor, bucket: Bucket, scope: Scope, address: Address, left: Left, with_files: bool = True) -> View:
    held, now = personal_data.held(actor, scope, address), clock.now()
    return {
        "address": address,
        "scope": scope,
        "exported_at": now,
        "submissions": [
            _event(event, address, bucket if with_files else None)
            for event, _ in held.submissions
            if event.is_readable(now)
        ],
        "events": [
            _event(event, address, bucket if with_files else None) for event in held.events if event.is_readable(now)
        ],
        "mails": [_mail_of_another(mail, address) for mail in held.mails if now < mail.expires_at],
        "accounts": [{"site": one.site, "id": one.id, "locale": one.locale} for one in held.accounts],
        "suppressions": [{"tenant": one.tenant, "cause": one.cause, "since": one.since} for one in held.suppressions],
        "blocks": [{"scope": one.scope, "since": ids.time_of(one.id)} for one in held.blocks],
        **views.left(left),
    }


def as_file(told: View) -> bytes:
    """Readable for the person who asked."""
    return json.dumps(plain(told), indent=2, ensure_ascii=False).encode() + b"\n"


def erase(
    actor: Actor, bucket: Bucket, scope: Scope, address: Address, advance: Callable[[], None] = lambda: None
) -> Held:
    """Takes the events about that person, not those that they were only notified of."""
    held = personal_data.held(actor, scope, address)
    for block in held.blocks:
        blocks.delete(block)
    for account in held.accounts:
        erasure.erase_account(account)
    while found := list(submissions.related(scope, address, Window())):
        for event in found:
            erasure.erase_person(bucket, event, address)
            advance()
    # Read anew, as a mail may have bounced meanwhile.
    for entry in personal_data.held(actor, scope, address).suppressions:
        suppressions.lift(entry)
    for tenant in scopes.tenants(scope):
        addresses.release(tenant, address.digest)
    addresses.forget_confirmations(address)
    return held


def _event(event: Event, address: Address, bucket: Bucket | None) -> View:
    hidden = scopes.is_confidential(event)
    told = (
        views.submission(event, event.submission)
        if event.submission
        else views.event(event, address, with_data=not hidden)
    )
    if event.submission:
        told["files"] = [_file(event, file, bucket) for file in event.submission.files]
    own = personal_data.mails_to(address, event)
    return told | {
        "mails": [views.mail_for(address, mail) | ({} if hidden else _content(mail, bucket)) for mail in own]
    }


def _mail_of_another(job: MailJob, address: Address) -> View:
    """Its text was written for someone else, or quotes them. Only the words of a reply to this person are theirs."""
    words = {"message": job.payload.data["message"]} if recipients.is_written_for(job, address) else {}
    return views.mail_for(address, job) | words


def _file(event: Event, file: File, bucket: Bucket | None) -> View:
    content = bucket.get(event.id, file.number) if bucket else None
    if content is None:
        return {"name": file.name, "size": file.size, "left_out": "missing" if bucket else "too large"}
    return {"name": file.name, "size": file.size, "base64": base64.b64encode(content).decode()}


def _content(job: MailJob, bucket: Bucket | None) -> View:
    body = mail_log.kept_body(job, bucket)
    return {"subject": body.subject, "text": body.text} if body else {}
