"""Reads what handling an event needs to know, in one round trip."""

from typing import NamedTuple

from postfach.domain.event import Event
from postfach.domain.forms.blocks import Block
from postfach.domain.forms.known_spam import KnownSpam, hashes
from postfach.domain.forms.symptoms import Symptoms
from postfach.domain.people import Confirmations
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.webhooks.webhook import Webhook
from postfach.store import addresses
from postfach.store.dynamo.table import BatchGet
from postfach.store.forms import known_spam, symptoms
from postfach.store.tenancy import rules, scope_configs


class Surroundings(NamedTuple):
    config: ScopeConfig | None
    symptoms: Symptoms | None
    confirmations: Confirmations = Confirmations()
    blocks: tuple[Block, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    known_spam: tuple[KnownSpam, ...] = ()


def load(event: Event) -> Surroundings:
    is_post = bool(event.submission)
    noted = symptoms.key(event.scope)
    confirmed = [addresses.confirmations_key(event.email)] if is_post and event.email else []
    known = [known_spam.key(event.scope, one) for one in hashes(event.submission)] if event.submission else []
    listed = rules.keys(event.scope) if is_post else []
    found = BatchGet(scope_configs.key(event.scope), noted, *confirmed, *known, *listed)
    lists = rules.holding_for(event.scope, found)
    return Surroundings(
        scope_configs.among(found, event.scope),
        found[noted],
        next(filter(None, map(found.__getitem__, confirmed)), Confirmations()),
        tuple(block for one in lists for block in one.blocks),
        tuple(webhook for one in lists for webhook in one.webhooks),
        tuple(filter(None, map(found.__getitem__, known))),
    )
