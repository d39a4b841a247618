"""Whose request it is. A key sees its own site and nothing else."""

import hmac

from postfach.domain.access import Ability, digest_of
from postfach.domain.scope import Scope
from postfach.domain.settings import ScopeConfig
from postfach.runtime import web
from postfach.runtime.web import HttpError, Problem, Request
from postfach.store import access, scope_configs


def site_of(http: Request, to: Ability = Ability.SEND) -> Scope:
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    token = token.strip()
    key = access.api_key(token.removeprefix("pf_").partition("_")[0][:40]) if scheme.lower() == "bearer" else None
    if not key or key.revoked_at or not hmac.compare_digest(key.digest, digest_of(token)):
        problem = Problem("UNAUTHORIZED", "Send a valid API key as 'Authorization: Bearer KEY'.")
        raise HttpError(401, problem, headers={"WWW-Authenticate": "Bearer"})
    if key.can is not to:
        raise web.http_error(403, "FORBIDDEN", f"This key may only {key.can}. Create one with --can {to}.")
    return key.site


def config_of(http: Request) -> ScopeConfig:
    config = scope_configs.get(site_of(http))
    if not config:
        raise web.http_error(404, "NOT_FOUND", "This key's site no longer exists.")
    return config
