"""The keys with which applications send mail or read submissions.

They spend the agency's money and reputation, so only the system's admin manages them.
"""

import re
import secrets

from msgspec.structs import replace

from postfach.domain.errors import Invalid, NotFound, Outdated
from postfach.domain.tenancy.access import Ability, ApiKey, hash_of
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.store import retry_on_conflict
from postfach.store.tenancy import access

_MAX_LABEL = 80


def new_id() -> str:
    return secrets.token_hex(6)


@retry_on_conflict
def create(
    actor: Actor, site: Scope, can: Ability = Ability.SEND, label: str = "", identifier: str = ""
) -> tuple[ApiKey, str]:
    """Creates an API key, and returns its record and its token. Only the token's hash is stored.

    A page chooses the id with `new_id` before it asks, so that asking again makes no second key.
    """
    actor.require_system_admin()
    if not site.is_site:
        raise Invalid("api_key.not_a_site", scope=site)
    if len(label := " ".join(label.split())) > _MAX_LABEL:
        raise Invalid("api_key.label", "label", most=_MAX_LABEL)
    if not re.fullmatch("[0-9a-f]{12}", identifier := identifier or new_id()):
        raise Invalid("typed.other")
    scopes.existing(site)
    if access.api_key(identifier):
        raise Outdated("api_key.exists", id=identifier)
    token = f"pf_{identifier}_{secrets.token_hex(24)}"
    key = ApiKey(identifier, site, hash_of(token), clock.now(), can=can, label=label)
    return access.save_api_key(key, audit.entry(actor, Action.API_KEY_CREATE, site, identifier)), token


def within(actor: Actor, scope: Scope) -> list[ApiKey]:
    actor.require_system_admin()
    scopes.existing(scope)
    return sorted(access.api_keys(scope), key=lambda key: key.created_at)


@retry_on_conflict
def revoke(actor: Actor, identifier: str) -> ApiKey:
    actor.require_system_admin()
    key = access.api_key(identifier[:100])
    if not key:
        raise NotFound("missing.api_key")
    if key.revoked_at:
        return key
    logged = audit.entry(actor, Action.API_KEY_REVOKE, key.site, key.id)
    return access.save_api_key(replace(key, revoked_at=clock.now()), logged)
