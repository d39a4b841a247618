"""A logged-in person's request, and the scope that they are looking at."""

import contextlib
import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from babel import dates, numbers

from functions.admin import navigation
from functions.admin.browser_request import BrowserRequest
from functions.admin.routes import Need
from postfach.domain.address import Address, readable
from postfach.domain.errors import Forbidden, Invalid, NotFound, Outdated, Refusal
from postfach.domain.tenancy.actor import OPERATOR, Actor, Grant, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.runtime import web
from postfach.runtime.web import Response

_WORKING_TIME = timedelta(seconds=6)
E = TypeVar("E", bound=StrEnum)


class AdminRequest(BrowserRequest):
    def __init__(self, request: BrowserRequest, actor: Actor, need: Need) -> None:
        """Sets the request's scope, and raises unless the actor may use the route there.

        It is the scope that the URL names, or else the actor's own scope that suits the route best.
        """
        super().__init__(request.http, request.environment, request.transports)
        self.actor, self._need = actor, need
        # The refusals of this request's action, which the response page shows.
        self.refusals: list[Refusal] = []
        _, _, self.section, *below = [*self.http.path.rstrip("/").split("/"), ""]
        self._is_about_one, self._ends_at = any(below), clock.now() + _WORKING_TIME
        self._look_at(Scope.parse(self.query("scope")) if self.query("scope") else self._own_scopes()[0])

    def follow(self, owner: Scope) -> None:
        """Switches to a scope that contains `owner`, if the current one does not. Links in mails name no scope."""
        if not self.scope.covers(owner):
            self._look_at(next(scope for scope in self._own_scopes() if scope.covers(owner)))

    def has_time(self) -> bool:
        """Whether a bulk action has time for another step, if the request is to be answered within ten seconds."""
        return clock.now() < self._ends_at

    def require_time(self, refusal: Refusal) -> None:
        if not self.has_time():
            raise refusal

    def may(self, role: str, scope: Scope | None = None) -> bool:
        """Whether the user has this role in `scope`, which defaults to the current scope."""
        return self.actor.may(Role(role), scope or self.scope)

    def _own_scopes(self) -> list[Scope]:
        """The scopes of the user's roles, best first: those that allow the route, then admin roles, then the widest."""

        def rank(grant: Grant) -> tuple[bool, bool, int]:
            return not self._need.is_met(self.actor, grant.scope), grant.role is not Role.ADMIN, len(grant.scope.names)

        return [grant.scope for grant in sorted(self.actor.grants, key=rank)]

    def _look_at(self, chosen: Scope) -> None:
        # Most sections have no page for a form, and show its site instead.
        self.scope = chosen if self.section in navigation.FOR_FORMS_TOO else chosen.site
        if not self.actor.sees(self.scope):
            raise NotFound("missing.page")
        if not self._need.is_met(self.actor, self.scope):
            raise Forbidden("forbidden.role")
        self.config: ScopeConfig = scopes.existing(self.scope)

    @cached_property
    def configs(self) -> list[ScopeConfig]:
        """The actor's scopes within the client that they are looking at, or within all."""
        return scopes.visible(self.actor, self.scope)

    @cached_property
    def forms(self) -> list[ScopeConfig]:
        return [config for config in self.configs if config.scope.form and self.scope.covers(config.scope)]

    @cached_property
    def has_application(self) -> bool:
        return scopes.has_application(self.scope)

    @cached_property
    def menu(self) -> navigation.Menu:
        return navigation.menu(self.actor, self.scope, self.transports.ses is not None)

    @cached_property
    def choices(self) -> list[Scope]:
        """What the person can switch to: the scopes of their roles, and those within the present client."""
        inner = [] if self.scope == SYSTEM else [config.scope for config in self.configs]
        own = {*(grant.scope for grant in self.actor.grants), self.scope}
        found = {*own, *inner}
        if self.section not in navigation.FOR_FORMS_TOO:
            found = {scope for scope in found if not scope.form}
        # A client's only site is not listed, as it shows the same data, unless the user has a separate role there.
        sites = [scope for scope in inner if scope.is_site]
        if len(sites) == 1 and sites[0].tenant in found and sites[0] not in own and self.section != "settings":
            found.remove(sites[0])
        return sorted(found, key=lambda scope: scope.names)

    def choice_label(self, scope: Scope) -> str:
        """A scope's label in the narrow scope switcher: its indented name if an ancestor is listed, else its path."""
        above = [level for level in scope.levels[1:-1] if level in self.choices]
        return "\N{NO-BREAK SPACE}" * 2 * len(above) + self.name(scope) if above else self.path_label(scope)

    @property
    def trail(self) -> list[Scope]:
        """The breadcrumbs: the ancestors of the current scope that the user may open, the widest first."""
        return [level for level in reversed(self.scope.levels[1:]) if level in self.choices]

    def scopes_within(self, with_forms: bool = False) -> list[Scope]:
        """The scopes that something new can belong to. A client's are offered only once that client is chosen."""
        inner = (config.scope for config in ([] if self.scope == SYSTEM else self.configs))
        return [one for one in inner if self.scope.covers(one) and (with_forms or not one.form)] or [self.scope]

    @property
    def timezone(self) -> str:
        return self.config.settings.timezone

    def time(self, moment: datetime, timezone: str = "") -> str:
        """A time in that zone, or else in the client's. It names the zone unless that is the client's own."""
        zone = ZoneInfo(timezone or self.timezone)
        shown = dates.format_datetime(moment, self.t("format.time"), zone, self.language)
        # UTC is the zone of all clients together, and of a client for whom nobody has chosen one.
        return shown if zone.key == self.timezone != "UTC" else f"{shown} {moment.astimezone(zone).tzname()}"

    def size(self, size: int) -> str:
        """A file's size in the reader's language."""
        amount, unit = (size / 1e6, "MB") if size >= 1e6 else (math.ceil(size / 1000), "kB")
        return f"{numbers.format_decimal(amount, '#,##0.#', self.language)} {unit}"

    def t(self, key: str, /, **values: object) -> str:
        """Translates a key. A system admin gets its `…_agency` variant, if any, which does not refer to the agency."""
        is_own = self.actor.is_system_admin and self.has_text(f"{key}_agency")
        return super().t(f"{key}_agency" if is_own else key, **values)

    def label(self, scope: str) -> str:
        """The name of a scope's site or tenant, or of a level such as the system."""
        if scope in (SYSTEM, "built-in"):
            return self.t(f"level.{scope}")
        return config.site_name if (config := self._config_of(Scope(scope).site)) else scope

    def name(self, scope: str) -> str:
        """A scope's own name. A site without one goes by its website."""
        if not (config := self._config_of(Scope(scope))):
            return scope.rpartition("/")[2]
        if config.scope.is_site and not config.declared.name:
            hosts = (readable(origin.partition("://")[2]) for origin in config.settings.origins)
            return next(hosts, config.scope.names[1])
        return self.t("nav.everything") if scope == SYSTEM else config.name

    def person(self, name: str) -> str:
        return self.t("audit.operator") if name == OPERATOR.name else readable(name)

    def names(self, some: list[Scope]) -> str:
        return ", ".join(map(self.form_label, some[:10])) + (" …" if len(some) > 10 else "")

    def full_label(self, scope: str) -> str:
        return f"{self.label(scope)} › {self.name(scope)}" if Scope(scope).form else self.label(scope)

    def inner_label(self, scope: Scope) -> str:
        """The names that lead from the present scope to one within it."""
        return " › ".join(self.name(level) for level in reversed(scope.levels[: -len(self.scope.levels)]))

    def form_label(self, scope: str) -> str:
        """A form's name in a list. Most clients have a form "Contact", so a list of all clients' forms says whose."""
        return self.full_label(scope) if self.scope == SYSTEM else self.name(scope)

    def path_label(self, scope: str) -> str:
        """The names of a scope's tenant, site and form."""
        return " › ".join(map(self.name, [*reversed(Scope(scope).levels[:-1])] or [SYSTEM]))

    def choice(self, name: str, options: type[E]) -> E:
        try:
            return options(self.field(name))
        except ValueError:
            raise Invalid("typed.other") from None

    def address(self, name: str) -> Address:
        with self.about(name):
            return Address.parse(self.field(name))

    @contextlib.contextmanager
    def about(self, field: str) -> Iterator[None]:
        """Assigns an `Invalid` raised within the block to this form field, so that the page shows it there."""
        try:
            yield
        except Invalid as refusal:
            refusal.field = field
            raise

    @contextlib.contextmanager
    def checking(self, field: str) -> Iterator[None]:
        """Notes a refusal of this field and goes on, so that a form's mistakes are all shown at once."""
        try:
            with self.about(field):
                yield
        except Invalid as refusal:
            self.refusals.append(refusal)

    def show(self, view: str, /, **shown: Any) -> Response:
        """A page of the admin. Its `errors` are the refusals by their fields, and `error` is one that has no field."""
        errors = {refusal.field: self.explain(refusal) for refusal in self.refusals}
        is_outdated = any(isinstance(refusal, Outdated) for refusal in self.refusals)
        status = 409 if is_outdated else 422 if errors else 200
        return self.page(view, status, **{"error": errors.pop("", ""), "errors": errors} | shown)

    def url(self, path: str = "", /, **query: object) -> str:
        """A page's URL. It always names the scope, as the person may have other roles by the time they use it."""
        given = {name: value for name, value in {"scope": self.scope, **query}.items() if value}
        return f"/admin/{quote(path)}".rstrip("/") + (f"?{urlencode(given, safe='/')}" if given else "")

    def done(self, path: str, message: str, anchor: str = "", /, **query: object) -> Response:
        """Redirects to a page with a success message. The URL names the form's draft, for the browser to discard."""
        url = self.url(path, **query, draft=self.field("draft")[:20], done=message)
        return web.redirect(url + (f"#{quote(anchor)}" if anchor else ""))

    def _config_of(self, scope: Scope) -> ScopeConfig | None:
        # A list of all clients' data names many of them, so their configs are read together.
        if self.scope == SYSTEM and scope != SYSTEM and not self._is_about_one:
            _ = self.configs
        return scopes.config_of(self.actor, scope)
