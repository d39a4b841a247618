"""Ending the pause of a site whose mail bounced too much."""

from postfach import clock
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.operations import scopes
from postfach.store.mail import holds, reputations


def resume(actor: Actor, site: Scope) -> bool:
    """Ends a site's pause, and says whether it was paused. A tenant's admin may not, as the SES account is shared."""
    actor.require(Role.ADMIN, SYSTEM)
    scopes.enter(actor, Role.ADMIN, site)
    was_paused, now = site in holds.get().paused_sites, clock.now()
    if was_paused:
        reputations.forget(site, now)
        holds.change(lambda latest: latest.resuming([site], now))
    return was_paused
