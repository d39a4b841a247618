"""The routes for logging in, logging out, and switching the admin's language."""

import hmac
import re
import secrets
from urllib.parse import quote, unquote

from functions.admin import cognito, cookies, sessions, texts
from functions.admin.browser_request import BrowserRequest
from postfach.domain.errors import Forbidden
from postfach.foundation import telemetry, topology
from postfach.runtime import web
from postfach.runtime.web import Response

# Long enough to choose a password and set up an authenticator app.
_LOGIN_SECONDS = 3600
_OWN_PAGE = re.compile(r"/admin([/?][!-~]{0,1000})?")


def login(request: BrowserRequest) -> Response:
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    response = web.redirect(cognito.login_url(request.environment, state, verifier, request.language))
    return cookies.write(
        response, cookies.LOGIN, f"{state}:{verifier}:{quote(_next(request), safe='')}", _LOGIN_SECONDS
    )


def callback(request: BrowserRequest) -> Response:
    state, verifier, target = [*cookies.read(request.http, cookies.LOGIN).split(":"), "", ""][:3]
    try:
        if not state:
            raise cognito.LoginFailed("no_login_cookie")
        if error := request.query("error"):
            raise cognito.refusal(error)
        if not hmac.compare_digest(state.encode(), request.query("state").encode()):
            raise cognito.LoginFailed("wrong_state")
        subject, email = cognito.identify(request.environment, request.query("code"), state, verifier)
    except cognito.LoginFailed as failure:
        telemetry.logger.warning("login failed", login_failure=failure.kind)
        return request.notice(403, "login_failed", link="/admin/login")
    try:
        token = sessions.begin(subject, email)
    except Forbidden:
        telemetry.logger.warning("login failed", login_failure="not_invited")
        return request.notice(403, "not_invited", link=cognito.logout_url(request.environment))
    response = cookies.clear(web.redirect(_own(unquote(target))), cookies.LOGIN)
    return cookies.write(response, cookies.SESSION, token, int(sessions.LIFETIME.total_seconds()))


def logout(request: BrowserRequest) -> Response:
    if not request.session:
        return web.redirect(topology.LOGGED_OUT)
    if not request.is_own_post():
        return request.notice(403, "stale")
    sessions.end(request.session)
    return cookies.clear(web.redirect(cognito.logout_url(request.environment)), cookies.SESSION)


def goodbye(request: BrowserRequest) -> Response:
    return request.notice(200, "goodbye", link="/admin/login")


def language(request: BrowserRequest) -> Response:
    other = next(tag for tag in texts.LANGUAGES if tag != request.language)
    return cookies.write(web.redirect(_next(request)), cookies.LANGUAGE, other, 365 * 86400)


def _next(request: BrowserRequest) -> str:
    return _own(request.query("next"))


def _own(target: str) -> str:
    return target if _OWN_PAGE.fullmatch(target) else "/admin"
