"""A client's domain as an SES identity, and the DNS records that it needs."""

import contextlib

from postfach.domain.address import Address, parse_domain
from postfach.domain.errors import NotFound
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.operations.guards import audit
from postfach.store.tenancy import scope_configs
from postfach.transport import aws
from postfach.transport.ses_account import Identity, SesAccount

_FAILED, _NOT_STARTED = "failed", "not_started"


class DnsRecord(Value):
    purpose: str
    name: str
    type: str
    value: str
    status: str


class Domain(Value):
    name: str
    verified: bool
    records: list[DnsRecord]
    # Of DKIM and MAIL FROM, the verifications that SES has restarted, and those that are still not running.
    restarted: list[str]
    failed: list[str]


def add(actor: Actor, ses: SesAccount, typed: str, reply_domain: str) -> Domain:
    """Sets a domain up as an SES identity. One that exists already keeps its DKIM keys and its return path."""
    actor.require_system_admin()
    name = parse_domain(typed)
    audit.record(actor, Action.DOMAIN_ADD, SYSTEM, name)
    ses.create_identity(name)
    identity = _identity(ses, name)
    if not identity.return_path:
        ses.set_return_path(name, f"bounce.{name}")
    # A forwarded bounce quotes the mail, with its code or a visitor's message.
    if identity.forwards_feedback:
        ses.stop_forwarding_feedback(name)
    return check(actor, ses, name, reply_domain)


def check(actor: Actor, ses: SesAccount, typed: str, reply_domain: str, restart: bool = True) -> Domain:
    """A domain's DNS records and their state. With `restart`, restarts SES's stopped verifications where it can."""
    actor.require_system_admin()
    name = parse_domain(typed)
    identity = _identity(ses, name)
    if given_up := _failed(identity) if restart else []:
        _restart(ses, name, identity)
        identity = _identity(ses, name)
    path, routed = identity.return_path or f"bounce.{name}", identity.return_path_status
    records = [
        *(
            DnsRecord("DKIM", f"{label}._domainkey.{name}", "CNAME", target, identity.dkim_status)
            for label, target in identity.dkim_records.items()
        ),
        DnsRecord("MAIL FROM", path, "MX", f"10 feedback-smtp.{ses.region}.amazonses.com", routed),
        DnsRecord("MAIL FROM", path, "TXT", "v=spf1 include:amazonses.com ~all", routed),
        DnsRecord("DMARC", f"_dmarc.{name}", "TXT", "v=DMARC1; p=none", "add it unless there is one"),
    ]
    if f".{reply_domain}".endswith(f".{name}"):
        target = f"10 inbound-smtp.{ses.region}.amazonaws.com"
        records.append(DnsRecord("Replies", reply_domain, "MX", target, "selftest tries it"))
    failed = _failed(identity)
    return Domain(name, identity.verified, records, [one for one in given_up if one not in failed], failed)


def in_use(actor: Actor, scope: Scope, shared_sender: Address) -> dict[str, list[Scope]]:
    """The domains that a scope's mail is sent from, each with the tenants that use it."""
    actor.require_system_admin()
    found: dict[str, set[Scope]] = {shared_sender.domain: set()} if scope == SYSTEM else {}
    for config in scope_configs.within(scope):
        for domain in [(config.settings.sender or shared_sender).domain, *config.settings.sender_domains]:
            found.setdefault(domain, set()).add(config.scope.tenant)
    return {domain: sorted(found[domain]) for domain in sorted(found)}


def _failed(identity: Identity) -> list[str]:
    """Which of the DKIM and MAIL FROM verifications have failed or never started.

    SES gives up after 72 hours, and a domain that was verified by a TXT record has no DKIM.
    """
    statuses = {"DKIM": identity.dkim_status, "MAIL FROM": identity.return_path_status}
    return [purpose for purpose, status in statuses.items() if status in (_FAILED, _NOT_STARTED)]


def _restart(ses: SesAccount, name: str, identity: Identity) -> None:
    """Restarts a domain's DKIM and MAIL FROM verifications where possible.

    One that SES refuses to restart stays failed, and the user is then referred to the AWS console.
    """
    # The call would replace DKIM keys from elsewhere with SES's own, so it is made only for Easy DKIM.
    if identity.dkim_status == _NOT_STARTED and identity.easy_dkim:
        with contextlib.suppress(aws.Refused):
            ses.start_dkim(name)
    if identity.return_path_status == _FAILED and identity.return_path:
        with contextlib.suppress(aws.Refused):
            ses.set_return_path(name, identity.return_path, identity.rejects_without_mx)


def _identity(ses: SesAccount, name: str) -> Identity:
    identity = ses.identity(name)
    if not identity:
        raise NotFound("missing.domain", name=name)
    return identity
