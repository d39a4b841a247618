"""The routes of `/v1`. A key sees its own site and nothing else."""

import hmac
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.events_api import admission, event_request
from postfach import clock, telemetry
from postfach.domain.access import digest_of
from postfach.domain.scope import Scope
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import HttpError, Problem, Response
from postfach.store import access, addresses, events, mails

app = APIGatewayHttpResolver()
_MAIL_FIELDS = ("id", "template", "status", "delivery", "retry_count", "sent_at", "failed_at", "reason")


@entry
def lambda_handler(payload: Payload, context: LambdaContext) -> dict[str, Any]:
    return app.resolve(payload, context)


@app.post("/v1/events")
def post_event() -> Response:
    site = _site()
    request = event_request.read(web.body_of(app.current_event), clock.now())
    return web.json_response(
        202, {"id": admission.admit(site, request, app.current_event.headers.get("idempotency-key"))}
    )


@app.get("/v1/events/<event_id>")
def get_event(event_id: str) -> Response:
    site, event = _site(), events.get(event_id)
    if not event or event.scope != site or not event.is_readable(clock.now()):
        raise web.http_error(404, "NOT_FOUND", "There is no such event.")
    found = [{name: getattr(mail, name) for name in _MAIL_FIELDS} for mail in mails.of_event(event.id)]
    return web.json_response(200, {"id": event.id, "type": event.type, "state": event.state, "mails": found})


@app.get("/v1/accounts")
def get_accounts() -> Response:
    site = _site()
    # No address holds a blank, so this one was a plus sign that nobody encoded.
    typed = app.current_event.query_string_parameters.get("email", "").strip().replace(" ", "+")
    relations = addresses.accounts(site, event_request.address(typed).digest)
    return web.json_response(200, {"accounts": [relation.account for relation in relations]})


@app.not_found
def no_route(_: NotFoundError) -> Response:
    return web.http_error(404, "NOT_FOUND", "There is no such route.").as_json()


@app.exception_handler(Exception)  # type: ignore[untyped-decorator]
def refuse(error: Exception) -> Response:
    if isinstance(error, HttpError):
        return error.as_json()
    telemetry.report(error)
    return web.unavailable().as_json()


def _site() -> Scope:
    scheme, _, token = app.current_event.headers.get("authorization", "").partition(" ")
    token = token.strip()
    key = access.api_key(token.removeprefix("pf_").partition("_")[0][:40]) if scheme.lower() == "bearer" else None
    if not key or key.revoked_at or not hmac.compare_digest(key.digest, digest_of(token)):
        problem = Problem("UNAUTHORIZED", "Send a valid API key as 'Authorization: Bearer KEY'.")
        raise HttpError(401, problem, headers={"WWW-Authenticate": "Bearer"})
    return key.site
