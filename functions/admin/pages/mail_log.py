"""The mails, by status."""

from functions.admin import filters
from functions.admin.visit import Routes, Visit
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail import Status
from postfach.operations import mail_log, retries
from postfach.operations.retries import CannotRetry
from postfach.runtime.web import Answer

routes = Routes()

_TABS = {"": None, "pending": Status.PENDING, "sent": Status.SENT, "failed": Status.FAILED, "bounced": None}


@routes.get("/mails")
def mails(visit: Visit) -> Answer:
    show = visit.query("show") if visit.query("show") in _TABS else ""
    window = filters.window(visit, visit.query("before"))
    found = mail_log.newest(visit.actor, visit.scope, window, _TABS[show], bounced=show == "bounced")
    page, older = filters.paged(found, lambda mail: mail.id)
    return visit.page("mails", mails=page, older=older, tabs=list(_TABS), show=show)


@routes.get("/mails/<identifier>")
def mail(visit: Visit, identifier: str, status: int = 200, **shown: str) -> Answer:
    return visit.page("mail", status, mail=mail_log.get(visit.actor, identifier), **shown)


@routes.post("/mails/<identifier>/retry")
def retry(visit: Visit, identifier: str) -> Answer:
    try:
        retries.retry(visit.actor, identifier, Address.parse(visit.field("to")) if visit.field("to") else None)
    except CannotRetry as refusal:
        key = f"error.{refusal.obstacle.name.lower()}"
        return mail(visit, identifier, 422, error=visit.t(key if visit.has_text(key) else "error.retry"))
    except Invalid:
        return mail(visit, identifier, 422, error=visit.t("error.retry"))
    return visit.done(f"mails/{identifier}", "retried")
