"""Merges a backup's settings, wording and access with what the stack already has. The stack's are newer, and win."""

from msgspec.structs import replace

from postfach.domain.errors import PostfachError
from postfach.domain.mail.templates import Overrides
from postfach.domain.rules import Rules
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.access import ApiKey, Session, User
from postfach.domain.tenancy.scope import SYSTEM
from postfach.domain.tenancy.settings import ScopeConfig, inherit
from postfach.domain.values import Record
from postfach.domain.webhooks.webhook import Webhook
from postfach.store.tenancy import overrides, rules, scope_configs
from postfach.store.webhooks import webhooks


def missing_configs(backed_up: list[ScopeConfig]) -> list[ScopeConfig]:
    """The backup's scopes that the stack lacks. They inherit from the stack's own tenants and sites, if any."""
    present = scope_configs.within()
    taken = {config.scope.form or config.scope for config in present}
    missing = {one.scope: one.declared for one in backed_up if (one.scope.form or one.scope) not in taken}
    try:
        merged = inherit([*missing.values(), *(config.declared for config in present)])
    except PostfachError as error:
        advice = "What you `apply` first takes the place of the backup's tenant, site or form of that name."
        raise PostfachError(f"The backup does not fit this stack. {error} {advice} Nothing was written.") from None
    return [config for config in merged if config.scope in missing]


def adopt_creation(backed_up: list[ScopeConfig]) -> None:
    """Copies the backup's creation ids onto the scopes that exist already, so they get its usage and change log."""
    present = {config.scope: config for config in scope_configs.within()}
    for one in backed_up:
        if (own := present.get(one.scope)) and own.declared.created != one.declared.created:
            scope_configs.save(replace(own, declared=replace(own.declared, created=one.declared.created)), over=own)


def edits_left_out(backed_up: list[ScopeConfig]) -> list[str]:
    """Describes the admin's edits that the backup has and the stack lacks, as after `apply` of an old file."""
    present = {config.scope: config.declared for config in scope_configs.within()}
    pairs = ((one.declared, present[one.scope]) for one in backed_up if one.scope in present)
    return [line for pair in pairs for line in edits.described_undoing(*pair)]


def may_be_copied(record: Record | None) -> bool:
    match record:
        # A user or a session is never restored, as it may have been removed since. The others are merged separately.
        case ScopeConfig() | ApiKey() | User() | Session() | Rules():
            return False
        case Overrides():
            return not overrides.get(record.scope).revision
    return True


def merge_blocks(backed_up: Rules) -> None:
    def merging(own: Rules) -> Rules:
        merged = {(one.scope, one.kind, one.value): one for one in (*backed_up.blocks, *own.blocks)}
        return replace(own, blocks=tuple(merged.values()))

    rules.change(backed_up.tenant, merging)


def missing_webhooks(backed_up: list[Rules]) -> list[Webhook]:
    """The backup's webhooks that the stack lacks. One that was set up again meanwhile would be called twice."""
    present = {(one.scope, one.url) for one in webhooks.within(SYSTEM)}
    return [one for kept in backed_up for one in kept.webhooks if (one.scope, one.url) not in present]


def add_webhook(webhook: Webhook) -> None:
    if scope_configs.get(webhook.scope) or webhook.scope == SYSTEM:
        rules.change(webhook.scope, lambda own: replace(own, webhooks=(*own.webhooks, webhook)))


def merge_overrides(backed_up: Overrides) -> None:
    own = overrides.get(backed_up.scope)
    texts = backed_up.translations | own.translations
    merged = replace(
        own,
        templates=backed_up.templates | own.templates,
        translations={tag: backed_up.translations.get(tag, {}) | texts[tag] for tag in texts},
    )
    if merged != own:
        overrides.save(merged)
