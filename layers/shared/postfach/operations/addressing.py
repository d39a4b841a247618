"""What stands between a person and an address that they want to mail."""

from postfach.domain.address import Address
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.store.mail import suppressions


def is_known_as_suppressed(actor: Actor, scope: Scope, to: Address, template: str) -> bool:
    """Whether a mail would be stopped by a suppression that the actor may know of.

    A sibling site's stops it only when it is sent, so that nobody can try addresses out for free.
    """
    entry = suppressions.get(scope, to.hash)
    return entry is not None and entry.is_shown_to(actor) and entry.stops(template)
