"""One submission with its conversation, and the reply to it."""

from datetime import datetime

from functions.admin import filters
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.mail_log import send_again
from postfach.domain import mail_providers
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.forms import answers
from postfach.domain.forms.blocks import BlockKind
from postfach.domain.forms.submission import MAX_ENCLOSED_MEGABYTES, MAX_FILES
from postfach.domain.mail import conversation, received
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.scope import SYSTEM
from postfach.operations.guards import scopes
from postfach.operations.inbox import blocks, replies, submissions, triage
from postfach.operations.webhooks import webhooks
from postfach.rendering.translations import answer_words
from postfach.runtime import web
from postfach.runtime.web import Response

_LIMITS = {"files": MAX_FILES, "megabytes": MAX_ENCLOSED_MEGABYTES, "bytes": replies.MAX_FILE_BYTES}


def submission(request: AdminRequest, identifier: str) -> Response:
    entry = submissions.get(request.actor, identifier)
    request.follow(entry.event.scope)
    mails = submissions.mails_of(entry)
    triage.mark_read(entry)
    translator = submissions.translator_of(entry.event.scope, request.language)
    return request.show(
        "submission",
        event=entry.event,
        submission=entry.submission,
        fields=answer_words.pairs(translator, answers.of(entry.submission.fields, entry.submission.labels)),
        files=answer_words.files(translator, entry.submission),
        steps=_steps(entry, mails),
        lost=conversation.lost_reply(mails),
        mails=[job for job in mails if not job.payload.type.answers_submission],
        calls=webhooks.calls_of(request.actor, identifier),
        reply_to=replies.recipient(entry, mails),
        answer_address=replies.answer_address(request.actor, entry) if entry.event.email else None,
        limits=_LIMITS,
        most_received={"mails": received.MAX_PER_ENQUIRY, "megabytes": received.MAX_BYTES // 2**20},
        is_confidential=scopes.existing(entry.event.scope).settings.confidential,
        withheld=triage.is_withheld(entry.event),
        block=blocks.catching(entry),
        blockable=_blockable(entry),
        place=filters.place(request),
    )


def _steps(entry: submissions.Entry, mails: list[MailJob]) -> list[tuple[datetime, str, object]]:
    """What has happened since the post, oldest first, each with its time and the name of its kind."""
    steps = [
        *((conversation.written_at(job), "reply", job) for job in conversation.replies(mails)),
        *((mail.at, "received", mail) for mail in submissions.received_by(entry)),
        *((click.at, "click", click) for click in entry.submission.clicks),
    ]
    return sorted(steps, key=lambda step: step[0])


def file(request: AdminRequest, identifier: str, number: str) -> Response:
    return web.redirect(submissions.download_url(request.actor, request.bucket, identifier, number))


def reply(request: AdminRequest, identifier: str) -> Response:
    uploads = [replies.Upload(*file) for file in request.files()]
    try:
        to = Address.parse(request.field("to")) if request.field("to") else None
        draft = replies.Draft(request.field("message"), to, uploads, request.field("seen") or None)
        _, is_new = replies.send(request.actor, request.bucket, identifier, draft)
    except NotFound:
        return request.page("submission_gone", 404, error="", errors={})
    return request.done(f"inbox/{identifier}", "replied" if is_new else "replied_before", **filters.place(request))


def retry(request: AdminRequest, identifier: str) -> Response:
    job = send_again(request, request.field("mail"))
    return request.done(f"inbox/{job.event}", "retried", **filters.place(request))


def block(request: AdminRequest, identifier: str) -> Response:
    """Blocks a submission's sender, domain or network, and marks the submission as spam.

    The block applies to the scope that the person is looking at, and never to another tenant.
    """
    entry = submissions.get(request.actor, identifier)
    kind, owner = request.choice("kind", BlockKind), entry.event.scope
    if not (value := _blockable(entry).get(kind)):
        raise Invalid("typed.other")
    request.follow(owner)
    scope = owner.tenant if request.scope == SYSTEM else request.scope
    triage.mark_spam(request.actor, identifier, request.field(f"seen:{identifier}") or None)
    blocks.add(request.actor, scope, kind, value)
    return request.done("inbox", "blocked", **filters.place(request))


def _blockable(entry: submissions.Entry) -> dict[BlockKind, str]:
    """The sender, domain and network that the page offers to block. A public mail provider's domain is not offered."""

    email = entry.submission.email
    domain = email.domain if email and not mail_providers.is_public(email.domain) else None
    known = {BlockKind.SENDER: email, BlockKind.DOMAIN: domain, BlockKind.NETWORK: entry.submission.ip_hash}
    return {kind: value for kind, value in known.items() if value}
