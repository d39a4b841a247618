"""Writes and reads the change log."""

from collections.abc import Iterator
from itertools import takewhile

from postfach import store
from postfach.domain import ids
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import KEPT, Action, AuditEntry
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.store import Write
from postfach.store.dynamo.listing import Window
from postfach.store.tenancy import audit_log

_MAX_DETAIL = 10_000


def entry(actor: Actor, action: Action, scope: Scope, detail: str = "") -> Write:
    """The write that logs a change, for the transaction that makes it."""
    now = clock.now()
    return audit_log.put(AuditEntry(ids.ordered(now), now, actor.name, action.value, scope, detail[:_MAX_DETAIL]))


def record(actor: Actor, action: Action, scope: Scope, detail: str = "") -> None:
    """Logs an action that spans several transactions. Call it first, so that an interrupted action is logged too."""
    store.commit(entry(actor, action, scope, detail))


def newest(actor: Actor, scope: Scope, window: Window) -> Iterator[AuditEntry]:
    """A scope's entries, without those of a deleted scope that had its id."""
    created, oldest = scopes.enter(actor, Role.ADMIN, scope).declared.created, clock.now() - KEPT
    return takewhile(lambda one: one.id >= created and one.at > oldest, audit_log.newest(scope, window))
