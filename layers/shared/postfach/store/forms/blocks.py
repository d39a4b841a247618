"""The blocks, and how often each has matched."""

from postfach.domain.forms.blocks import Block
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.item import FORMAT, Item
from postfach.store.tenancy import rules

_PARTITION = "blocks"


def within(scope: Scope) -> list[Block]:
    return [block for one in rules.within(scope) for block in one.blocks if scope.covers(block.scope)]


def count_hit(block: Block) -> None:
    _hits(block).update([Item.tally.add(1), Item.format.set(FORMAT)])


def hits(scope: Scope) -> dict[str, int]:
    """How often each block of the scope's tenant, or for the system of any tenant, has matched, by the block's id."""
    found = table.items(_PARTITION, "hits#" if scope == SYSTEM else f"hits#{scope.tenant}#")
    return {item.sk.rpartition("#")[2]: int(item.tally) for item in found}


def forget_hits(block: Block) -> None:
    _hits(block).delete()


def _hits(block: Block) -> Item:
    return Item(_PARTITION, f"hits#{block.scope.tenant}#{block.id}")
