"""Sender domains, and each one's DNS records with their state."""

from functions.admin.admin_request import AdminRequest
from postfach.domain.address import parse_domain
from postfach.domain.errors import Invalid, NotFound
from postfach.operations.mail import domains
from postfach.runtime.web import Response
from postfach.transport import aws
from postfach.transport.ses_account import SesAccount


def listing(request: AdminRequest) -> Response:
    """Lists the domains without their state, as SES answers only one such question a second."""
    _ses(request)
    found = domains.in_use(request.actor, request.scope, request.environment.sender)
    return request.show("domains", domains=found)


def records(request: AdminRequest, name: str) -> Response:
    ses = _ses(request)
    try:
        with aws.as_refusal():
            domain = domains.check(request.actor, ses, name, request.environment.reply_domain, restart=False)
    except NotFound:
        domain = None
    return request.show("domain", name=parse_domain(name), domain=domain)


def add(request: AdminRequest) -> Response:
    """Sets a domain up, or has SES look for its records again."""
    with request.about("domain"), aws.as_refusal():
        domain = domains.add(request.actor, _ses(request), request.field("domain"), request.environment.reply_domain)
    return request.done(f"domains/{domain.name}", "domain_added")


def _ses(request: AdminRequest) -> SesAccount:
    if not request.transports.ses:
        raise Invalid("domain.smtp")
    return request.transports.ses
