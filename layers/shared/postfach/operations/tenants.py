"""Removes a client whole."""

from collections.abc import Callable

from msgspec.structs import replace

from postfach import clock, erasure
from postfach.domain.actor import Actor, Role
from postfach.domain.errors import Invalid
from postfach.domain.scope import SYSTEM, Scope
from postfach.domain.settings import ScopeConfig
from postfach.domain.values import Value
from postfach.operations import scopes, users
from postfach.store import access, accounts, events, overrides, scope_configs, suppressions, tallies
from postfach.transport.bucket import Bucket
from postfach.transport.user_pool import UserPool

# For the last request to be stored and its mail to leave.
_IN_FLIGHT_SECONDS = 5


class Holdings(Value):
    sites: int
    forms: int
    events: int
    accounts: int
    api_keys: int
    users: int
    templates: int


def holdings(actor: Actor, tenant: Scope) -> Holdings:
    _check(actor, tenant)
    owners = scope_configs.owners(tenant)
    return Holdings(
        sites=len(owners) - 1,
        forms=len(_forms(tenant)),
        events=sum(1 for _ in events.all_ids(tenant)),
        accounts=sum(len(accounts.of_site(site)) for site in owners),
        api_keys=sum(tenant.covers(key.site) for key in access.api_keys()),
        users=len(users.within(actor, tenant)),
        templates=sum(len(overrides.get(owner).templates) for owner in owners),
    )


def delete(
    actor: Actor,
    tenant: Scope,
    bucket: Bucket,
    pool: UserPool,
    form_cache_seconds: int,
    advance: Callable[[], None] = lambda: None,
) -> None:
    """Shuts the doors first and removes the tenant itself last, so that a run that is cut off can be repeated."""
    _check(actor, tenant)
    _shut_doors(actor, tenant, pool)
    # A warm function knows a form for some time yet. What it accepts meanwhile is mailed as usual.
    clock.sleep(form_cache_seconds + _IN_FLIGHT_SECONDS)
    for form in _forms(tenant):
        scope_configs.delete(form.scope)
    # The index may lag behind the last posts.
    erased: set[str] = set()
    while found := set(events.all_ids(tenant)) - erased:
        for event in sorted(found):
            erasure.erase(bucket, event)
            advance()
        erased |= found
    suppressions.delete_all(tenant)
    for owner in reversed(scope_configs.owners(tenant)):
        for account in accounts.of_site(owner):
            erasure.erase_account(account)
        overrides.delete(owner)
        tallies.delete(owner)
        scope_configs.delete(owner)
        # For a count that came in between. A later one finds the site gone, and removes itself.
        tallies.delete(owner)


def _shut_doors(actor: Actor, tenant: Scope, pool: UserPool) -> None:
    for form in _forms(tenant):
        scope_configs.save(replace(form, settings=replace(form.settings, active=False)), over=form)
    for key in access.api_keys():
        if tenant.covers(key.site):
            access.delete_api_key(key)
    for user in users.within(actor, tenant):
        users.remove(actor, pool, user.email)


def _forms(tenant: Scope) -> list[ScopeConfig]:
    return [config for config in scope_configs.within(tenant) if config.scope.form]


def _check(actor: Actor, tenant: Scope) -> None:
    actor.require(Role.ADMIN, SYSTEM)
    if len(tenant.names) != 1:
        raise Invalid(f"{tenant} is not a tenant.")
    scopes.enter(actor, Role.ADMIN, tenant)
