"""Builds the URL and the HTTP body of a webhook call."""

import re
from typing import Any
from urllib.parse import urlsplit

import msgspec

from functions.webhook import chats
from postfach.domain.event import Event
from postfach.domain.forms.shared_submission import share
from postfach.domain.mail.composition import Mailbox
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.domain.values import plain
from postfach.domain.webhooks.call import Call, CallJob
from postfach.domain.webhooks.webhook import Format, Topic, Webhook
from postfach.foundation.topology import Environment
from postfach.services.file_links import FileLinks
from postfach.store.tenancy import render_contexts, scope_configs

_BOUNCE = re.compile(r"(\w+) \((\w+)\) ?(.*)", re.DOTALL)


def target(webhook: Webhook) -> str:
    if webhook.format is not Format.DISCORD:
        return webhook.url
    # Without `wait=true`, Discord answers with success even if it drops the message.
    parts = urlsplit(webhook.url)
    return parts._replace(query=f"{parts.query}&wait=true".removeprefix("&")).geturl()


class Bodies:
    def __init__(self, environment: Environment, links: FileLinks) -> None:
        self._environment, self._links = environment, links

    def of(self, job: CallJob, event: Event, format_: Format) -> bytes:
        call = job.payload
        if format_ is Format.JSON:
            return msgspec.json.encode(
                plain({"type": call.type, "created_at": call.at, "data": self._data(call, event)})
            )
        context = render_contexts.load(event.scope) or RenderContext(SYSTEM_CONFIG)
        return msgspec.json.encode(chats.FORMATS[format_](chats.message(context, event, self._environment.url)))

    def _data(self, call: Call, event: Event) -> object:
        if event.submission:
            return share(event, event.submission, self._links.url)
        return self._outcome(call, event) if call.topic else {"id": call.webhook}

    def _outcome(self, call: Call, event: Event) -> dict[str, Any]:
        """A mail's outcome in the shape of Resend's webhooks. The subject stays empty, as it is part of the message."""
        composed, settings = event.composition, (scope_configs.get(event.scope) or SYSTEM_CONFIG).settings
        headers = composed.own_headers if composed else {}
        return {
            "email_id": event.id,
            "created_at": event.created_at,
            "from": str((composed and composed.sender) or Mailbox(settings.sender or self._environment.sender)),
            "to": [call.to],
            "subject": "",
            "tags": composed.tags if composed else {},
            "headers": [{"name": name, "value": value} for name, value in headers.items()],
            **({"bounce": _bounce(call.detail)} if call.topic is Topic.BOUNCED else {}),
            **({"failed": {"reason": call.detail}} if call.topic is Topic.FAILED else {}),
        }


def _bounce(detail: str) -> dict[str, Any]:
    known = _BOUNCE.fullmatch(detail)
    kind, subtype, diagnosis = known.groups() if known else ("Undetermined", "Undetermined", detail)
    # Anymail tells the two apart by the words "suppressed sending" and "bounce message".
    message = "SES has suppressed sending to this address." if "Suppress" in subtype else "A bounce message came back."
    return {"type": kind, "subType": subtype, "message": message, "diagnosticCode": [diagnosis] if diagnosis else []}
