"""Addresses that get no mail. SES keeps a list of its own, and a mail must pass both."""

from datetime import datetime

from postfach import clock
from postfach.domain.address import Address
from postfach.domain.errors import NotFound
from postfach.domain.mail import recipients
from postfach.domain.people import Suppression
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.operations import scopes
from postfach.store.mail import mails, suppressions
from postfach.transport.ses_account import SesAccount

SES_LIST = "SES"


class Listed(Value):
    # None once the mail that bounced is gone, and only the address's hash is left.
    address: str | None
    # The list that has the entry: a tenant's name, or SES for the list of the whole AWS account.
    list: str
    cause: str
    since: datetime
    only_digests: bool = False


def within(actor: Actor, ses: SesAccount | None, scope: Scope) -> list[Listed]:
    """The suppressions of a scope's tenants, and SES's. A tenant sees only those of SES's that are on its list too."""
    scopes.enter(actor, Role.ADMIN, scope.tenant)
    ours = [entry for tenant in scopes.tenants(scope) for entry in suppressions.of_tenant(tenant)]
    hashes = {entry.hash for entry in ours}
    theirs = [one for one in _on_ses_list(ses) if scope == SYSTEM or Address(one.address).hash in hashes]
    return [*(Listed(_readable(one), one.tenant, one.cause, one.since, one.only_digests) for one in ours), *theirs]


def remove(actor: Actor, ses: SesAccount | None, scope: Scope, address: Address) -> list[str]:
    """Lifts an address's suppressions, and returns the lists that it was on.

    SES's list guards every tenant, so only a system admin lifts an entry there.
    """
    scopes.enter(actor, Role.ADMIN, scope.tenant)
    ours = list(filter(None, (suppressions.get(tenant, address.hash) for tenant in scopes.tenants(scope))))
    # SES's entries are matched by hash, as SES tells letter cases apart. They are lifted before ours, as the other
    # order would only earn another bounce.
    on_ses_list = _on_ses_list(ses) if actor.scope == SYSTEM else []
    theirs = [one for one in on_ses_list if Address(one.address).hash == address.hash]
    if ses:
        for one in theirs:
            ses.lift(str(one.address))
    for entry in ours:
        suppressions.lift(entry)
    if not (ours or theirs):
        raise NotFound(f"{address} is not suppressed in {scope.tenant}.")
    return [*(entry.tenant for entry in ours), *(one.list for one in theirs)]


def _readable(entry: Suppression) -> Address | None:
    job = mails.get(entry.mail)
    return recipients.find(job, entry.hash) if job and clock.now() < job.expires_at else None


def _on_ses_list(ses: SesAccount | None) -> list[Listed]:
    return [Listed(one.address, SES_LIST, one.cause, one.since) for one in ses.suppressed()] if ses else []
