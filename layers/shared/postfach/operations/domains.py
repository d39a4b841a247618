"""A client's domain as an SES identity, and the DNS records that it needs."""

from postfach.domain.actor import Actor, Role
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.scope import SYSTEM
from postfach.domain.values import Value
from postfach.transport.ses_account import Identity, SesAccount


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


def add(actor: Actor, ses: SesAccount, typed: str) -> Domain:
    """Leaves what an identity that exists already has set."""
    actor.require(Role.ADMIN, SYSTEM)
    name = _name(typed)
    ses.create_identity(name)
    if not _identity(ses, name).return_path:
        ses.set_return_path(name, f"bounce.{name}")
    return check(actor, ses, name)


def check(actor: Actor, ses: SesAccount, typed: str) -> Domain:
    actor.require(Role.ADMIN, SYSTEM)
    name = _name(typed)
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
    return Domain(name, identity.verified, records)


def _identity(ses: SesAccount, name: str) -> Identity:
    identity = ses.identity(name)
    if not identity:
        raise NotFound(f"SES does not know {name}. Use `domains add` in place of `domains check`.")
    return identity


def _name(typed: str) -> str:
    try:
        return Address.parse(f"post@{typed.strip()}").domain
    except Invalid:
        raise Invalid(f"{typed[:100]!r} is not a domain. Write it as example.com.") from None
