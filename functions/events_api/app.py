"""The applications' API: the routes of `/v1`, and Resend's beside them."""

from collections import defaultdict
from collections.abc import Mapping

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.events_api import admission, event_request, keys, reading, schema
from functions.events_api.allowance import Allowance
from functions.events_api.resend import errors
from postfach import clock, telemetry
from postfach.domain.access import Ability
from postfach.domain.mail import MailJob
from postfach.domain.scope import Scope
from postfach.file_links import FileLinks
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import HttpError, Request, Response
from postfach.store import addresses, events, mails
from postfach.transport.secrets import Secrets
from postfach.wiring import Wiring


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    http, allowances = Request(payload), wiring.once(_allowances)
    is_own = http.path.startswith("/v1/")
    try:
        if is_own:
            return _route(http, wiring.secrets, allowances, FileLinks(wiring.secrets, wiring.environment.url)).payload()
        # A code's cold start should not pay for this import.
        from functions.events_api.resend.routes import Routes

        return Routes(wiring.environment.sender, wiring.secrets, wiring.bucket, allowances).answer(http).payload()
    except HttpError as error:
        refusal = error
    except Exception as error:
        telemetry.report(error)
        refusal = web.unavailable()
    return (refusal.as_json() if is_own else errors.response(refusal, http)).payload()


def _allowances(_: Wiring) -> Mapping[Scope, Allowance]:
    return defaultdict(Allowance)


def _route(http: Request, secrets: Secrets, allowances: Mapping[Scope, Allowance], links: FileLinks) -> Response:
    match http.method, http.path.rstrip("/").split("/")[2:]:
        case "POST", ["events"]:
            caller, request = keys.caller_of(http), event_request.read(http.body, clock.now())
            event_id = admission.admit(
                caller, request, http.headers.get("idempotency-key"), secrets, allowances[caller.config.scope]
            )
            return web.json_response(202, schema.Accepted(event_id))
        case "GET", ["events", event_id]:
            return _event(keys.site_of(http), event_id)
        case "GET", ["submissions"]:
            return web.json_response(200, reading.page(keys.site_of(http, Ability.READ), http.query, links))
        case "GET", ["submissions", event_id]:
            return web.json_response(200, reading.one(keys.site_of(http, Ability.READ), event_id, links))
        case "GET", ["accounts"]:
            return _accounts(keys.site_of(http), http.query.get("email", ""))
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
    # No address holds a blank, so this one was a plus sign that nobody encoded.
    relations = addresses.accounts(site, event_request.address(email.strip().replace(" ", "+")).digest)
    return web.json_response(200, schema.Accounts([relation.account for relation in relations]))
