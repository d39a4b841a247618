"""Addresses that get no mail. SES keeps a list of its own, and a mail must pass both."""

from datetime import datetime

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail import recipients
from postfach.domain.people import Suppression
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.store.mail import mails, suppressions
from postfach.store.tenancy import scope_configs
from postfach.transport.ses_account import SesAccount, SuppressionList

SES_LIST = "SES"


class Listed(Value):
    # None once the mail that bounced is gone, and only the address's hash is left.
    address: str | None
    # The list that has the entry: a tenant's name, or SES for the list of the whole AWS account.
    list: str
    cause: str
    since: datetime
    only_digests: bool = False


class Listing(Value):
    entries: list[Listed]
    # False if SES's list goes on beyond what was read.
    is_whole: bool


def within(actor: Actor, ses: SesAccount | None, scope: Scope) -> Listing:
    """The suppressions of a scope's tenants, plus SES's own. A tenant sees an SES entry only if it has that one too."""
    scopes.enter(actor, Role.ADMIN, scope)
    ours = [entry for entry in suppressions.of_tenants(scopes.tenants(scope)) if actor.may(Role.ADMIN, entry.site)]
    hashes, known = {entry.hash for entry in ours}, _addresses(ours)
    at_ses = ses.suppressed() if ses else SuppressionList([])
    theirs = [one for one in at_ses.entries if scope == SYSTEM or one.address.hash in hashes]
    entries = [Listed(known.get(one), one.tenant, one.cause, one.since, one.only_digests) for one in ours]
    entries += [Listed(one.address, SES_LIST, one.cause, one.since) for one in theirs]
    return Listing(entries, at_ses.is_whole)


def remove(actor: Actor, ses: SesAccount | None, scope: Scope, address: Address) -> list[str]:
    """Lifts an address's suppressions, and returns the lists that it was on.

    SES's list guards every tenant, and a complaint costs them all reputation, so only a system admin lifts those.
    """
    scopes.enter(actor, Role.ADMIN, scope)
    stored = suppressions.get_many([(tenant, address) for tenant in scopes.tenants(scope)])
    ours = [entry for entry in stored if entry and actor.may(Role.ADMIN, entry.site)]
    if any(entry.is_complaint for entry in ours) and not actor.is_system_admin:
        raise Invalid("suppression.complaint", "address")
    theirs = _spellings_at_ses(ses, address, ours) if ses and actor.is_system_admin else []
    if not (ours or theirs):
        raise Invalid("suppression.unknown", "address", address=address, tenant=scope.tenant)
    # SES's entries are lifted before ours, as the other order would only earn another bounce.
    if ses and theirs:
        if not ours:
            audit.record(actor, Action.SUPPRESSION_REMOVE, SYSTEM)
        for spelling in theirs:
            ses.lift(spelling)
    for entry in ours:
        suppressions.lift(entry, audit.entry(actor, Action.SUPPRESSION_REMOVE, entry.site))
    return [*(entry.tenant for entry in ours), *(SES_LIST for _ in theirs)]


def _addresses(entries: list[Suppression]) -> dict[Suppression, Address | None]:
    """Each entry's address, if the mail that caused it or a form's settings still have that."""
    now = clock.now()
    jobs = {job.id: job for job in mails.get_many(entry.mail for entry in entries) if now < job.expires_at}
    configs = (one for tenant in {entry.tenant for entry in entries} for one in scope_configs.within(tenant))
    staff = {(one.scope.tenant, to.hash): to for one in configs for to in one.settings.staff}

    def address(entry: Suppression) -> Address | None:
        mailed = recipients.find(jobs[entry.mail], entry.hash) if entry.mail in jobs else None
        return mailed or staff.get((entry.tenant, entry.hash))

    return {entry: address(entry) for entry in entries}


def _spellings_at_ses(ses: SesAccount, address: Address, ours: list[Suppression]) -> list[str]:
    """Every spelling of an address on SES's suppression list, which is case-sensitive."""
    listed = ses.suppressed()
    found: set[str] = {one.address for one in listed.entries if one.address.hash == address.hash}
    if not listed.is_whole:
        likely = {address, address.lower(), *filter(None, _addresses(ours).values())}
        found.update(filter(ses.is_suppressed, likely - found))
    return sorted(map(str, found))
