"""The routes of `/v1`. A key sees its own site and nothing else."""

import hmac
from collections import defaultdict
from collections.abc import Mapping

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.events_api import admission, event_request, schema
from postfach import clock, telemetry
from postfach.domain.access import digest_of
from postfach.domain.burst import Burst
from postfach.domain.mail import MailJob
from postfach.domain.scope import Scope
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import HttpError, Problem, Request, Response
from postfach.store import access, addresses, events, mails
from postfach.transport.secrets import Secrets
from postfach.wiring import Wiring


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    try:
        return _route(Request(payload), wiring.secrets, wiring.once(_bursts)).payload()
    except HttpError as error:
        return error.as_json().payload()
    except Exception as error:
        telemetry.report(error)
        return web.unavailable().as_json().payload()


def _bursts(_: Wiring) -> Mapping[Scope, Burst]:
    return defaultdict(Burst)


def _route(http: Request, secrets: Secrets, bursts: Mapping[Scope, Burst]) -> Response:
    match http.method, http.path.rstrip("/").split("/")[2:]:
        case "POST", ["events"]:
            site, request = _site(http), event_request.read(http.body, clock.now())
            bulk = bursts[site].add(1, clock.now())
            event_id = admission.admit(site, request, http.headers.get("idempotency-key"), secrets, bulk)
            return web.json_response(202, schema.Accepted(event_id))
        case "GET", ["events", event_id]:
            return _event(_site(http), event_id)
        case "GET", ["accounts"]:
            return _accounts(_site(http), http.query.get("email", ""))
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


def _site(http: Request) -> Scope:
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    token = token.strip()
    key = access.api_key(token.removeprefix("pf_").partition("_")[0][:40]) if scheme.lower() == "bearer" else None
    if not key or key.revoked_at or not hmac.compare_digest(key.digest, digest_of(token)):
        problem = Problem("UNAUTHORIZED", "Send a valid API key as 'Authorization: Bearer KEY'.")
        raise HttpError(401, problem, headers={"WWW-Authenticate": "Bearer"})
    return key.site
