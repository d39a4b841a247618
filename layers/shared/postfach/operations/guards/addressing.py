"""The checks and limits on mail that a person addresses: replies, redirects, tests and new recipients."""

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.jobs.holds import Pause, Stream
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.operations.guards import audit
from postfach.store import Write
from postfach.store.mail import addressed, holds, suppressions
from postfach.store.tenancy import scope_configs


def is_known_as_suppressed(actor: Actor, scope: Scope, to: Address, template: str) -> bool:
    """Whether a mail would be stopped by a suppression that the actor may know of.

    A sibling site's stops it only when it is sent, so that nobody can try addresses out for free.
    """
    entry = suppressions.get(scope, to.hash)
    return entry is not None and entry.is_shown_to(actor) and entry.stops(template)


def is_staff(config: ScopeConfig, to: Address) -> bool:
    """Whether an address is among the form's own recipients, whose mail has no limit and no pause."""
    return any(to.hash == one.hash for one in config.settings.staff)


def spend_mail(actor: Actor, config: ScopeConfig, to: Address, is_new: bool) -> Write:
    """The write that counts a mail to someone other than staff. `is_new` says that the actor gave the address."""
    site = config.scope.site
    if Pause(site, Stream.REPLIES) in holds.get().pauses:
        raise Invalid("addressed.paused")
    counted = addressed.today(site, clock.now()).with_mail(site, scope_configs.settings(site).replies_per_day)
    return addressed.put(counted.with_recipients([to]) if is_new and not actor.is_system_admin else counted)


def spend_recipients(actor: Actor, scope: Scope, new: list[Address]) -> list[Write]:
    """The writes that count and log the addresses which a client's admin adds to a scope's recipients."""
    if actor.is_system_admin:
        return []
    counted = addressed.today(scope, clock.now()).with_recipients(new)
    return [addressed.put(counted), audit.entry(actor, Action.RECIPIENTS_ADD, scope, ", ".join(new))]
