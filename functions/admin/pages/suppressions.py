"""The addresses that get no mail after a bounce or a complaint, and lifting that."""

from msgspec.structs import replace

from functions.admin.admin_request import AdminRequest
from postfach.operations.mail import suppressions
from postfach.runtime.web import Response
from postfach.transport import aws
from postfach.transport.ses_account import SesAccount

_MAX_LISTED = 200


def listing(request: AdminRequest) -> Response:
    try:
        found = suppressions.within(request.actor, _ses(request), request.scope)
    except aws.ERRORS:
        found = replace(suppressions.within(request.actor, None, request.scope), is_whole=False)
    entries = sorted(found.entries, key=lambda one: one.since, reverse=True)
    shown = {"entries": entries[:_MAX_LISTED], "total": len(entries), "ses_list": suppressions.SES_LIST}
    return request.show("suppressions", is_whole=found.is_whole, **shown)


def lift(request: AdminRequest) -> Response:
    with aws.as_refusal():
        suppressions.remove(request.actor, _ses(request), request.scope, request.address("address"))
    return request.done("suppressions", "lifted" if _ses(request) or not request.transports.ses else "lifted_ours")


def _ses(request: AdminRequest) -> SesAccount | None:
    """The SES account for a system admin, else None, as SES's suppression list holds every client's addresses."""
    return request.transports.ses if request.actor.is_system_admin else None
