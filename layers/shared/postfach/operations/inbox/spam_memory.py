"""Remembering and forgetting the posts that a person has marked as spam."""

from postfach import store
from postfach.domain.address import Address
from postfach.domain.forms.known_spam import (
    MAX_PARTNERS,
    KnownSpam,
    has_telling_message,
    hashes,
    message_hash,
    with_partners,
)
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.inbox import submissions
from postfach.operations.inbox.submissions import Entry
from postfach.store import Write
from postfach.store.dynamo.listing import Window
from postfach.store.forms import known_spam
from postfach.store.tenancy import scope_configs


def remembering(entry: Entry, with_message: bool) -> list[Write]:
    """The writes that record a post's address as known spam, and with `with_message` its message if distinctive.

    An address that the office has answered is not recorded.
    """
    (event, submission), now = entry, clock.now()
    stored = {one.hash: one for one in known_spam.get_many([event.scope], hashes(submission))}
    is_address = {message_hash(submission): False} if with_message and has_telling_message(submission) else {}
    # Answering an address removes it from the known spam, so one that is still stored needs no search for answers.
    if (email := submission.email) and (email.hash in stored or not _is_answered(event.scope.site, email)):
        is_address[email.hash] = True

    def renewed(hashed: str) -> KnownSpam:
        old = stored.get(hashed)
        earlier = old.partners if old and old.is_address and old.holds(now) else ()
        partners = dict.fromkeys([*(is_address.keys() - {hashed}), *earlier])
        return KnownSpam(event.scope, hashed, is_address[hashed], now, tuple(partners)[:MAX_PARTNERS]).replacing(old)

    return [known_spam.put(renewed(hashed)) for hashed in is_address]


def forgetting(entry: Entry) -> list[Write]:
    """The writes that remove a post's address and message from the known spam, with the entries marked with them."""
    stored = known_spam.get_many([entry.event.scope], hashes(entry.submission))
    return [known_spam.delete(entry.event.scope, hashed) for hashed in with_partners(stored)]


def within(actor: Actor, scope: Scope) -> list[KnownSpam]:
    """What is remembered for the sites that overlap a scope."""
    scopes.enter(actor, Role.INBOX, scope)
    return [one for one in known_spam.of_sites(scope_configs.sites_with_forms(scope)) if one.holds(clock.now())]


def of_address(scope: Scope, address: Address) -> list[KnownSpam]:
    found = known_spam.get_many(scope_configs.sites_with_forms(scope), [address.hash])
    return [one for one in found if scope.covers(one.form)]


def erase(scope: Scope, address: Address) -> None:
    """Deletes a remembered address, and the messages that were last marked with it."""
    sites = scope_configs.sites_with_forms(scope)
    # Among all tenants' sites, only those that have the address are read whole.
    if scope == SYSTEM:
        sites = [one.form.site for one in known_spam.get_many(sites, [address.hash])]
    for one in known_spam.of_sites(sites):
        if address.hash in (one.hash, *one.partners) and scope.covers(one.form):
            store.commit(known_spam.delete(one.form, one.hash))


def delete_of(form: Scope) -> None:
    for one in known_spam.of_sites([form.site]):
        if one.form == form:
            store.commit(known_spam.delete(form, one.hash))


def _is_answered(site: Scope, address: Address) -> bool:
    related = submissions.related(site, address, Window())
    return any(event.submission and event.submission.answered_by for event in related)
