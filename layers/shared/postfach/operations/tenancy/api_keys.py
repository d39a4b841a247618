"""The keys with which applications send mail or read submissions."""

import secrets

from msgspec.structs import replace

from postfach import clock
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.tenancy.access import Ability, ApiKey, hash_of
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations import scopes
from postfach.store.tenancy import access


def create(actor: Actor, site: Scope, can: Ability = Ability.SEND) -> tuple[ApiKey, str]:
    """Creates an API key, and returns its record and its token. Only the token's hash is stored."""
    if not site.is_site:
        raise Invalid(f"A key belongs to a site. Write TENANT/SITE, not {site}.")
    scopes.enter(actor, Role.ADMIN, site)
    identifier = secrets.token_hex(6)
    token = f"pf_{identifier}_{secrets.token_hex(24)}"
    return access.save_api_key(ApiKey(identifier, site, hash_of(token), clock.now(), can=can)), token


def within(actor: Actor, scope: Scope) -> list[ApiKey]:
    scopes.enter(actor, Role.ADMIN, scope)
    return sorted((key for key in access.api_keys() if scope.covers(key.site)), key=lambda key: key.created_at)


def revoke(actor: Actor, identifier: str) -> ApiKey:
    actor.require(Role.ADMIN)
    key = access.api_key(identifier[:100])
    if not key or not actor.scope.covers(key.site):
        raise NotFound("There is no API key with this id.")
    return access.save_api_key(replace(key, revoked_at=key.revoked_at or clock.now()))
