"""The addresses that get no mail after a bounce or a complaint, and lifting that."""

from functions.admin.admin_request import AdminRequest
from postfach.operations.mail import suppressions
from postfach.runtime.web import Response
from postfach.transport.ses_account import SesAccount

_MAX_LISTED = 200


def listing(request: AdminRequest) -> Response:
    found = sorted(suppressions.within(request.actor, _ses(request), request.scope), key=lambda one: one.since)[::-1]
    shown = {"entries": found[:_MAX_LISTED], "total": len(found), "ses_list": suppressions.SES_LIST}
    return request.show("suppressions", **shown)


def lift(request: AdminRequest) -> Response:
    suppressions.remove(request.actor, _ses(request), request.scope, request.address("address"))
    return request.done("suppressions", "lifted" if _ses(request) or not request.transports.ses else "lifted_ours")


def _ses(request: AdminRequest) -> SesAccount | None:
    """SES's own list holds every client's addresses, so only the agency reads it."""
    return request.transports.ses if request.actor.is_system_admin else None
