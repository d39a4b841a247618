"""Every address of the admin, with the role that it needs and the page that answers it.

Pages are given by name, so that a request imports only its own. Nearly every visit is a cold start.
"""

import pkgutil
import re
from collections.abc import Callable
from typing import NamedTuple

from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.runtime.web import Response

Page = Callable[..., Response]


class Need(NamedTuple):
    """What a person needs to use a route."""

    # None stands for any role.
    role: Role | None
    # Where they need it. None stands for the scope that they are looking at.
    scope: Scope | None = None

    def is_met(self, actor: Actor, looked_at: Scope) -> bool:
        scope = self.scope or looked_at
        return actor.may(self.role, scope) if self.role else actor.sees(scope)


_NO_LOGIN = None
_ANY_ROLE, _ANY_SYSTEM_ROLE = Need(None), Need(None, SYSTEM)
_INBOX, _EDITOR, _DESIGNER, _ADMIN = Need(Role.INBOX), Need(Role.EDITOR), Need(Role.DESIGNER), Need(Role.ADMIN)
_SYSTEM_ADMIN = Need(Role.ADMIN, SYSTEM)


class Route(NamedTuple):
    method: str
    # It follows /admin. Each `<name>` in it stands for one segment, which the page gets as an argument of that name.
    path: str
    need: Need | None
    # A function in `pages/`, as MODULE:NAME.
    page: str
    # The page that holds the form which posts here. Without one, a refusal gets a page of its own.
    form: str = ""

    def match(self, path: str) -> dict[str, str] | None:
        """The page's arguments, or None if the path is not this route's."""
        wanted, given = f"/admin{self.path}".split("/"), path.split("/")
        if len(wanted) != len(given):
            return None
        arguments = {}
        for pattern, segment in zip(wanted, given, strict=True):
            if segment and re.fullmatch(r"<\w+>", pattern):
                arguments[pattern[1:-1]] = segment
            elif pattern != segment:
                return None
        return arguments


ROUTES = (
    Route("GET", "/static/<name>", _NO_LOGIN, "static:static"),
    Route("GET", "/login", _NO_LOGIN, "login:login"),
    Route("GET", "/callback", _NO_LOGIN, "login:callback"),
    Route("POST", "/logout", _NO_LOGIN, "login:logout"),
    Route("GET", "/goodbye", _NO_LOGIN, "login:goodbye"),
    Route("GET", "/language", _NO_LOGIN, "login:language"),
    Route("GET", "", _ANY_ROLE, "start:start"),
    Route("GET", "/switch", _ANY_ROLE, "start:switch"),
    Route("GET", "/clients", _ANY_SYSTEM_ROLE, "clients:listing"),
    Route("GET", "/clients/new", _SYSTEM_ADMIN, "clients:new"),
    Route("POST", "/clients/new", _SYSTEM_ADMIN, "clients:create", "clients:new"),
    Route("GET", "/overview", _INBOX, "overview:overview"),
    Route("POST", "/overview/resume", _SYSTEM_ADMIN, "remedies:resume"),
    Route("POST", "/overview/deliver", _INBOX, "remedies:deliver_refused"),
    Route("POST", "/overview/notify", _INBOX, "remedies:notify_anew"),
    Route("GET", "/inbox", _INBOX, "inbox:inbox"),
    Route("POST", "/inbox", _INBOX, "inbox:act"),
    Route("GET", "/inbox/<identifier>", _INBOX, "submission:submission"),
    Route("GET", "/inbox/<identifier>/files/<number>", _INBOX, "submission:file"),
    Route("POST", "/inbox/<identifier>/reply", _INBOX, "submission:reply", "submission:submission"),
    Route("POST", "/inbox/<identifier>/retry", _INBOX, "submission:retry", "submission:submission"),
    Route("POST", "/inbox/<identifier>/block", _INBOX, "submission:block", "submission:submission"),
    Route("POST", "/export", _INBOX, "export:whole"),
    Route("POST", "/export/workbook", _INBOX, "export:as_workbook"),
    Route("POST", "/export/piece", _INBOX, "export:piece"),
    Route("GET", "/spam", _INBOX, "spam:spam"),
    Route("GET", "/blocks", _INBOX, "blocks:page"),
    Route("POST", "/blocks", _INBOX, "blocks:add", "blocks:page"),
    Route("POST", "/blocks/remove", _INBOX, "blocks:remove"),
    Route("GET", "/mails", _INBOX, "mail_log:mails"),
    Route("GET", "/mails/<identifier>", _INBOX, "mail_log:mail"),
    Route("GET", "/mails/<identifier>/content", _INBOX, "mail_log:content"),
    Route("POST", "/mails/<identifier>/retry", _INBOX, "mail_log:retry", "mail_log:mail"),
    Route("POST", "/mails/<identifier>/cancel", _ADMIN, "mail_log:cancel", "mail_log:mail"),
    Route("GET", "/templates", _EDITOR, "templates:listing"),
    Route("GET", "/templates/<name>", _EDITOR, "text_editor:page"),
    Route("POST", "/templates/<name>/words", _EDITOR, "text_editor:save", "text_editor:page"),
    Route("POST", "/templates/<name>/words/preview", _EDITOR, "text_editor:preview"),
    Route("GET", "/templates/<name>/history", _EDITOR, "history:page"),
    Route("POST", "/templates/<name>/restore", _EDITOR, "history:restore", "history:page"),
    Route("GET", "/templates/<name>/html", _DESIGNER, "editor:editor"),
    Route("POST", "/templates/<name>", _DESIGNER, "editor:save", "editor:editor"),
    Route("POST", "/templates/<name>/preview", _DESIGNER, "editor:preview"),
    Route("POST", "/templates/<name>/reset", _DESIGNER, "templates:reset"),
    Route("GET", "/forms", _EDITOR, "forms:listing"),
    Route("POST", "/forms/test", _ADMIN, "forms:test", "forms:listing"),
    Route("POST", "/forms/check", _ADMIN, "forms:check", "forms:listing"),
    Route("POST", "/forms", _SYSTEM_ADMIN, "forms:add_form", "forms:listing"),
    Route("POST", "/forms/site", _SYSTEM_ADMIN, "forms:add_site", "forms:listing"),
    Route("GET", "/settings", _ADMIN, "settings:page"),
    Route("POST", "/settings", _ADMIN, "settings:save", "settings:page"),
    Route("POST", "/settings/retention", _SYSTEM_ADMIN, "settings:apply_retention", "settings:page"),
    Route("GET", "/people", _ADMIN, "people:listing"),
    Route("POST", "/people", _ADMIN, "people:invite", "people:listing"),
    Route("POST", "/people/role", _ADMIN, "people:change_role", "people:listing"),
    Route("POST", "/people/remove", _ADMIN, "people:remove", "people:listing"),
    Route("POST", "/people/reset", _SYSTEM_ADMIN, "people:reset", "people:listing"),
    Route("GET", "/webhooks", _ADMIN, "webhooks:listing"),
    Route("POST", "/webhooks", _ADMIN, "webhooks:add", "webhooks:listing"),
    Route("GET", "/webhooks/<identifier>", _ADMIN, "webhooks:log"),
    Route("POST", "/webhooks/<identifier>/test", _ADMIN, "webhooks:test"),
    Route("POST", "/webhooks/<identifier>/retry", _ADMIN, "webhooks:retry", "webhooks:log"),
    Route("POST", "/webhooks/<identifier>/remove", _ADMIN, "webhooks:remove"),
    Route("GET", "/api-keys", _SYSTEM_ADMIN, "api_keys:listing"),
    Route("POST", "/api-keys", _SYSTEM_ADMIN, "api_keys:create", "api_keys:listing"),
    Route("POST", "/api-keys/revoke", _SYSTEM_ADMIN, "api_keys:revoke"),
    Route("POST", "/api-keys/cancel", _SYSTEM_ADMIN, "api_keys:cancel"),
    Route("GET", "/domains", _SYSTEM_ADMIN, "domains:listing"),
    Route("POST", "/domains", _SYSTEM_ADMIN, "domains:add", "domains:listing"),
    Route("GET", "/domains/<name>", _SYSTEM_ADMIN, "domains:records"),
    Route("GET", "/suppressions", _ADMIN, "suppressions:listing"),
    Route("POST", "/suppressions", _ADMIN, "suppressions:lift", "suppressions:listing"),
    Route("GET", "/privacy", _ADMIN, "privacy:ask"),
    Route("POST", "/privacy", _ADMIN, "privacy:look_up", "privacy:ask"),
    Route("POST", "/privacy/export", _ADMIN, "privacy:export", "privacy:look_up"),
    Route("POST", "/privacy/erase", _ADMIN, "privacy:erase", "privacy:look_up"),
    Route("GET", "/usage", _SYSTEM_ADMIN, "usage:page"),
    Route("POST", "/usage", _SYSTEM_ADMIN, "usage:as_csv"),
    Route("GET", "/audit", _ADMIN, "audit:listing"),
)


def of_section(section: str) -> Route:
    """The route that a section's entry in the menu leads to."""
    return next(route for route in ROUTES if (route.method, route.path) == ("GET", f"/{section}"))


def load(page: str) -> Page:
    loaded: Page = pkgutil.resolve_name(f"functions.admin.pages.{page}")
    return loaded
