"""Ending the pause of a site whose mail bounced too much."""

from postfach import clock
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.operations import audit, scopes
from postfach.store.mail import holds, reputations


def resume(actor: Actor, site: Scope) -> bool:
    """Ends a site's pause, and says whether it was paused. A tenant's admin may not, as the SES account is shared."""
    actor.require_system_admin()
    scopes.existing(site)
    was_paused, now = site in holds.get().paused_sites, clock.now()
    if was_paused:
        reputations.forget(site, now)
        holds.change(lambda latest: latest.resuming([site], now))
        audit.record(actor, Action.SITE_RESUME, site)
    return was_paused


def paused(actor: Actor, scope: Scope) -> list[Scope]:
    scopes.enter(actor, Role.INBOX, scope)
    return [Scope(site) for site in holds.get().paused_sites if scope.overlaps(Scope(site))]
