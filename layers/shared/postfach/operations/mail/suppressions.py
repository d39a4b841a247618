"""Addresses that get no mail. SES keeps a list of its own, and a mail must pass both."""

from datetime import datetime

from postfach import clock
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail import recipients
from postfach.domain.people import Suppression
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.operations import audit, scopes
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
    scopes.enter(actor, Role.ADMIN, scope)
    found = suppressions.of_tenants(scopes.tenants(scope))
    ours = _visible(actor, found)
    hashes = {entry.hash for entry in ours}
    theirs = [one for one in _on_ses_list(ses) if scope == SYSTEM or Address(one.address).hash in hashes]
    return [*(Listed(to, one.tenant, one.cause, one.since, one.only_digests) for one, to in ours.items()), *theirs]


def remove(actor: Actor, ses: SesAccount | None, scope: Scope, address: Address) -> list[str]:
    """Lifts an address's suppressions, and returns the lists that it was on.

    SES's list guards every tenant, and a complaint costs them all reputation, so only a system admin lifts those.
    """
    scopes.enter(actor, Role.ADMIN, scope)
    stored = suppressions.get_many([(tenant, address) for tenant in scopes.tenants(scope)])
    ours = _visible(actor, list(filter(None, stored)))
    if any(entry.is_complaint for entry in ours) and not actor.is_system_admin:
        raise Invalid("suppression.complaint", "address")
    # SES's entries are matched by hash, as SES tells letter cases apart. They are lifted before ours, as the other
    # order would only earn another bounce.
    on_ses_list = _on_ses_list(ses) if actor.is_system_admin else []
    theirs = [one for one in on_ses_list if Address(one.address).hash == address.hash]
    if ses:
        for one in theirs:
            ses.lift(str(one.address))
    for entry in ours:
        suppressions.lift(entry)
    if not (ours or theirs):
        raise Invalid("suppression.unknown", "address", address=address, tenant=scope.tenant)
    for lifted_in in [entry.tenant if actor.may(Role.ADMIN, entry.tenant) else scope for entry in ours] or [SYSTEM]:
        audit.record(actor, Action.SUPPRESSION_REMOVE, lifted_in)
    return [*(entry.tenant for entry in ours), *(one.list for one in theirs)]


def _visible(actor: Actor, entries: list[Suppression]) -> dict[Suppression, Address | None]:
    """The entries that the actor may see, each with its address if a mail or a form's settings still have that.

    A site's admin sees only those of their own site's mails and forms.
    """
    now = clock.now()
    jobs = {job.id: job for job in mails.get_many(entry.mail for entry in entries) if now < job.expires_at}
    configs = (one for tenant in {entry.tenant for entry in entries} for one in scopes.visible(actor, tenant))
    staff = {
        (one.scope.tenant, to.hash): to
        for one in configs
        if actor.may(Role.ADMIN, one.scope)
        for to in one.settings.staff
    }

    def address(entry: Suppression) -> Address | None:
        job = jobs.get(entry.mail)
        own = recipients.find(job, entry.hash) if job and actor.may(Role.ADMIN, job.scope) else None
        return own or staff.get((entry.tenant, entry.hash))

    return {one: address(one) for one in entries if address(one) or actor.may(Role.ADMIN, one.tenant)}


def _on_ses_list(ses: SesAccount | None) -> list[Listed]:
    return [Listed(one.address, SES_LIST, one.cause, one.since) for one in ses.suppressed()] if ses else []
