"""Whose request it is. A key sees its own site and nothing else."""

import hmac
from typing import NamedTuple

from postfach.domain.access import Ability, ApiKey, digest_of
from postfach.domain.scope import Scope
from postfach.domain.settings import ScopeConfig
from postfach.runtime import web
from postfach.runtime.web import HttpError, Problem, Request
from postfach.store import access, scope_configs


class Caller(NamedTuple):
    """An application that may send."""

    key: str
    config: ScopeConfig


def site_of(http: Request, to: Ability = Ability.SEND) -> Scope:
    return _key(http, to).site


def caller_of(http: Request) -> Caller:
    key = _key(http, Ability.SEND)
    if not (config := scope_configs.get(key.site)):
        raise web.http_error(404, "NOT_FOUND", "This key's site no longer exists.")
    return Caller(key.id, config)


def _key(http: Request, to: Ability) -> ApiKey:
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    token = token.strip()
    key = access.api_key(token.removeprefix("pf_").partition("_")[0][:40]) if scheme.lower() == "bearer" else None
    if not key or key.revoked_at or not hmac.compare_digest(key.digest, digest_of(token)):
        problem = Problem("UNAUTHORIZED", "Send a valid API key as 'Authorization: Bearer KEY'.")
        raise HttpError(401, problem, headers={"WWW-Authenticate": "Bearer"})
    if key.can is not to:
        raise web.http_error(403, "FORBIDDEN", f"This key may only {key.can}. Create one with --can {to}.")
    return key
