"""Webhooks, which are stored in their tenant's `Rules`."""

from collections.abc import Callable

from msgspec.structs import replace

from postfach.domain.rules import Rules
from postfach.domain.tenancy.scope import Scope
from postfach.domain.webhooks.webhook import Webhook
from postfach.store.dynamo.table import Write
from postfach.store.tenancy import rules


def get(tenant: Scope, identifier: str) -> Webhook | None:
    return next((one for one in of_tenant(tenant) if one.id == identifier), None)


def of_tenant(tenant: Scope) -> tuple[Webhook, ...]:
    """A tenant's webhooks. The system counts as a tenant here, so this never returns another tenant's."""
    return rules.get(tenant).webhooks


def within(scope: Scope) -> list[Webhook]:
    return [webhook for one in rules.within(scope) for webhook in one.webhooks if scope.covers(webhook.scope)]


def near(scope: Scope) -> list[Webhook]:
    """The webhooks of a scope's tenant and of the system."""
    return [webhook for one in rules.holding_for(scope) for webhook in one.webhooks]


def change(webhook: Webhook, decide: Callable[[Webhook], Webhook | None], *also: Write) -> None:
    """Replaces a webhook with what `decide` returns, or removes it for None. A removed webhook stays removed."""

    def changing(known: Rules) -> Rules:
        changed = (decide(one) if one.id == webhook.id else one for one in known.webhooks)
        return replace(known, webhooks=tuple(filter(None, changed)))

    rules.change(webhook.scope, changing, *also)
