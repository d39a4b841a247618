"""The scopes that an actor can see."""

from msgspec.structs import replace

from postfach.domain.errors import NotFound
from postfach.domain.event import Event
from postfach.domain.mail import secrecy
from postfach.domain.mail.secrecy import Secrecy
from postfach.domain.mail.templates import Overrides, RenderContext
from postfach.domain.tenancy.access import Ability
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import Declaration, ScopeConfig
from postfach.store.tenancy import access, overrides, render_contexts, scope_configs


def visible(actor: Actor, around: Scope = SYSTEM) -> list[ScopeConfig]:
    """The actor's scopes in the tenant of `around`, or in all tenants."""
    return [config for config in scope_configs.within(around.tenant) if actor.sees(config.scope)]


def config_of(actor: Actor, scope: Scope) -> ScopeConfig | None:
    """The config of a scope that is the actor's or above it, whatever their role."""
    return scope_configs.get(scope) if any(grant.scope.overlaps(scope) for grant in actor.grants) else None


def declarations(scope: Scope) -> list[Declaration]:
    """What a scope and those above it set themselves, nearest first."""
    return [config.declared for config in map(scope_configs.get, scope.levels) if config]


def has_application(scope: Scope) -> bool:
    """Whether a sending key has been made for the scope's site or tenant, so that account mail matters there."""
    return scope == SYSTEM or any(key.can is Ability.SEND for key in access.api_keys(scope.site))


def enter(actor: Actor, role: Role, scope: Scope) -> ScopeConfig:
    actor.require(role, scope)
    return existing(scope)


def existing(scope: Scope) -> ScopeConfig:
    found = scope_configs.get(scope)
    if not found:
        raise NotFound("missing.scope", scope=scope)
    return found


def secrecy_of(event: Event) -> Secrecy:
    return secrecy.of(event, scope_configs.settings(event.scope))


def tenants(scope: Scope) -> list[Scope]:
    """The tenants whose addresses and suppressions concern this scope."""
    return list(dict.fromkeys(owner.tenant for owner in scope_configs.owners(scope)))


def whole_context(actor: Actor, scope: Scope) -> RenderContext:
    """The scope's render context, loaded with every template that it or a scope above it overrides."""
    context = render_context(actor, scope)
    return render_contexts.with_templates(
        context, *sorted({name for level in context.levels for name in level.templates})
    )


def inner_overrides(actor: Actor, scope: Scope) -> list[Overrides]:
    actor.require(Role.EDITOR, scope)
    return overrides.get_many([config.scope for config in scope_configs.within(scope) if config.scope != scope])


def render_context(actor: Actor, scope: Scope, *templates: str) -> RenderContext:
    """What a scope's mails are rendered with. A tenant or the system gets the origins of all its sites."""
    actor.require(Role.EDITOR, scope)
    found = render_contexts.load(scope, *templates)
    if not found:
        raise NotFound("missing.scope", scope=scope)
    if scope.site.is_site:
        return found
    sites = (config for config in scope_configs.within(scope) if config.scope.is_site)
    origins = tuple(dict.fromkeys(origin for site in sites for origin in site.settings.origins))
    return replace(found, config=replace(found.config, settings=replace(found.config.settings, origins=origins)))
