"""What is set up for a tenant, or for the system, outside `postfach.toml`."""

from postfach.domain.forms.blocks import Block
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record
from postfach.domain.webhooks.webhook import Webhook


class Rules(Record):
    """One item, as each post reads all of it and DynamoDB bills by the item."""

    tenant: Scope
    blocks: tuple[Block, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
