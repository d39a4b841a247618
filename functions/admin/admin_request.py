"""A logged-in person's request. Every page is registered here, so none can forget the login or the CSRF check."""

from collections.abc import Callable
from urllib.parse import quote, urlencode

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.admin import sessions
from functions.admin.browser_request import BrowserRequest
from postfach.domain.actor import Actor
from postfach.domain.errors import Conflict, Forbidden, Invalid, NotFound
from postfach.domain.scope import Scope
from postfach.domain.settings import ScopeConfig
from postfach.operations import scopes
from postfach.runtime import web
from postfach.runtime.web import Request, Response

Page = Callable[..., Response]


class AdminRequest(BrowserRequest):
    def __init__(self, http: Request, actor: Actor) -> None:
        super().__init__(http)
        self.actor = actor
        self.configs = scopes.visible(actor)
        # The system, tenant or site that the person is looking at.
        self.scope = Scope.parse(self.query("scope") or actor.scope).site
        if self.scope not in (actor.scope, *(config.scope for config in self.configs)):
            raise NotFound

    @property
    def forms(self) -> list[ScopeConfig]:
        return [config for config in self.configs if config.scope.form and self.scope.covers(config.scope)]

    @property
    def timezone(self) -> str:
        return next((config.settings.timezone for config in self.configs if config.scope == self.scope), "UTC")

    def label(self, scope: str) -> str:
        """A level as people know it."""
        for config in self.configs:
            if config.scope == Scope(scope).site:
                return config.site_name
        return self.t(f"level.{scope}") if self.has_text(f"level.{scope}") else scope

    def url(self, path: str = "", **query: object) -> str:
        scope = {} if self.scope == self.actor.scope else {"scope": self.scope}
        given = {name: value for name, value in {**scope, **query}.items() if value}
        return f"/admin/{quote(path)}".rstrip("/") + (f"?{urlencode(given, safe='/')}" if given else "")

    def done(self, path: str, message: str, anchor: str = "", **query: object) -> Response:
        return web.redirect(self.url(path, **query, done=message) + (f"#{quote(anchor)}" if anchor else ""))


class Routes:
    def __init__(self) -> None:
        self.router = APIGatewayHttpRouter()

    def get(self, path: str) -> Callable[[Page], Page]:
        return self._route("GET", path)

    def post(self, path: str) -> Callable[[Page], Page]:
        return self._route("POST", path)

    def _route(self, method: str, path: str) -> Callable[[Page], Page]:
        def register(page: Page) -> Page:
            self.router.route(f"/admin{path}/?", method)(lambda **parts: _guard(self.router.current_event, page, parts))
            return page

        return register


def _guard(http: Request, page: Page, parts: dict[str, str]) -> Response:
    request, writing = BrowserRequest(http), http.http_method != "GET"
    user = sessions.user_of(request.session)
    if not user and not writing:
        return web.redirect(f"/admin/login?{urlencode({'next': request.here})}")
    if not user or (writing and not request.is_own_post()):
        return request.notice(403, "stale")
    try:
        return page(AdminRequest(http, user.actor), **parts)
    except NotFound:
        return request.notice(404, "not_found")
    except Forbidden:
        return request.notice(403, "forbidden")
    except Conflict:
        return request.notice(409, "conflict")
    except Invalid as error:
        return request.notice(422, "invalid", str(error))
