"""The way in and out."""

import hmac
import re
import secrets
from urllib.parse import quote, unquote

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.admin import cognito, cookies, sessions, texts
from functions.admin.browser_request import BrowserRequest
from postfach import topology
from postfach.domain.errors import Forbidden
from postfach.runtime import web
from postfach.runtime.web import Response

router = APIGatewayHttpRouter()

# Long enough to choose a password and set up an authenticator app.
_LOGIN_SECONDS = 3600
_OWN_PAGE = re.compile(r"/admin([/?][!-~]{0,1000})?")


@router.get("/admin/login")
def login() -> Response:
    request = BrowserRequest(router.current_event)
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    response = web.redirect(cognito.login_url(state, verifier, request.language))
    return cookies.write(
        response, cookies.LOGIN, f"{state}:{verifier}:{quote(_next(request), safe='')}", _LOGIN_SECONDS
    )


@router.get(topology.LOGIN_CALLBACK)
def callback() -> Response:
    request = BrowserRequest(router.current_event)
    state, verifier, target = [*cookies.read(request.http, cookies.LOGIN).split(":"), "", ""][:3]
    try:
        if not (state and hmac.compare_digest(state.encode(), request.query("state").encode())):
            raise Forbidden
        subject, email = cognito.identify(request.query("code"), state, verifier)
    except Forbidden:
        return request.notice(403, "login_failed", link="/admin/login")
    try:
        token = sessions.begin(subject, email)
    except Forbidden:
        return request.notice(403, "not_invited", link=cognito.logout_url())
    response = cookies.clear(web.redirect(_own(unquote(target))), cookies.LOGIN)
    return cookies.write(response, cookies.SESSION, token, int(sessions.LIFETIME.total_seconds()))


@router.post("/admin/logout")
def logout() -> Response:
    request = BrowserRequest(router.current_event)
    if not request.is_own_post():
        return request.notice(403, "stale")
    sessions.end(request.session)
    return cookies.clear(web.redirect(cognito.logout_url()), cookies.SESSION)


@router.get(topology.LOGGED_OUT)
def goodbye() -> Response:
    return BrowserRequest(router.current_event).notice(200, "goodbye", link="/admin/login")


@router.get("/admin/language")
def language() -> Response:
    request = BrowserRequest(router.current_event)
    other = next(tag for tag in texts.LANGUAGES if tag != request.language)
    return cookies.write(web.redirect(_next(request)), cookies.LANGUAGE, other, 365 * 86400)


def _next(request: BrowserRequest) -> str:
    return _own(request.query("next"))


def _own(target: str) -> str:
    return target if _OWN_PAGE.fullmatch(target) else "/admin"
