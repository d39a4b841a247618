"""Adding, listing and removing blocks."""

from msgspec.structs import replace

from postfach.domain import ids
from postfach.domain.errors import Forbidden, Invalid, NotFound
from postfach.domain.forms.blocks import MAX_PER_TENANT, Block, BlockKind, first_match, spelling
from postfach.domain.forms.submission import SpamReason
from postfach.domain.rules import Rules
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.operations.inbox.submissions import Entry
from postfach.store import Write
from postfach.store.forms import blocks
from postfach.store.tenancy import rules


def add(actor: Actor, scope: Scope, kind: BlockKind, typed: str) -> Block:
    """Adds a block, which applies to posts from now on. If the same block exists already, that one is returned."""
    scopes.enter(actor, Role.INBOX, scope)
    new = Block(ids.new(clock.now()), scope, kind, spelling(kind, typed), actor.name)

    def same_in(known: Rules) -> Block | None:
        return next((one for one in known.blocks if (one.scope, one.kind, one.value) == (scope, kind, new.value)), None)

    def adding(known: Rules) -> Rules:
        if same_in(known):
            return known
        if len(known.blocks) >= MAX_PER_TENANT:
            raise Invalid("block.too_many", tenant=scope.tenant, most=MAX_PER_TENANT)
        return replace(known, blocks=(*known.blocks, new))

    return same_in(rules.change(scope, adding, audit.entry(actor, Action.BLOCK_ADD, scope, new.id))) or new


def within(actor: Actor, scope: Scope) -> list[Block]:
    scopes.enter(actor, Role.INBOX, scope)
    return blocks.within(scope)


def holding_in(actor: Actor, scope: Scope) -> list[tuple[Block, int]]:
    """The blocks within a scope and those of its site and tenant, newest first, each with its number of hits."""
    scopes.enter(actor, Role.INBOX, scope)
    hits = blocks.hits(scope)
    return [(one, hits.get(one.id, 0)) for one in sorted(_overlapping(scope), key=lambda one: one.id, reverse=True)]


def _overlapping(scope: Scope) -> list[Block]:
    return [block for block in blocks.within(scope.tenant) if scope.overlaps(block.scope)]


def catching(entry: Entry) -> Block | None:
    """The block that a blocked post matches, unless that has been removed since. It may be the system's."""
    if entry.submission.spam_reason is not SpamReason.BLOCKED:
        return None
    return first_match((block for one in rules.holding_for(entry.event.scope) for block in one.blocks), entry.event)


def count_of_system() -> int:
    """The number of system-wide blocks. Their values are not shown, as they may come from another tenant's posts."""
    return len(rules.get(SYSTEM).blocks)


def remove(actor: Actor, block_id: str) -> None:
    listed = (block for scope in actor.scopes_with(Role.INBOX) for block in _overlapping(scope))
    block = next((block for block in listed if block.id == block_id), None)
    if not block:
        raise NotFound("missing.block", id=block_id[:40])
    if not actor.may(Role.INBOX, block.scope):
        raise Forbidden("forbidden.role")
    delete(block, audit.entry(actor, Action.BLOCK_REMOVE, block.scope, block.id))


def delete(block: Block, *also: Write) -> None:
    def removing(known: Rules) -> Rules:
        return replace(known, blocks=tuple(one for one in known.blocks if one.id != block.id))

    rules.change(block.scope, removing, *also)
    blocks.forget_hits(block)
