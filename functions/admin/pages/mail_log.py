"""The mails, by status."""

from functions.admin import filters, paging
from functions.admin.admin_request import AdminRequest
from functions.admin.routes import Routes
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.job import Status
from postfach.operations import mail_log, retries
from postfach.operations.retries import CannotRetry
from postfach.runtime.web import Response

routes = Routes()

_TABS = {"": None, "pending": Status.PENDING, "sent": Status.SENT, "failed": Status.FAILED, "bounced": None}


@routes.get("/mails")
def mails(request: AdminRequest) -> Response:
    show = request.query("show") if request.query("show") in _TABS else ""
    window = filters.window(request, request.query("before"))
    found = mail_log.newest(request.actor, request.scope, window, _TABS[show], bounced=show == "bounced")
    page = paging.page(found, lambda mail: mail.id, lambda _: True)
    return request.page("mails", page=page, tabs=list(_TABS), show=show)


@routes.get("/mails/<identifier>")
def mail(request: AdminRequest, identifier: str, status: int = 200, **shown: str) -> Response:
    return request.page("mail", status, mail=mail_log.get(request.actor, identifier), **shown)


@routes.post("/mails/<identifier>/retry")
def retry(request: AdminRequest, identifier: str) -> Response:
    try:
        retries.retry(request.actor, identifier, Address.parse(request.field("to")) if request.field("to") else None)
    except CannotRetry as error:
        key = f"error.{error.obstacle.name.lower()}"
        return mail(request, identifier, 422, error=request.t(key if request.has_text(key) else "error.retry"))
    except Invalid:
        return mail(request, identifier, 422, error=request.t("error.retry"))
    return request.done(f"mails/{identifier}", "retried")
