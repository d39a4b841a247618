"""Gathers a mail's template data, and renders its message."""

import contextlib
from datetime import datetime
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from functions.preparer import digest_data, thread
from functions.preparer.thread import Thread
from postfach import store
from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.forms import confidentiality
from postfach.domain.forms.submission import File, Submission
from postfach.domain.jobs.job import Wipe
from postfach.domain.mail import mail_jobs, mail_types, secrecy
from postfach.domain.mail.composition import Mailbox
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.mail_types import ReplyTo
from postfach.domain.mail.message import Attachment, Message
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.settings import ScopeConfig, Settings
from postfach.foundation.topology import Environment
from postfach.rendering import enquiry_data
from postfach.rendering.enquiry_data import Enquiry
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.renderer import Renderer
from postfach.services import reply_to
from postfach.services.file_links import FileLinks
from postfach.services.mark_links import MarkLinks
from postfach.services.reply_addresses import ReplyAddresses
from postfach.store import Write
from postfach.store.mail import messages
from postfach.store.tenancy import overrides, render_contexts
from postfach.transport.secrets import Secrets

# After this many tries that came to nothing, an override is suspected of killing the worker.
_TRUSTING_TRIES = 3
# The limit on a subject or a Reply-To name, which is more than a header shows. With whole copies of the longest name, a
# message would not fit into its table item.
_MAX_HEADER_LENGTH = 1000


class Unrenderable(Exception):
    pass


class Content:
    """Renders the mails of one batch, and caches their templates.

    The batch's jobs all exist before a template is read, so the first mail after an edit still uses that edit.
    """

    def __init__(self, environment: Environment, region: str, secrets: Secrets) -> None:
        self._environment, self._region = environment, region
        self._links, self._marks = FileLinks(secrets, environment.url), MarkLinks(secrets, environment.url)
        self._reply_addresses = ReplyAddresses(secrets, environment.reply_domain)
        self._context_of = cache(render_contexts.load)

    def render(self, job: MailJob, event: Event, now: datetime) -> tuple[MailJob, Write]:
        """Returns the rendered job, and the write that stores its message."""
        mail, site = job.payload, self._context_of(job.scope)
        if not site:
            raise Unrenderable("Its site was deleted.")
        if mail.files and mail.missing_files:
            raise Unrenderable("One of its files is gone.")
        settings, shared = site.config.settings, self._environment.sender
        sender = settings.sender or shared
        earlier = thread.of(job, event, sender, self._region) if mail.type.continues_thread else Thread()
        data = self._data(job, event, site.config) | ({"subject": earlier.subject} if earlier.subject else {})
        blank = _blank_message(mail, event.submission, earlier, _reply_to(job, event.submission, settings, shared))
        if self._environment.reply_domain and mail.type.invites_replies:
            blank = self._listening(job, blank, sender)
        data = confidentiality.variables(mail.type, data, settings)
        blank = confidentiality.message(mail.type, blank, settings)
        context = render_contexts.with_templates(site, mail.template)
        render = partial(_render, job, event, data, blank, now)
        custom, problem = mail_types.is_custom(mail.template), "they crashed the preparer"
        try:
            if custom or job.tries <= _TRUSTING_TRIES or not context.is_overridden:
                return _noting_fallbacks(context, now, *render(context))
        except Exception as error:
            problem = error.without_detail if isinstance(error, TemplateProblem) else type(error).__name__
            if custom:
                raise Unrenderable(f"{mail.template}: {problem}") from None
        return _noting_fallbacks(context, now, *render(RenderContext(context.config), f"all overrides: {problem}"))

    def _listening(self, job: MailJob, message: Message, sender: Address) -> Message:
        """Adds the enquiry's inbound address to the Reply-To, after a person's, as some mail programs use only one."""
        if not message.reply_to and job.payload.type.reply_to is ReplyTo.VISITOR:
            return message
        return replace(message, reply_to=message.reply_to or sender, listening_at=self._reply_addresses.of(job.event))

    def _data(self, job: MailJob, event: Event, config: ScopeConfig) -> dict[str, Any]:
        mail = job.payload
        if mail.type.is_digest:
            return digest_data.of(job, config.settings, self._environment.url, self._marks) | {"form": config.name}
        known = {**(event.account_event.data if event.account_event else {}), **mail.data, **mail.secrets}
        if mail_types.is_custom(mail.template):
            return known
        if event.submission:
            linked = event.submission.too_large_to_attach if mail.type.attaches_files else ()
            urls = {file: self._links.url(event, file) for file in linked}
            place = {"form": config.name, "url": f"{self._environment.url}/admin/inbox/{event.id}"}
            place |= {"mark_url": self._marks.url(event)} if "mark_url" in mail.type.variables else {}
            known = _of_submission(mail, event.submission, urls) | place | known
        # A mail sees only what its type declares. So a confirmation cannot hold what a visitor typed.
        return {name: (known | {"expires_at": event.deadline}).get(name) for name in mail.type.variables}


def _render(
    job: MailJob,
    event: Event,
    data: dict[str, Any],
    blank: Message,
    now: datetime,
    context: RenderContext,
    *fallbacks: str,
) -> tuple[MailJob, Write]:
    mail, settings = job.payload, context.config.settings
    rendered = Renderer(context, mail.template, data, mail.languages, job.created_at).render()
    body = replace(blank, subject=rendered.subject[:_MAX_HEADER_LENGTH], html=rendered.html, text=rendered.text)
    prepared = mail_jobs.render(job, rendered.versions, fallbacks or rendered.fallbacks, bool(body.files), now)
    prepared = mail_jobs.with_mail(prepared, is_confidential=confidentiality.applies(mail.type, settings))
    # An account event's secrets have moved to its job, so only that knows of them.
    if secrecy.of(event, settings).keeps_subject and job.wipe is not Wipe.WHEN_FINISHED:
        prepared = mail_jobs.with_mail(prepared, subject=body.subject)
    return prepared, messages.put(job, body)


def _noting_fallbacks(context: RenderContext, now: datetime, job: MailJob, body: Write) -> tuple[MailJob, Write]:
    nearest = {version.name: version for version in reversed(context.versions)}
    for name, used in job.payload.versions.items():
        if name in nearest and nearest[name].label != used:
            # A failure to note the fallback must not stop the mail.
            with contextlib.suppress(store.Unavailable):
                overrides.note_fallback(nearest[name], now, "; ".join(job.payload.fallbacks))
    return job, body


def _blank_message(mail: Mail, submission: Submission | None, earlier: Thread, reply_to: Mailbox | None) -> Message:
    """A message with only the parts that no template decides: attachments, References and Reply-To."""
    attached = _attached(mail, submission) if submission and mail.type.attaches_files else mail.files
    files = tuple(Attachment(file.number, file.name) for file in attached)
    body = Message("", files=files, references=earlier.references)
    return replace(body, reply_to=reply_to.address, reply_name=reply_to.name[:_MAX_HEADER_LENGTH]) if reply_to else body


def _reply_to(job: MailJob, submission: Submission | None, settings: Settings, shared: Address) -> Mailbox | None:
    mail, has_own_sender = job.payload, (settings.sender or shared).hash != shared.hash
    match mail.type.reply_to:
        case ReplyTo.VISITOR if submission and submission.email:
            # A reply may have gone to a corrected address.
            return Mailbox(Address(mail.data.get("email", submission.email)), submission.name)
        case ReplyTo.STAFF_IF_SHARED_SENDER if has_own_sender:
            address = reply_to.first_reachable(job.scope, [settings.reply_to]) if settings.reply_to else None
        case ReplyTo.STAFF | ReplyTo.STAFF_IF_SHARED_SENDER if submission:
            address = reply_to.of_office(job.scope, settings, submission, mail.data.get("by", ""))
        case ReplyTo.SETTING:
            address = settings.reply_to
        case _:
            address = None
    return Mailbox(address) if address else None


def _attached(mail: Mail, submission: Submission) -> tuple[File, ...]:
    fitting = (file for file in submission.files if file.attachable and file not in submission.too_large_to_attach)
    return tuple(file for file in fitting if mail.carries(file.number))


def _of_submission(mail: Mail, submission: Submission, urls: dict[File, str]) -> dict[str, Any]:
    enquiry = Enquiry(submission, _attached(mail, submission), urls, mail.missing_files)
    own = {"subject": submission.subject or None, "name": submission.name or None, "email": submission.email}
    return own | enquiry_data.variables(enquiry)
