"""The routes of a form. Each is also served under `/p/{anything}`, where Formspree's clients put a project."""

import contextlib
import re

from aws_lambda_powertools.utilities.typing import LambdaContext
from msgspec.structs import replace

from functions.contact_api import body, captcha, checks, grants, network, refusals, script_bundle
from functions.contact_api.admission import Admission
from functions.contact_api.forms import Form, Forms
from functions.contact_api.post import Post
from functions.contact_api.responder import Responder
from postfach.domain.address import Address
from postfach.foundation import clock, telemetry
from postfach.runtime import web
from postfach.runtime.entry import Payload, entry
from postfach.runtime.web import HttpError, Problem, Request, Response
from postfach.runtime.wiring import Wiring
from postfach.services.file_links import FileLinks
from postfach.services.refusals import RefusalLog
from postfach.store import events

_PATH = re.compile(
    r"(?:/p/.+)?/f/(?P<form>[^/]+)(?P<page>/challenge|/settings|/thanks|/uploads|/files/(?P<file>[^/]+))?/?"
)


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> Payload:
    request = Request(payload)
    responder = Responder(request, wiring.environment.url)
    try:
        response = _route(wiring, request, responder)
    except HttpError as error:
        if responder.form and request.method == "POST":
            responder.form.note(error, is_visitors=refusals.is_from_browser(request) and error.status != 429)
        refusals.record(wiring.once(_refusal_log), request, responder.form, error)
        response = responder.refused(error)
    except Exception as error:
        telemetry.report(error)
        response = responder.refused(web.unavailable())
    return response.payload()


def _route(wiring: Wiring, request: Request, responder: Responder) -> Response:
    if request.path == "/form.js":
        return script_bundle.serve(request, wiring.environment.url)
    path = _PATH.fullmatch(request.path)
    if path and request.method == "OPTIONS":
        return responder.preflight()
    if not path:
        raise web.http_error(404, "FORM_NOT_FOUND", "There is nothing here. A form is sent with POST to /f/FORM.")
    responder.form = form = wiring.once(_forms).find(path["form"])
    if request.method != (method := "POST" if path["page"] in (None, "/uploads") else "GET"):
        problem = Problem("METHOD_NOT_ALLOWED", f'This address takes only {method}. A form needs method="post".')
        raise HttpError(405, problem, headers={"Allow": f"{method}, OPTIONS"})
    if path["file"]:
        return _download(wiring, path["file"], responder)
    match path["page"]:
        case "/challenge":
            return responder.json(captcha.challenge(wiring.secrets, form.config.scope))
        case "/settings":
            allowed = checks.allows(form.config.settings, responder.origin, wiring.environment.url)
            return script_bundle.settings(responder.texts(script_bundle.KEYS), allowed)
        case "/thanks":
            return responder.thanks()
        case "/uploads":
            return _grant(wiring, form, request, responder)
    return _post(wiring, form, request, responder)


def _download(wiring: Wiring, link: str, responder: Responder) -> Response:
    event_id, number = FileLinks(wiring.secrets, wiring.environment.url).read(link) or ("", "")
    event = events.get(event_id)
    if event and event.submission and event.is_readable(clock.now()) and (file := event.submission.file(number)):
        return web.redirect(wiring.bucket.download_url(event.id, file), {"Referrer-Policy": "no-referrer"})
    return responder.file_gone()


def _checked(wiring: Wiring, form: Form, request: Request, responder: Responder) -> tuple[Post, Address | None]:
    if not checks.allows(form.config.settings, responder.origin, wiring.environment.url):
        with contextlib.suppress(HttpError):
            _keep_text(wiring, form, request, responder)
        raise checks.wrong_origin(responder.origin)
    return _read(form, request, responder)


def _keep_text(wiring: Wiring, form: Form, request: Request, responder: Responder) -> None:
    """Stores a post from a wrong origin as spam, without its files.

    After a website moves to a new domain, every real enquiry comes from a wrong origin.
    """
    posted, email = _read(form, request, responder)
    if posted.kept and not posted.trapped:
        admission = Admission(form, replace(posted, uploads=()), wiring.secrets, wiring.bucket)
        admission.keep_refused(request, email, responder.languages)


def _read(form: Form, request: Request, responder: Responder) -> tuple[Post, Address | None]:
    checks.check_open(form.config.settings)
    responder.post = posted = body.read(request).with_honeypot(form.config.settings.honeypot_field)
    return posted, checks.check_post(form.config.settings, posted)


def _grant(wiring: Wiring, form: Form, request: Request, responder: Responder) -> Response:
    """Issues an upload grant. The whole post is checked first, so a visitor hears of a mistake before uploading."""
    posted, _ = _checked(wiring, form, request, responder)
    visitor = network.hashed(wiring.secrets, request.source_ip)
    return responder.json(grants.issue(form, posted, visitor, wiring.secrets, wiring.bucket))


def _post(wiring: Wiring, form: Form, request: Request, responder: Responder) -> Response:
    is_relayed = checks.is_relayed(request, form.config.scope)
    posted, email = _checked(wiring, form, request, responder)
    admission = Admission(form, posted, wiring.secrets, wiring.bucket, is_relayed)
    admitted = admission.admit(request, email, responder.languages)
    # A person can try a captcha again. Other suspected spam is thanked, so that a bot learns nothing.
    if admitted.spam_reason and admitted.spam_reason.is_failed_captcha:
        raise captcha.failed()
    form.count_earlier_refusals()
    wiring.once(_refusal_log).note_success(form.config.scope)
    return responder.accepted(admitted.id)


def _refusal_log(_: Wiring) -> RefusalLog:
    return RefusalLog()


def _forms(wiring: Wiring) -> Forms:
    return Forms(wiring.environment.form_cache_seconds)
