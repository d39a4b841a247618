"""A mail's data, and its body."""

import math
from typing import Any

from msgspec.structs import replace

from functions.preparer import digest_data
from postfach.domain import mail_types
from postfach.domain.event import Event
from postfach.domain.mail import Body, Mail
from postfach.domain.mail_types import BUILT_IN, NOTIFICATION
from postfach.domain.submission import Submission
from postfach.domain.templates import RenderContext
from postfach.rendering import secrecy
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.renderer import Rendered
from postfach.store import mails, render_contexts
from postfach.store.table import Put

# After this many tries that came to nothing, an override is suspected of killing the worker.
_TRUSTING_TRIES = 3
# More than a header shows. With whole copies of the longest name, a body would not fit its item.
_MAX_HEADER_LENGTH = 1000


class Unrenderable(Exception):
    pass


def render(mail: Mail, event: Event) -> tuple[Rendered, Put[Body]]:
    context = render_contexts.load(mail.scope, mail.template)
    if not context:
        raise Unrenderable("Its site was deleted.")
    custom = mail_types.is_custom(mail.template)
    data, problem = _data(mail, event), "they crashed the preparer"
    try:
        if custom or mail.tries <= _TRUSTING_TRIES or not context.is_overridden:
            return _render(mail, event, data, context)
    except Exception as error:
        problem = error.without_detail if isinstance(error, TemplateProblem) else type(error).__name__
        if custom:
            raise Unrenderable(f"{mail.template}: {problem}") from None
    rendered, body = _render(mail, event, data, RenderContext(context.config))
    return replace(rendered, fallbacks=(f"all overrides: {problem}",)), body


def _render(mail: Mail, event: Event, data: dict[str, Any], context: RenderContext) -> tuple[Rendered, Put[Body]]:
    rendered = secrecy.render(context, mail.template, data, mail.languages, mail.created_at)
    sensitive = mail.sensitive or mail_types.is_digest(mail.template)
    body = Body(rendered.subject[:_MAX_HEADER_LENGTH], rendered.html, rendered.text, sensitive=sensitive)
    if event.submission and mail.template == NOTIFICATION.name:
        body = replace(
            body,
            reply_to=event.email,
            reply_name=event.submission.name[:_MAX_HEADER_LENGTH],
            files=tuple(file for file in event.submission.files if mail.carries(file)),
        )
    elif not mail_types.is_for_staff(mail.template):
        settings = context.config.settings
        # Someone wrote this reply, and expects the answer.
        staff = settings.notify[0] if settings.notify and mail.template == mail_types.REPLY.name else None
        body = replace(body, reply_to=settings.reply_to or staff)
    return rendered, mails.put_body(mail, body)


def _data(mail: Mail, event: Event) -> dict[str, Any]:
    if mail_types.is_digest(mail.template):
        return digest_data.of(mail, event)
    known = {**event.data, **mail.data, **mail.secrets}
    if mail.template not in BUILT_IN:
        return known
    if event.submission:
        known = _of_submission(mail, event, event.submission) | known
    # A mail sees only what its type declares. So a confirmation cannot hold what a visitor typed.
    return {name: (known | {"expires_at": event.deadline}).get(name) for name in BUILT_IN[mail.template].variables}


def _of_submission(mail: Mail, event: Event, submission: Submission) -> dict[str, Any]:
    return {
        "form": event.scope.form,
        "fields": [{"name": name, "value": value} for name, value in submission.shown],
        "files": [
            {
                "name": file.name,
                "kilobytes": math.ceil(file.size / 1000),
                "attached": mail.carries(file),
                "missing": file.number in mail.missing_files,
            }
            for file in submission.files
        ],
        "subject": submission.subject or None,
        "name": submission.name or None,
        "email": event.email,
    }
