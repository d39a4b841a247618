"""Sender domains, and each one's DNS records with their state."""

from functions.admin.admin_request import AdminRequest
from postfach.domain.address import parse_domain
from postfach.domain.errors import Invalid, NotFound
from postfach.operations.mail import domains
from postfach.runtime.web import Response
from postfach.transport.ses_account import SesAccount


def listing(request: AdminRequest, errors: dict[str, str] | None = None) -> Response:
    """Lists the domains without their state, as SES answers only one such question a second."""
    _ses(request)
    found = domains.in_use(request.actor, request.scope, request.environment.sender)
    return request.page("domains", 422 if errors else 200, domains=found, errors=errors or {})


def records(request: AdminRequest, name: str) -> Response:
    ses = _ses(request)
    try:
        domain = domains.check(request.actor, ses, name, restart=False)
    except NotFound:
        domain = None
    return request.page("domain", name=parse_domain(name), domain=domain)


def add(request: AdminRequest) -> Response:
    """Sets a domain up, or has SES look for its records again."""
    ses = _ses(request)
    try:
        domain = domains.add(request.actor, ses, request.field("domain"))
    except Invalid:
        return listing(request, {"domain": request.t("error.block_domain")})
    return request.done(f"domains/{domain.name}", "domain_added")


def _ses(request: AdminRequest) -> SesAccount:
    if not request.transports.ses:
        raise NotFound
    return request.transports.ses
