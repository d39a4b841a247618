"""The settings of a client, a site or a form."""

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Outdated
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.actor import Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation.topology import Environment
from postfach.operations.privacy import retention
from postfach.operations.tenancy import configuration
from postfach.runtime import web
from postfach.runtime.web import Response


def page(request: AdminRequest) -> Response:
    if request.scope == SYSTEM:
        return web.redirect(request.url("clients"))
    return request.show(
        "settings",
        groups=settings_form.groups(request),
        levels=[config.scope for config in request.configs if request.may(Role.ADMIN, config.scope)],
        in_words=lambda key: settings_form.in_words(request, key, request.config.values[key]),
        retentions=_retentions(request),
        run=retention.unfinished(request.actor, request.scope) if request.actor.is_system_admin else None,
        deletion=_deletion(request.environment, request.scope),
    )


def save(request: AdminRequest) -> Response:
    if request.scope == SYSTEM:
        return page(request)
    values = settings_form.changes(request)
    seen = {key: request.field(f"seen:{key}") for key in values}
    for key in edits.outdated(request.config, values, seen):
        theirs = settings_form.in_words(request, key, request.config.values[key])
        request.refusals.append(Outdated("setting.outdated", key, value=theirs))
    if request.refusals:
        return page(request)
    changes = configuration.edit(request.actor, request.scope, values, seen)
    if any(change.older is not None for change in changes):
        older = sum(change.older or 0 for change in changes)
        return request.done("settings", "retention_lowered", count=older, show="retention_days")
    return request.done("settings", "settings" if any(change.values for change in changes) else "unchanged")


def apply_retention(request: AdminRequest) -> Response:
    if request.field("seen") not in ("", _retentions(request)):
        raise Outdated("setting.retention_outdated")
    run = retention.shorten_further(request.actor, request.bucket, request.scope, request.has_time)
    if not run.is_finished:
        return request.done("settings", "retention_partly", "retention", show="retention_days")
    message = "retention_spared" if run.unannounced else "retention_applied"
    return request.done("settings", message, count=run.unannounced or run.deleted)


def _retentions(request: AdminRequest) -> str:
    """A fingerprint of every `retention_days` within the scope, to detect a change since the page was shown."""
    within = (config for config in request.configs if request.scope.covers(config.scope))
    return edits.fingerprint({str(config.scope): config.settings.retention_days for config in within})


def _deletion(environment: Environment, scope: Scope) -> str:
    if scope.form:
        return environment.command(f"forms delete {scope}")
    if scope.is_site:
        return environment.command(f"sites delete {scope}")
    return environment.command(f"tenants delete {scope}")
