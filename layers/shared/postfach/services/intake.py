"""Stores an event in one transaction with its address and relation."""

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.store import Write, addresses, events


def store(event: Event, *also: Write) -> Event:
    return store_related(event, event.email, *also)


def store_related(event: Event, subject: Address | None, *also: Write) -> Event:
    """Saves an event and relates it to an address.

    From then on, an access or erasure request for that address looks at the event and its mails.
    """
    if not subject or subject.hash in event.address_hashes:
        return events.save(event, *also)
    related = replace(event, address_hashes=(*event.address_hashes, subject.hash))
    return events.save(related, addresses.put(event.scope, subject), addresses.relate_event(event, subject.hash), *also)
