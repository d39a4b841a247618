"""Ending the pause of a site whose mail bounced too much."""

from postfach.domain.jobs.holds import Pause, Stream
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.store.mail import holds, reputations


def resume(actor: Actor, site: Scope, only: Stream | None = None) -> list[Pause]:
    """Ends a site's pauses, and returns them. A tenant's admin may not, as the SES account is shared."""
    actor.require_system_admin()
    scopes.existing(site)
    ended, now = [one for one in holds.get().pauses if one.site == site and only in (None, one.stream)], clock.now()
    for pause in ended:
        reputations.forget(pause, now)
    logged = audit.entry(actor, Action.SITE_RESUME, site, ", ".join(pause.stream for pause in ended))
    holds.change(lambda latest: latest.resuming(ended, now), logged)
    return ended


def paused(actor: Actor, scope: Scope) -> list[Pause]:
    scopes.enter(actor, Role.INBOX, scope)
    return [pause for pause in holds.get().pauses if scope.overlaps(pause.site)]
