"""Removes a tenant, a site or a form whole."""

from collections.abc import Callable

from msgspec.structs import replace

from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig, inherit
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.operations.inbox import blocks, spam_memory, unannounced
from postfach.operations.mail import pauses
from postfach.operations.tenancy import users
from postfach.services import erasure
from postfach.store import accounts, events, tallies
from postfach.store.dynamo import counters
from postfach.store.forms import removed_rows, symptoms
from postfach.store.mail import addressed, suppressions
from postfach.store.tenancy import access, audit_log, directories, overrides, scope_configs
from postfach.store.webhooks import webhooks
from postfach.transport.bucket import Bucket
from postfach.transport.user_pool import UserPool

# How long to wait for the last request to be stored and its mail to leave.
_IN_FLIGHT_SECONDS = 5
_ACTIONS = (Action.TENANT_DELETE, Action.SITE_DELETE, Action.FORM_DELETE)


class Holdings(Value):
    sites: int
    forms: int
    events: int
    accounts: int
    api_keys: int
    users: int
    templates: int
    blocks: int
    webhooks: int
    # Among the events, the enquiries that nobody was told of or has opened.
    unannounced: int


class Unannounced(PostfachError):
    def __init__(self, enquiries: list[str]) -> None:
        super().__init__(f"Nothing was deleted. Enquiries that nobody was told of or has opened: {len(enquiries):,}.")
        self.enquiries = enquiries


def holdings(actor: Actor, scope: Scope) -> Holdings:
    _check(actor, scope)
    inside = [config.scope for config in scope_configs.within(scope)]
    return Holdings(
        sites=sum(one.is_site for one in inside),
        forms=len(_forms(scope)),
        events=sum(1 for _ in events.all_ids(scope)),
        accounts=sum(len(accounts.of_site(one)) for one in inside),
        api_keys=len(access.api_keys(scope)),
        users=len(access.users(scope)),
        templates=sum(len(overrides.get(one).templates) for one in inside),
        blocks=len(blocks.within(actor, scope)),
        webhooks=len(webhooks.within(scope)),
        unannounced=len(unannounced.within(actor, scope)),
    )


def delete(
    actor: Actor,
    scope: Scope,
    bucket: Bucket,
    pool: UserPool,
    form_cache_seconds: int,
    force: bool,
    advance: Callable[[], None] = lambda: None,
) -> None:
    """Deletes a scope with everything in it.

    It closes the forms and removes users and keys first, and the scope itself last, so that a run that is cut off can
    be repeated.
    """
    _check(actor, scope)
    _close_forms(actor, scope, form_cache_seconds, force)
    audit.record(actor, _ACTIONS[len(scope.names) - 1], scope)
    _remove(actor, scope, bucket, pool, advance, keep_usage=True)


def discard(actor: Actor, tenant: Scope, bucket: Bucket, pool: UserPool) -> None:
    """Deletes a tenant that was never a client. Neither the usage nor the change log keeps a trace of it."""
    _check(actor, tenant)
    _remove(actor, tenant, bucket, pool, lambda: None, keep_usage=False)


def _remove(
    actor: Actor, scope: Scope, bucket: Bucket, pool: UserPool, advance: Callable[[], None], keep_usage: bool
) -> None:
    billed = scopes.existing(scope.tenant) if keep_usage else None
    _remove_access(actor, scope, pool)
    # The events are listed until no new one appears, as the index may lag behind the last posts.
    erased: set[str] = set()
    while found := set(events.all_ids(scope)) - erased:
        for _ in erasure.erase_many(bucket, events.get_many(sorted(found))):
            advance()
        erased |= found
    for block in blocks.within(actor, scope):
        blocks.delete(block)
    for webhook in webhooks.within(scope):
        webhooks.change(webhook, lambda _: None)
    if scope == scope.tenant:
        suppressions.delete_all(scope)
    elif scope.is_site:
        suppressions.pass_to_tenant(scope)
        addressed.forget(scope, clock.now())
    for inner in (config.scope for config in reversed(scope_configs.within(scope))):
        for account in accounts.of_site(inner):
            erasure.erase_account(account)
        pauses.resume(actor, inner)
        overrides.delete(inner)
        symptoms.delete(inner)
        spam_memory.delete_of(inner)
        removed_rows.delete_of(inner)
        counters.delete_of(inner)
        if inner == inner.tenant:
            audit_log.delete_all(inner)
        tallies.delete(inner, clock.now(), billed)
        scope_configs.delete(inner)
        # Again, for a count that was written in between. A later one finds its scope gone, and removes itself.
        tallies.delete(inner, clock.now(), billed)
    directories.rebuild()


def _close_forms(actor: Actor, scope: Scope, form_cache_seconds: int, force: bool) -> None:
    """Switches the scope's forms off, and waits for the last posts.

    Raises `Unannounced` if a post would be lost. The forms are then open again, as after any interruption.
    """
    try:
        for form in _forms(scope):
            scope_configs.save(replace(form, settings=replace(form.settings, active=False)), over=form)
        # A warm function still has the form cached for a while. What it accepts meanwhile is mailed as usual.
        clock.sleep(form_cache_seconds + _IN_FLIGHT_SECONDS)
        if not force and (enquiries := unannounced.within(actor, scope)):
            raise Unannounced(enquiries)
    except BaseException:
        declared = {one.scope: one for one in inherit(one.declared for one in scope_configs.within(scope.tenant))}
        for form in _forms(scope):
            scope_configs.save(declared[form.scope], over=form)
        raise


def _remove_access(actor: Actor, scope: Scope, pool: UserPool) -> None:
    for member in users.within(actor, scope):
        users.remove(actor, pool, member.email, member.scope, member.role)
    if keys := access.api_keys(scope):
        for key in keys:
            access.delete_api_key(key)
        clock.sleep(_IN_FLIGHT_SECONDS)


def _forms(scope: Scope) -> list[ScopeConfig]:
    return [config for config in scope_configs.within(scope) if config.scope.form]


def _check(actor: Actor, scope: Scope) -> None:
    actor.require_system_admin()
    if scope == SYSTEM:
        raise PostfachError("The system cannot be deleted.")
    # Whatever a directory lacked would be left behind.
    directories.rebuild()
    scopes.existing(scope)
