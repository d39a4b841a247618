"""The blocks, and how often each has matched."""

from postfach.domain.blocks import Block, Blocks
from postfach.domain.scope import SYSTEM, Scope
from postfach.store import table
from postfach.store.item import FORMAT, Item
from postfach.store.table import Delete, Key, Put

_PARTITION = "blocks"


def key(scope: Scope) -> Key[Blocks]:
    return Key(_PARTITION, f"list#{scope.tenant}", Blocks)


def keys(form: Scope) -> list[Key[Blocks]]:
    return [key(form), key(SYSTEM)]


def get(scope: Scope) -> Blocks:
    return table.get(key(scope)) or Blocks(scope.tenant)


def within(scope: Scope) -> list[Block]:
    lists = table.records(_PARTITION, "list#", Blocks) if scope == SYSTEM else [get(scope)]
    return [block for one in lists for block in one.blocks if scope.covers(block.scope)]


def save(changed: Blocks) -> None:
    table.commit(Put(key(changed.tenant), changed) if changed.blocks else Delete(key(changed.tenant), changed))


def count_hit(block: Block) -> None:
    _hits(block).update([Item.tally.add(1), Item.format.set(FORMAT)])


def hits(scope: Scope) -> dict[str, int]:
    """By the block's id."""
    found = table.items(_PARTITION, "hits#" if scope == SYSTEM else f"hits#{scope.tenant}#")
    return {item.sk.rpartition("#")[2]: int(item.tally) for item in found}


def forget_hits(block: Block) -> None:
    _hits(block).delete()


def _hits(block: Block) -> Item:
    return Item(_PARTITION, f"hits#{block.scope.tenant}#{block.id}")
