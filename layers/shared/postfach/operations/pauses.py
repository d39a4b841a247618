"""Ending the pause of a site whose mail bounced too much."""

from postfach import clock
from postfach.domain.actor import Actor, Role
from postfach.domain.holds import PAUSED
from postfach.domain.scope import SYSTEM, Scope
from postfach.operations import scopes
from postfach.store import holds, reputations


def resume(actor: Actor, site: Scope) -> bool:
    """Says whether it was paused. The account is shared, so a tenant's own admin cannot do this."""
    actor.require(Role.ADMIN, SYSTEM)
    scopes.enter(actor, Role.ADMIN, site)
    known, now = holds.get(), clock.now()
    if known.is_paused(site):
        reputations.forget(site, now)
        holds.change(lambda latest: latest.lifting([PAUSED + site], now))
    return known.is_paused(site)
