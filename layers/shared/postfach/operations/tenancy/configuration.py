"""Brings the tenants of `postfach.toml` into the table."""

from collections.abc import Iterable
from typing import Literal

from postfach import clock
from postfach.domain.errors import Invalid
from postfach.domain.jobs.holds import HoldKind
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import Declaration, ScopeConfig, inherit
from postfach.domain.values import Value, plain
from postfach.store.mail import holds
from postfach.store.tenancy import scope_configs


class Change(Value):
    scope: Scope
    action: Literal["create", "update", "unchanged", "not in the file"]
    settings: list[str]


def apply(actor: Actor, declarations: Iterable[Declaration], dry_run: bool = False) -> list[Change]:
    """Creates and updates the declared scopes, and deletes none. One left out stays, and inherits changes above it."""
    actor.require(Role.ADMIN, SYSTEM)
    stored = {config.scope: config for config in scope_configs.within()}
    named = {declared.scope: declared for declared in declarations}
    _refuse_moved_forms(named, stored)
    wanted = inherit([*(config.declared for config in stored.values()), *named.values()])
    changes = [_change(config, stored.get(config.scope), config.scope in named) for config in wanted]
    for config, change in zip(wanted, changes, strict=True):
        if change.action in ("create", "update") and not dry_run:
            scope_configs.save(config, over=stored.get(config.scope))
    if not dry_run and any("sender" in change.settings for change in changes):
        # A new sender lifts all sender holds, as a probe might not reach this scope's mail for days. Mail whose sender
        # is still at fault is held again.
        holds.change(lambda known: known.lifting(known.in_force(HoldKind.SENDER), clock.now()))
    return changes


def _refuse_moved_forms(named: Iterable[Scope], stored: Iterable[Scope]) -> None:
    owners = {scope.form: scope for scope in stored if scope.form}
    for scope in named:
        if owners.get(scope.form, scope) != scope:
            owner = owners[scope.form].site
            raise Invalid(f"The form id {scope.form!r} belongs to {owner}. Give the form in {scope.site} another id.")


def _change(config: ScopeConfig, before: ScopeConfig | None, named: bool) -> Change:
    if not before:
        return Change(config.scope, "create", [])
    if plain(before) == plain(config.replacing(before)):
        return Change(config.scope, "unchanged" if named else "not in the file", [])
    old, new = ({"name": (each.tenant_name, each.site_name), **plain(each.settings)} for each in (before, config))
    return Change(config.scope, "update", sorted(key for key in old | new if old.get(key) != new.get(key)))
