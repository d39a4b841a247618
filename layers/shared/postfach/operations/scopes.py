"""The scopes that an actor can see."""

from postfach.domain.errors import NotFound
from postfach.domain.event import Event
from postfach.domain.mail.templates import Overrides, RenderContext
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.store.tenancy import overrides, render_contexts, scope_configs


def visible(actor: Actor) -> list[ScopeConfig]:
    return scope_configs.within(actor.scope)


def enter(actor: Actor, role: Role, scope: Scope) -> ScopeConfig:
    actor.require(role, scope)
    config = scope_configs.get(scope)
    if not config:
        raise NotFound(f"There is no scope {scope}.")
    return config


def is_confidential(event: Event) -> bool:
    """Whether an event is confidential by its site's present setting, which thus hides stored messages too."""
    return event.is_confidential((scope_configs.get(event.scope) or SYSTEM_CONFIG).settings)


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
    actor.require(Role.EDITOR, scope)
    found = render_contexts.load(scope, *templates)
    if not found:
        raise NotFound(f"There is no scope {scope}.")
    return found
