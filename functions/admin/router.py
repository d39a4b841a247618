"""Finds a request's route, and runs its page once the login, the CSRF token and the role are checked."""

from urllib.parse import urlencode

from functions.admin import routes, sessions
from functions.admin.admin_request import AdminRequest
from functions.admin.browser_request import BrowserRequest
from functions.admin.routes import Need, Route
from postfach.domain.errors import Conflict, Forbidden, Invalid, NotFound, Outdated
from postfach.runtime import web
from postfach.runtime.web import Response


def answer(request: BrowserRequest) -> Response:
    path = request.http.path.rstrip("/")
    for route in routes.ROUTES:
        if route.method == request.http.method and (parts := route.match(path)) is not None:
            if route.need:
                return _guarded(request, route, route.need, parts)
            return routes.load(route.page)(request, **parts)
    return request.notice(404, "not_found")


def _guarded(request: BrowserRequest, route: Route, need: Need, parts: dict[str, str]) -> Response:
    user, writing = sessions.user_of(request.session, request.query("scope")), request.http.method != "GET"
    login = f"/admin/login?{urlencode({'next': request.page_url})}"
    if not user and not writing:
        return web.redirect(login)
    if not user or (writing and not request.is_own_post()):
        return request.notice(403, "stale", link=login)
    try:
        return _run(AdminRequest(request, user.actor, need), route, parts)
    except NotFound:
        return request.notice(404, "not_found")
    except Forbidden:
        return request.notice(403, "forbidden")
    except (Conflict, Outdated):
        return request.notice(409, "conflict")
    except Invalid as refusal:
        return request.notice(422, "invalid", request.explain(refusal))


def _run(request: AdminRequest, route: Route, parts: dict[str, str]) -> Response:
    """Calls the route's handler. After a refusal, shows the form again with the error and the typed values."""
    try:
        return routes.load(route.page)(request, **parts)
    except (Invalid, Outdated) as refusal:
        if not route.form:
            raise
        request.refusals.append(refusal)
    return routes.load(route.form)(request, **parts)
