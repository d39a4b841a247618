"""Reads what handling an event needs to know, in one round trip."""

from typing import NamedTuple

from postfach.domain.blocks import Block
from postfach.domain.event import Event
from postfach.domain.people import Confirmations
from postfach.domain.settings import ScopeConfig
from postfach.domain.webhook import Webhook
from postfach.store import addresses, rules, scope_configs
from postfach.store.table import BatchGet


class Surroundings(NamedTuple):
    config: ScopeConfig | None
    confirmations: Confirmations = Confirmations()
    blocks: tuple[Block, ...] = ()
    webhooks: tuple[Webhook, ...] = ()


def load(event: Event) -> Surroundings:
    if not event.submission:
        return Surroundings(scope_configs.get(event.scope))
    confirmed = [addresses.confirmations_key(event.email)] if event.email else []
    found = BatchGet(scope_configs.key(event.scope), *confirmed, *rules.keys(event.scope))
    lists = rules.holding_for(event.scope, found)
    return Surroundings(
        scope_configs.among(found, event.scope),
        next(filter(None, map(found.__getitem__, confirmed)), Confirmations()),
        tuple(block for one in lists for block in one.blocks),
        tuple(webhook for one in lists for webhook in one.webhooks),
    )
