"""Changes the settings of tenants, sites and forms. `apply` and the admin both save through `_change`."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from msgspec.structs import replace

from postfach import store
from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.errors import Forbidden, Invalid, NotFound, Outdated, PostfachError
from postfach.domain.jobs.holds import HoldKind
from postfach.domain.tenancy import config, edits
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.directory import Directory
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import Declaration, Edit, ScopeConfig, inherit
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import addressing, audit
from postfach.operations.privacy import retention
from postfach.store import Write
from postfach.store.mail import holds
from postfach.store.tenancy import directories, scope_configs

Stored = Mapping[Scope, ScopeConfig]
_CREATIONS = (Action.TENANT_CREATE, Action.SITE_CREATE, Action.FORM_CREATE)


class Change(Value):
    scope: Scope
    action: Literal["create", "update", "unchanged", "not in the file"]
    # The settings whose value changes, be it their own or an inherited one.
    settings: list[str]
    # The old and the new value of each setting that the scope sets itself. None stands for "not set".
    values: dict[str, tuple[Any, Any]]
    # If the retention is lowered, how many of the scope's own events exceed it. They stay until it is applied.
    older: int | None = None


class WouldUndo(PostfachError):
    """The file would undo changes that were made in the admin. The text has a line for each."""


def apply(
    actor: Actor, declarations: Iterable[Declaration], pulled: str = "", dry_run: bool = False, force: bool = False
) -> list[Change]:
    """Creates and updates the declared scopes, and deletes none. One left out stays, and inherits changes above it.

    `pulled` is the id of the latest edit in the admin that the file has seen.
    """
    actor.require_system_admin()
    filed = list(declarations)

    def decide(stored: Stored) -> list[Declaration]:
        pairs = [(stored[one.scope].declared if one.scope in stored else one, one) for one in filed]
        if not force and (lines := [line for pair in pairs for line in edits.described_undoing(*pair, pulled)]):
            raise WouldUndo("\n".join(lines))
        return [edits.applied(*pair, pulled) for pair in pairs]

    return _change(actor, SYSTEM, decide, dry_run)


def pull(actor: Actor) -> tuple[list[Declaration], str]:
    """The stored scopes, and the id of the latest edit in the admin, which is empty if there was none."""
    actor.require_system_admin()
    stored = [one.declared for one in scope_configs.within() if not one.scope.is_selftest]
    return stored, max((edit.id for one in stored for edit in one.edits.values()), default="")


def create(actor: Actor, declarations: list[Declaration]) -> None:
    """Creates scopes of one tenant from the admin."""
    actor.require_system_admin()
    checked = [
        replace(one, own={key: config.setting(key, value) for key, value in one.own.items()}) for one in declarations
    ]

    def decide(stored: Stored) -> list[Declaration]:
        known = {SYSTEM, *stored, *(one.scope for one in checked)}
        for scope in (one.scope for one in checked):
            if scope.parent not in known:
                raise NotFound("missing.scope", scope=scope.parent)
            if scope in stored:
                raise Invalid("scope.exists", scope=scope)
        return [edits.created(one, _edit_by(actor)) for one in checked]

    # A new tenant's name is checked against every other's.
    _change(actor, checked[0].scope.parent.tenant, decide)


def edit(actor: Actor, scope: Scope, values: Mapping[str, Any], seen: Mapping[str, str]) -> list[Change]:
    """Changes some of a scope's settings from the admin.

    The value None goes back to the inherited one. `seen` has the fingerprint of the value that the person was shown.
    """
    actor.require(Role.ADMIN, scope)
    checked = {key: None if value is None else config.setting(key, value) for key, value in values.items()}

    def decide(stored: Stored) -> list[Declaration]:
        if scope not in stored:
            raise NotFound("missing.scope", scope=scope)
        levels = [stored[level].declared for level in scope.levels if level in stored]
        if not all(edits.may_change(actor, levels, key) for key in values):
            raise Forbidden("forbidden.system_admin")
        if edits.outdated(stored[scope], checked, seen):
            raise Outdated("conflict")
        return [edits.edited(stored[scope].declared, checked, _edit_by(actor), by_client=not actor.is_system_admin)]

    # A sender is checked against every other tenant's domains, and a tenant's name against their names.
    is_renamed = scope == scope.tenant and "name" in checked
    reach = SYSTEM if is_renamed or checked.keys() & {"sender", "sender_domains"} else scope.tenant
    return _change(actor, reach, decide)


@store.retry_on_conflict
def _change(
    actor: Actor, reach: Scope, decide: Callable[[Stored], list[Declaration]], dry_run: bool = False
) -> list[Change]:
    """Reads the configs of one tenant or of all, validates them whole with the new declarations, and saves them."""
    known = directories.rebuild() if reach == SYSTEM and not dry_run else {}
    if reach != SYSTEM:
        known[reach] = directories.get(reach)
    stored = scope_configs.read(known.get(reach))
    named = {
        one.scope: one if one.scope in stored else replace(one, created=ids.ordered(clock.now()))
        for one in decide(stored)
    }
    _refuse_moved_forms(named, stored, reach)
    wanted = inherit([*(one.declared for one in stored.values()), *named.values()])
    _refuse_shared_names(wanted, stored)
    changes = [_described(one, stored.get(one.scope), one.scope in named) for one in wanted]
    if lowered := {one.scope: one for one in wanted if _lowers_retention(one, stored.get(one.scope))}:
        older = retention.older(list(lowered.values()))
        changes = [replace(one, older=older[one.scope]) if one.scope in lowered else one for one in changes]
    if not dry_run:
        _save(actor, [one for one in zip(wanted, changes, strict=True) if _differs(one[0], stored)], stored, known)
    return changes


def _lowers_retention(wanted: ScopeConfig, before: ScopeConfig | None) -> bool:
    return before is not None and wanted.settings.retention_days < before.settings.retention_days


def _differs(wanted: ScopeConfig, stored: Stored) -> bool:
    before = stored.get(wanted.scope)
    return not before or wanted.replacing(before) != before


def _save(
    actor: Actor, changed: list[tuple[ScopeConfig, Change]], stored: Stored, known: Mapping[Scope, Directory]
) -> None:
    """Saves configs, each with its log entry. A tenant's directory is saved together with its first config.

    A change may need several transactions, and be cut off. So new scopes go first, parents before their children, and
    then the others from the forms upwards: a scope that shows its new value has passed it on.
    """
    created = [one for one in changed if one[1].action == "create"]
    changed = created + [one for one in reversed(changed) if one[1].action != "create"]
    by_tenant: dict[Scope, list[Scope]] = {}
    for one, _ in changed:
        by_tenant.setdefault(one.scope.tenant, []).append(one.scope)
    groups: dict[Scope, list[Write]] = {}
    for one, change in changed:
        groups[one.scope] = writes = [scope_configs.put(one, stored.get(one.scope))]
        if scopes := by_tenant.pop(tenant := one.scope.tenant, None):
            writes.append(directories.put((known.get(tenant) or Directory(tenant)).adding(scopes)))
        if change.action == "create" or change.values:
            action = _CREATIONS[len(one.scope.names) - 1] if change.action == "create" else Action.SETTINGS_CHANGE
            writes.append(audit.entry(actor, action, one.scope, edits.described(change.values)))
    if new := _new_recipients(actor, [one for one, _ in changed], stored):
        # They are counted in the first transaction, so that none is added past the limit. The widest scope comes last.
        first, widest = changed[0][0].scope, changed[-1][0].scope
        groups[first] += addressing.spend_recipients(actor, widest, new)
    for _, together in store.transactions(groups):
        store.commit(*together)
    if any("sender" in change.settings for _, change in changed):
        # A new sender lifts all sender holds, as a probe might not reach this scope's mail for days. Mail whose sender
        # is still at fault is held again.
        holds.change(lambda latest: latest.lifting(latest.in_force(HoldKind.SENDER), clock.now()))


def _new_recipients(actor: Actor, changed: list[ScopeConfig], stored: Stored) -> list[Address]:
    """The recipients in these configs that no scope of the actor's had before."""
    known = {to.hash for one in stored.values() if actor.may(Role.ADMIN, one.scope) for to in one.settings.staff}
    return list({to.hash: to for one in changed for to in one.settings.staff if to.hash not in known}.values())


def _refuse_moved_forms(named: Iterable[Scope], stored: Stored, reach: Scope) -> None:
    owners = {scope.form: scope for scope in stored if scope.form}
    for scope in (scope for scope in named if scope.form and scope not in stored):
        elsewhere = None if reach == SYSTEM else scope_configs.form(scope.form)
        if owner := elsewhere.scope if elsewhere else owners.get(scope.form):
            raise Invalid("scope.form_id", id=scope.form, owner=owner.site, site=scope.site)


def _refuse_shared_names(wanted: list[ScopeConfig], stored: Stored) -> None:
    """Refuses a tenant's new name if another has it. Names that an older release let two share stay as they are."""
    tenants = [one for one in wanted if one.scope == one.scope.tenant]
    uses = Counter(_as_read(one.name) for one in tenants)
    for one in tenants:
        is_new = one.scope not in stored or stored[one.scope].name != one.name
        if is_new and uses[_as_read(one.name)] > 1:
            raise Invalid("scope.client_name", "name", name=one.name)


def _as_read(name: str) -> str:
    """A name without the differences that a reader overlooks: letter case, spacing and Unicode's variants."""
    return " ".join(unicodedata.normalize("NFKC", name.casefold()).split())


def _described(wanted: ScopeConfig, before: ScopeConfig | None, named: bool) -> Change:
    values = edits.differences(before.declared.values if before else {}, wanted.declared.values)
    if not before:
        return Change(wanted.scope, "create", [], values)
    if not values and replace(wanted, declared=before.declared).replacing(before) == before:
        return Change(wanted.scope, "unchanged" if named else "not in the file", [], {})
    old, new = (one.values | {"name": (one.tenant_name, one.site_name, one.name)} for one in (before, wanted))
    return Change(wanted.scope, "update", list(edits.differences(old, new)), values)


def _edit_by(actor: Actor) -> Edit:
    return Edit(actor.name, ids.ordered(clock.now()))
