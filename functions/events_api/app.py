"""The applications' API: the routes of `/v1`, and Resend's and Mailgun's beside them."""

from collections import defaultdict
from collections.abc import Mapping

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.events_api import admission, event_request, reading, refusals, schema
from functions.events_api.allowance import Allowance
from functions.events_api.composed import errors
from postfach.domain.mail.mail import MailJob
from postfach.domain.tenancy.access import Ability
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock, telemetry
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import HttpError, Request, Response
from postfach.runtime.wiring import Wiring
from postfach.services.credentials import Credentials
from postfach.services.file_links import FileLinks
from postfach.services.refusals import RefusalLog
from postfach.store import addresses, events
from postfach.store.mail import mails


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    http = Request(payload)
    try:
        return _answer(wiring, http).payload()
    except Exception as error:
        telemetry.report(error)
        return _error_response(web.unavailable(), http).payload()


def _answer(wiring: Wiring, http: Request) -> Response:
    credentials, refused = Credentials(http), list[HttpError]()
    try:
        if _is_own(http):
            response = _route(wiring, http, credentials)
        else:
            # Imported here, so that the cold start of a request for a login code does not pay for it.
            from functions.events_api.composed.routes import Routes

            routes = Routes(wiring.environment.sender, wiring.secrets, wiring.bucket, wiring.once(_allowances))
            response, refused = routes.answer(http, credentials), routes.passed_over
    except HttpError as error:
        response, refused = _error_response(error, http), [error]
    refusals.record(wiring.once(_refusal_log), http, credentials.key, refused)
    return response


def _is_own(http: Request) -> bool:
    return http.path.startswith("/v1/")


def _error_response(error: HttpError, http: Request) -> Response:
    return error.as_json() if _is_own(http) else errors.response(error, http)


def _refusal_log(_: Wiring) -> RefusalLog:
    return RefusalLog()


def _allowances(_: Wiring) -> Mapping[Scope, Allowance]:
    return defaultdict(Allowance)


def _route(wiring: Wiring, http: Request, credentials: Credentials) -> Response:
    secrets, allowances = wiring.secrets, wiring.once(_allowances)
    links = FileLinks(secrets, wiring.environment.url)
    match http.method, http.path.rstrip("/").split("/")[2:]:
        case "POST", ["events"]:
            caller, request = credentials.caller(), event_request.read(http.body, clock.now())
            event_id = admission.admit(
                caller, request, http.headers.get("idempotency-key"), secrets, allowances[caller.config.scope]
            )
            return web.json_response(202, schema.Accepted(event_id))
        case "GET", ["events", event_id]:
            return _event(credentials.site(), event_id)
        case "GET", ["submissions"]:
            return web.json_response(200, reading.page(credentials.site(Ability.READ), http.query, links))
        case "GET", ["submissions", event_id]:
            return web.json_response(200, reading.one(credentials.site(Ability.READ), event_id, links))
        case "GET", ["accounts"]:
            return _accounts(credentials.site(), http.query.get("email", ""))
    raise web.http_error(404, "NOT_FOUND", "There is no such route.")


def _event(site: Scope, event_id: str) -> Response:
    event = events.get(event_id)
    if not (event and event.account_event) or event.scope != site or not event.is_readable(clock.now()):
        raise web.http_error(404, "NOT_FOUND", "There is no such event.")
    found = [_mail(job) for job in mails.of_event(event.id)]
    return web.json_response(200, schema.EventStatus(event.id, event.account_event.type, event.state, found))


def _mail(job: MailJob) -> schema.MailStatus:
    mail = job.payload
    return schema.MailStatus(
        job.id, mail.template, job.status, mail.delivery, job.retry_count, job.sent_at, job.failed_at, job.shown_reason
    )


def _accounts(site: Scope, email: str) -> Response:
    # No address holds a blank, so a blank here is a plus sign that the client did not URL-encode.
    relations = addresses.accounts(site, event_request.address(email.strip().replace(" ", "+")).hash)
    return web.json_response(200, schema.Accounts([relation.account for relation in relations]))
