"""A logged-in person's request."""

from functools import cached_property
from urllib.parse import quote, urlencode

from functions.admin.browser_request import BrowserRequest
from postfach.domain.errors import NotFound
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.operations import scopes
from postfach.runtime import web
from postfach.runtime.web import Response


class AdminRequest(BrowserRequest):
    def __init__(self, request: BrowserRequest, actor: Actor) -> None:
        super().__init__(request.http, request.environment, request.bucket)
        self.actor = actor
        self.configs = scopes.visible(actor)
        self.section = [*self.http.path.split("/"), ""][2]
        # The scope that the person is looking at. It can be a form only on the pages for templates and translations.
        self.edits_wording = self.section in ("templates", "translations")
        chosen = Scope.parse(self.query("scope") or actor.scope)
        self.scope = chosen if self.edits_wording else chosen.site
        if self.scope not in (actor.scope, *(config.scope for config in self.configs)):
            raise NotFound

    @cached_property
    def forms(self) -> list[ScopeConfig]:
        return [config for config in self.configs if config.scope.form and self.scope.covers(config.scope)]

    @property
    def timezone(self) -> str:
        return next((config.settings.timezone for config in self.configs if config.scope == self.scope), "UTC")

    def label(self, scope: str) -> str:
        """The display name of a scope's site or tenant, or of a level such as the system."""
        for config in self.configs:
            if config.scope == Scope(scope).site:
                return config.site_name
            if config.scope.tenant == scope:
                return config.tenant_name
        return self.t(f"level.{scope}") if self.has_text(f"level.{scope}") else scope

    def full_label(self, scope: str) -> str:
        return " › ".join(filter(None, [self.label(scope), Scope(scope).form]))

    def url(self, path: str = "", /, **query: object) -> str:
        scope = {} if self.scope == self.actor.scope else {"scope": self.scope}
        given = {name: value for name, value in {**scope, **query}.items() if value}
        return f"/admin/{quote(path)}".rstrip("/") + (f"?{urlencode(given, safe='/')}" if given else "")

    def done(self, path: str, message: str, anchor: str = "", /, **query: object) -> Response:
        return web.redirect(self.url(path, **query, done=message) + (f"#{quote(anchor)}" if anchor else ""))
