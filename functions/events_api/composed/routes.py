"""The routes of Resend's `/emails`, and Mailgun's route for raw MIME."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from functions.events_api import event_request
from functions.events_api.allowance import Allowance
from functions.events_api.composed.admission import Admission, ReadDrafts
from functions.events_api.composed.draft import Draft
from functions.events_api.composed.errors import invalid
from functions.events_api.resend import fields, scheduled, schema, stored
from functions.events_api.resend.drafts import Drafts
from postfach.domain.address import Address
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.runtime import web
from postfach.runtime.web import HttpError, Request, Response
from postfach.services.credentials import Caller, Credentials
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets

# The largest request body. Lambda's 6 MB also cover the headers and a backslash before each quote.
MAX_BYTES = 5_900_000
_MAX_BATCH = 100


class Routes:
    """Routes and answers one request."""

    def __init__(
        self, shared_sender: Address, secrets: Secrets, bucket: Bucket, allowances: Mapping[Scope, Allowance]
    ) -> None:
        self._shared_sender, self._secrets, self._bucket, self._allowances = shared_sender, secrets, bucket, allowances
        # The errors of the mails that a permissive batch has skipped.
        self.passed_over: list[HttpError] = []

    def answer(self, http: Request, credentials: Credentials) -> Response:
        return web.json_response(200, self._route(http, credentials))

    def _route(self, http: Request, credentials: Credentials) -> object:
        match http.method, [*filter(None, http.path.split("/"))]:
            case "POST", ["emails"]:
                return self._send(credentials.caller(), http)
            case "POST", ["emails", "batch"]:
                return self._send_batch(credentials.caller(), http)
            case "GET", ["emails", mail_id]:
                return stored.show(credentials.caller().config, mail_id, self._shared_sender, self._bucket)
            case "PATCH", ["emails", mail_id]:
                config, change = credentials.caller().config, event_request.json_of(http.body, schema.NewTime, 1024)
                at = fields.sending_time(change.scheduled_at, clock.now())
                scheduled.move(config, mail_id, at, self._allowances[config.scope])
                return schema.Changed(mail_id)
            case "POST", ["emails", mail_id, "cancel"]:
                config = credentials.caller().config
                scheduled.cancel(config, mail_id, self._allowances[config.scope])
                return schema.Changed(mail_id)
            case "POST", ["v3", _, "messages.mime"]:
                return self._send_raw(credentials.caller(), http)
            case _, ["v3" | "v4", *_]:
                advice = "Set a DSN that begins with mailgun+https://, or post to /v3/DOMAIN/messages.mime."
                raise web.http_error(404, "NOT_FOUND", f"Of Mailgun's API, Postfach takes only raw MIME. {advice}")
        raise web.http_error(
            404, "NOT_FOUND", "Postfach has no such route. Of Resend's API, it has those that send mail."
        )

    def _send(self, caller: Caller, http: Request) -> schema.Sent:
        document = event_request.json_of(http.body, dict[str, Any], MAX_BYTES)
        (mail_id,) = self._admit(
            caller, http, document, lambda now: {0: Drafts(caller.config, self._shared_sender, now).read(document)}
        )
        return schema.Sent(mail_id)

    def _send_batch(self, caller: Caller, http: Request) -> schema.BatchSent:
        documents = event_request.json_of(http.body, list[Any], MAX_BYTES)
        if not 0 < len(documents) <= _MAX_BATCH:
            raise invalid(f"A batch holds 1 to {_MAX_BATCH} mails.")
        permissive = http.headers.get("x-batch-validation") == "permissive"
        refused: dict[int, HttpError] = {}

        def read(now: datetime) -> dict[int, Draft]:
            drafts, valid = Drafts(caller.config, self._shared_sender, now), {}
            for place, document in enumerate(documents):
                try:
                    valid[place] = drafts.read(document)
                except HttpError as error:
                    if not permissive:
                        placed = replace(error.problems[0], message=f"emails[{place}]: {error.sentence}")
                        raise HttpError(error.status, placed) from None
                    refused[place] = error
            return valid

        mail_ids = self._admit(caller, http, [permissive, documents], read)
        # A repeated request was answered without reading its mails, so they are read now to report their errors.
        if len(mail_ids) + len(refused) < len(documents):
            read(clock.now())
        self.passed_over = list(refused.values())
        errors = [schema.BatchError(place, error.sentence) for place, error in refused.items()]
        return schema.BatchSent([schema.Sent(one) for one in mail_ids], errors if permissive else None)

    def _send_raw(self, caller: Caller, http: Request) -> schema.Queued:
        # Imported here, so that the cold start of `/emails` does not pay for the parsers.
        from functions.events_api.mailgun.request import RawMail

        mail = RawMail(http)
        (mail_id,) = self._admission(caller).admit(
            lambda _: {0: mail.draft(caller.config.settings, self._shared_sender)},
            http.headers.get("idempotency-key"),
            mail.canonical,
        )
        return schema.Queued(mail_id)

    def _admission(self, caller: Caller) -> Admission:
        return Admission(caller, self._secrets, self._bucket, self._allowances[caller.config.scope])

    def _admit(self, caller: Caller, http: Request, document: object, read: ReadDrafts) -> list[str]:
        return self._admission(caller).admit(
            read, http.headers.get("idempotency-key"), lambda: msgspec.json.encode(document, order="sorted")
        )
