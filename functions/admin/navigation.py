"""The admin's sections, and which of them a person has a use for in a scope."""

from typing import NamedTuple

from functions.admin import routes
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope

# The sections in which a form has something of its own.
FOR_FORMS_TOO = ("templates", "settings")
# The pages that belong to a section with another name.
_WITHIN = {"spam": "inbox", "blocks": "inbox"}
# The first section that is shown is the start page, so someone with only the inbox lands in it.
_DAILY = ("inbox", "overview", "mails", "templates", "clients")
_DAILY_OF_ADMINS = ("clients", "overview", "inbox", "mails", "templates")
_SET_UP = (
    "forms",
    "settings",
    "people",
    "webhooks",
    "api-keys",
    "domains",
    "suppressions",
    "privacy",
    "usage",
    "audit",
)


class Menu(NamedTuple):
    daily: list[str]
    set_up: list[str]

    @property
    def start(self) -> str:
        return self.daily[0]

    def section_of(self, page: str) -> str:
        return _WITHIN.get(page, page) or self.start


def menu(actor: Actor, scope: Scope, uses_ses: bool) -> Menu:
    """The sections whose route the actor may use in this scope, and that have something to show there."""
    useless = {"forms", "settings"} if scope == SYSTEM else {"clients"}
    if not uses_ses:
        useless.add("domains")

    def is_shown(section: str) -> bool:
        need = routes.of_section(section).need
        return section not in useless and need is not None and need.is_met(actor, scope)

    daily = _DAILY_OF_ADMINS if actor.may(Role.ADMIN, scope) else _DAILY
    return Menu(list(filter(is_shown, daily)), list(filter(is_shown, _SET_UP)))
