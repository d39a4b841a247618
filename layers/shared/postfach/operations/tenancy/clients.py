"""The agency's view of its clients: listing them, and setting a new one up."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from itertools import count
from typing import Any, NamedTuple

from postfach.domain import event_lifecycle, statistics
from postfach.domain.address import Address, readable
from postfach.domain.errors import Invalid
from postfach.domain.forms.submission import Fields, Submission
from postfach.domain.statistics import Measure, Tally
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import Declaration, ScopeConfig
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.monitoring import attention
from postfach.operations.tenancy import configuration
from postfach.services import intake
from postfach.store import events, tallies
from postfach.store.tenancy import scope_configs

# How far back the list looks for a client's last post.
RECENT_WEEKS = 26
_SPELLINGS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Figures(NamedTuple):
    open: str
    # The day of the last post. For one that an older release counted, only its week's Monday is known.
    last_day: date | None
    last_week: date | None
    mails_this_month: int
    # How many of each kind of trouble there are.
    trouble: Counter[str]


class Listing(NamedTuple):
    rows: list[tuple[ScopeConfig, Figures | None]]
    total: int


def listing(actor: Actor, search: str, start: int, size: int) -> Listing:
    """One page of the clients, those in trouble first. The search takes a name, id, website or notified address."""
    configs, shows_figures = scopes.visible(actor), actor.may(Role.INBOX, SYSTEM)
    matching = {one.scope.tenant for one in configs if search.casefold() in _searchable(one)}
    trouble = attention.tenants(actor) if shows_figures else {}
    tenants = sorted(
        (one for one in configs if one.scope in matching),
        key=lambda one: (one.scope not in trouble, _slug(one.name), one.scope),
    )
    shown = tenants[start : start + size]
    figures = _figures(actor, [one.scope for one in shown], trouble) if shows_figures else {}
    return Listing([(one, figures.get(one.scope)) for one in shown], len(tenants))


def create(actor: Actor, name: str, origins: list[str], settings: dict[str, Any], form_name: str) -> Scope:
    """Creates a client with one site and one form, and returns the form."""
    actor.require_system_admin()
    configs = scope_configs.within()
    tenant = Scope(_free(_slug(name) or "client", {SYSTEM, *(one.scope for one in configs)}.__contains__))
    site = Declaration(tenant.child("www"), None, {"origins": origins})
    form = Declaration(site.scope.child(_form_id(f"{tenant}-contact")), form_name)
    configuration.create(actor, [Declaration(tenant, name, {"spam_filter": True} | settings), site, form])
    return form.scope


def add_site(actor: Actor, tenant: Scope, name: str, origins: list[str]) -> Scope:
    actor.require_system_admin()
    taken = {one.scope for one in _siblings(tenant, name)}
    site = tenant.child(_free(_slug(name) or "site", lambda one: tenant.child(one) in taken))
    configuration.create(actor, [Declaration(site, name, {"origins": origins})])
    return site


def add_form(actor: Actor, site: Scope, name: str) -> Scope:
    actor.require_system_admin()
    _siblings(site, name)
    form = site.child(_form_id(f"{site.tenant[:20]}-{_slug(name)[:35] or 'form'}"))
    configuration.create(actor, [Declaration(form, name)])
    return form


def send_test_enquiry(actor: Actor, form: Scope, fields: Fields, language: str) -> str:
    """Stores an enquiry from the actor as if they had posted it, so that its mails and calls go out as any other's."""
    config, email = scopes.enter(actor, Role.ADMIN, form), Address.parse(actor.name)
    if not config.scope.form or not config.settings.is_open(clock.now()):
        raise Invalid("scope.closed_form")
    submission = Submission((("email", email), *fields), "", email, (language,))
    return intake.store(event_lifecycle.receive(config, submission, clock.now())).id


def _figures(actor: Actor, tenants: list[Scope], trouble: dict[Scope, Counter[str]]) -> dict[Scope, Figures]:
    now, (opened, is_whole) = clock.now(), events.open_by_tenant()
    counted: dict[Scope, list[Tally]] = {tenant: [] for tenant in tenants}
    owners = [owner for tenant in tenants for owner in scope_configs.owners(tenant)]
    for tally in tallies.of_sites(owners, now.date() - timedelta(weeks=RECENT_WEEKS)):
        counted[tally.scope.tenant].append(tally)
    unreachable = attention.unreachable_staff(actor, *tenants).values()

    def of(tenant: Scope) -> Figures:
        posts = [one for one in counted[tenant] if one.measure is Measure.SUBMISSIONS and one.amount > 0]
        week = max((one.week for one in posts), default=None)
        day = max((one.last_day for one in posts if one.week == week and one.last_day), default=None)
        mails = statistics.usage(counted[tenant])[statistics.month_of(now), Measure.SENT]
        silenced = Counter("unreachable" for forms in unreachable if any(map(tenant.covers, forms)))
        return Figures(
            f"{opened[tenant]}{'' if is_whole else '+'}", day, week, mails, silenced + trouble.get(tenant, Counter())
        )

    return {tenant: of(tenant) for tenant in tenants}


def _searchable(config: ScopeConfig) -> str:
    text = "\n".join([config.scope, config.name, *config.settings.origins, *config.settings.staff])
    return f"{text}\n{readable(text)}".casefold()


def _siblings(parent: Scope, name: str) -> list[ScopeConfig]:
    """The children of `parent`. Refuses `name` if one of them has it already, as after a double click."""
    children = [one for one in scope_configs.within(parent) if one.scope.parent == parent]
    if any((one.declared.name or "").casefold() == name.casefold() for one in children):
        raise Invalid("scope.name_taken", "name")
    return children


def _form_id(wanted: str) -> str:
    return _free(wanted, lambda one: scope_configs.form(one) is not None)


def _free(wanted: str, is_taken: Callable[[str], bool]) -> str:
    return next(one for one in (wanted if n == 1 else f"{wanted}-{n}" for n in count(1)) if not is_taken(one))


def _slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_SPELLINGS)).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters))[:40].strip("-")
